#include "profile/run_cache.h"

#include <string.h>

#define MAX_BLOCK_BYTES 0x10000

enum {
	TAG_TIMED = 1 << 0,
	TAG_SAMPLE_UNTIMED = 1 << 1,
	TAG_REPEAT = 1 << 2, /* the newest entry, and the same branch as the one before */
	TAG_ABORT = ENTRY_ABORT,
	TAG_BITS = 4,
};

G_STATIC_ASSERT(sizeof(((struct missed_run *)0)->key) == offsetof(struct run_row, count));

static inline struct cached_run *set_of(struct run_cache *cache, const struct cached_run *run)
{
	uint64_t mixed =
		(run->start << 21) + run->from + (run->to << 42) + ((uint64_t)run->tag << 12);

	return cache->sets[mixed * 0x9e3779b97f4a7c15ULL >> (64 - RUN_CACHE_BITS)];
}

static inline bool same_entry(const struct cached_run *a, const struct cached_run *b)
{
	return !((a->start ^ b->start) | (a->from ^ b->from) | (a->to ^ b->to) | (a->tag ^ b->tag));
}

/* Why the entry's run is no block, or 0. */
static uint64_t judge(const struct cached_run *run, loc_t start, loc_t end)
{
	if (!run->from || !run->to || run->tag & TAG_ABORT)
		return RUN_INTERRUPTED;
	if (!run->start)
		return RUN_OLDEST;
	if (start && end - start < MAX_BLOCK_BYTES)
		return 0;
	if (in_kernel(run->from) && !in_kernel(run->start))
		return RUN_INTERRUPTED;
	return run->tag & TAG_REPEAT ? RUN_DOUBLED : RUN_IMPOSSIBLE;
}

static void make_key(struct missed_run *missed, struct scene *scene)
{
	const struct cached_run *run = &missed->cached;
	loc_t start = run->start ? scene_locate(scene, run->start) : 0;
	loc_t end = scene_locate(scene, run->from), to = scene_locate(scene, run->to);
	uint64_t flags = judge(run, start, end) | (run->tag & TAG_TIMED ? RUN_TIMED : 0) |
			 (run->tag & TAG_SAMPLE_UNTIMED ? RUN_SAMPLE_UNTIMED : 0) |
			 (scene->stream->filtered ? RUN_FILTERED : 0);

	memcpy(missed->key, (uint64_t[]){ scene->context, start, end, to, flags },
	       sizeof(missed->key));
	missed->hash = table_hash(missed->key, G_N_ELEMENTS(missed->key));
}

/*
 * In a large program, a miss here is a miss in the CPU's caches too. Going over all of them once
 * for each level of the table lets the waits overlap.
 */
static void find_missed(struct run_cache *cache, struct scene *scene, uint32_t nr, uint32_t *runs)
{
	struct table *table = &scene->scenes->profile->tables[TABLE_RUNS];
	struct missed_run *end = cache->missed + nr;

	for (struct missed_run *missed = cache->missed; missed < end; missed++) {
		make_key(missed, scene);
		__builtin_prefetch(&table->slots[missed->hash & table->mask]);
	}
	for (struct missed_run *missed = cache->missed; missed < end; missed++) {
		uint32_t likely = table->slots[missed->hash & table->mask];

		if (likely) {
			const struct run_row *row = (struct run_row *)table->rows + likely - 1;

			__builtin_prefetch(row);
			__builtin_prefetch(&row->predicted);
			__builtin_prefetch(&row->histogram[4]);
		}
	}
	for (struct missed_run *missed = cache->missed; missed < end; missed++) {
		struct run_row *row = table_get(table, missed->key, G_N_ELEMENTS(missed->key));
		struct cached_run *set = set_of(cache, &missed->cached);

		missed->cached.run = row ? row - (struct run_row *)table->rows + 1 : 0;
		runs[missed->lag] = missed->cached.run;
		set[1] = set[0];
		set[0] = missed->cached;
	}
}

static uint32_t first_tag(struct run_cache *cache, const struct scene *scene,
			  const struct branch_entry *newest)
{
	uint64_t era = scene->serial >> (32 - TAG_BITS);

	if (era != cache->era)
		memset(cache->sets, 0, sizeof(cache->sets));
	cache->era = era;
	return scene->serial << TAG_BITS | (ENTRY_CYCLES(newest->flags) ? 0 : TAG_SAMPLE_UNTIMED);
}

void run_cache_find(struct run_cache *cache, struct scene *scene, const struct window *window,
		    uint32_t *runs)
{
	const struct branch_entry *entries = window->entries;
	bool ahead = window->stream->ahead;
	ptrdiff_t last = window->nr_entries - 1, step = ahead ? 1 : -1, newest = ahead ? last : 0;
	uint32_t tag = first_tag(cache, scene, &entries[newest]);
	bool repeat = last && entries[newest].from == entries[newest - step].from &&
		      entries[newest].to == entries[newest - step].to;
	ptrdiff_t repeat_at = repeat ? newest : -1;
	struct missed_run *missed = cache->missed;
	uint64_t start = 0;

	for (ptrdiff_t at = last - newest; at != newest + step; at += step) {
		uint64_t flags = entries[at].flags;
		struct cached_run wanted = {
			.start = start,
			.from = entries[at].from,
			.to = entries[at].to,
			.tag = tag | (flags & TAG_ABORT) | !!ENTRY_CYCLES(flags) * TAG_TIMED |
			       (at == repeat_at) * TAG_REPEAT,
		};
		const struct cached_run *set = set_of(cache, &wanted);

		if (G_LIKELY(same_entry(&set[0], &wanted))) {
			runs[at] = set[0].run;
		} else if (same_entry(&set[1], &wanted)) {
			runs[at] = set[1].run;
		} else {
			missed->cached = wanted;
			missed++->lag = at;
		}
		start = wanted.to;
	}
	if (missed > cache->missed)
		find_missed(cache, scene, missed - cache->missed, runs);
}
