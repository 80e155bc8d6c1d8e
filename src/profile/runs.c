#include "profile/runs.h"

#include <string.h>

#define RUN_KEY_WORDS (offsetof(struct run_row, count) / sizeof(uint64_t))

enum {
	TAG_TIMED = 1 << 0,
	TAG_SAMPLE_UNTIMED = 1 << 1,
	TAG_REPEAT = 1 << 2, /* the newest entry, and the same branch as the one before */
	TAG_ABORT = ENTRY_ABORT,
	TAG_BITS = 4,
};

G_STATIC_ASSERT(sizeof(((struct missed_run *)0)->key) == RUN_KEY_WORDS * sizeof(uint64_t));

void run_cache_init(struct run_cache *cache)
{
	memset(cache->sets, 0, sizeof(cache->sets));
	cache->era = 0;
	for (uint32_t cycles = 0; cycles <= LAST_BUCKET_CYCLES; cycles++)
		cache->buckets[cycles] = g_bit_storage(cycles) - 1;
}

static inline struct cached_run *set_of(struct run_cache *cache, const struct cached_run *run)
{
	uint64_t mixed = (run->start << 20) + run->from + ((run->to + run->tag) << 40);

	return cache->sets[mixed * 0x9e3779b97f4a7c15ULL >> (64 - RUN_CACHE_BITS)];
}

static inline bool same_entry(const struct cached_run *a, const struct cached_run *b)
{
	return a->from == b->from && a->tag == b->tag && a->start == b->start && a->to == b->to;
}

static inline void count_run(const struct run_cache *cache, struct run_row *run, uint64_t flags,
			     uint64_t period)
{
	uint64_t cycles = ENTRY_CYCLES(flags);

	run->count++;
	run->weight += period;
	run->predicted += !!(flags & ENTRY_PREDICTED);
	run->mispredicted += !!(flags & ENTRY_MISPREDICTED);
	if (!cycles)
		return;
	run->cycles += cycles;
	run->histogram[cache->buckets[MIN(cycles, LAST_BUCKET_CYCLES)]]++;
	if (G_UNLIKELY(cycles < run->min_cycles))
		run->min_cycles = cycles;
	if (G_UNLIKELY(cycles > run->max_cycles))
		run->max_cycles = cycles;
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
	uint64_t *key = missed->key;

	key[0] = scene->context;
	key[1] = run->start ? scene_locate(scene, run->start) : 0;
	key[2] = scene_locate(scene, run->from);
	key[3] = scene_locate(scene, run->to);
	key[4] = judge(run, key[1], key[2]) | (run->tag & TAG_TIMED ? RUN_TIMED : 0) |
		 (run->tag & TAG_SAMPLE_UNTIMED ? RUN_SAMPLE_UNTIMED : 0) |
		 (scene->stream->filtered ? RUN_FILTERED : 0);
	missed->hash = table_hash(key, RUN_KEY_WORDS);
}

/*
 * In a large program, a miss here is a miss in the CPU's caches too. Going over all of them once
 * for each level of the table lets the waits overlap.
 */
static void prepare_missed(struct missed_run *first, const struct missed_run *end,
			   struct scene *scene, const struct table *table)
{
	for (struct missed_run *missed = first; missed < end; missed++) {
		make_key(missed, scene);
		__builtin_prefetch(&table->slots[missed->hash & table->mask]);
	}
	for (struct missed_run *missed = first; missed < end; missed++) {
		uint32_t likely = table->slots[missed->hash & table->mask];

		if (likely) {
			const struct run_row *row = (struct run_row *)table->rows + likely - 1;

			__builtin_prefetch(row);
			__builtin_prefetch(&row->predicted);
			__builtin_prefetch(&row->histogram[4]);
		}
	}
}

/* A row is cached only once it has its firsts, so it is here alone that order matters. */
static uint32_t add_missed(struct run_cache *cache, const struct missed_run *end,
			   struct scene *scene, const struct window *window, uint32_t *runs)
{
	struct profile *profile = scene->scenes->profile;
	struct table *table = &profile->tables[TABLE_RUNS];
	uint32_t dropped = 0;

	prepare_missed(cache->missed, end, scene, table);
	for (struct missed_run *missed = cache->missed; missed < end; missed++) {
		struct run_row *row = table_get(table, missed->key, RUN_KEY_WORDS);
		uint64_t flags = window->entries[missed->lag].flags, cycles = ENTRY_CYCLES(flags);
		uint64_t arrival = profile->entries +
				   (window->stream->ahead ? missed->lag
							  : window->nr_entries - 1 - missed->lag);

		if (!row) {
			dropped++;
			continue;
		}
		missed->cached.run = row - (struct run_row *)table->rows;
		runs[missed->lag] = missed->cached.run + 1;
		if (!row->count)
			row->min_cycles = cycles;
		if (row->count >= RUN_FIRSTS) {
			struct cached_run *set = set_of(cache, &missed->cached);

			set[1] = set[0];
			set[0] = missed->cached;
		} else if (cycles) {
			row->firsts[row->count] = arrival << FIRST_CYCLES_BITS | cycles;
		}
		count_run(cache, row, flags, window->period);
	}
	return dropped;
}

/* What the loop over a window's entries carries along. */
struct pass {
	struct run_cache *cache;
	struct run_row *rows;
	struct missed_run *missed;
	const struct branch_entry *entries;
	uint32_t *runs;
	uint64_t start;
	uint64_t period;
};

G_ALWAYS_INLINE static inline void add_entry(struct pass *pass, size_t lag, uint32_t tag)
{
	const struct branch_entry *entry = &pass->entries[lag];
	uint64_t flags = entry->flags;
	struct cached_run wanted = { pass->start, entry->from, entry->to,
				     tag + !!ENTRY_CYCLES(flags) * TAG_TIMED, 0 };
	const struct cached_run *found = set_of(pass->cache, &wanted);

	pass->start = wanted.to;
	if (G_LIKELY(same_entry(found, &wanted) || same_entry(++found, &wanted))) {
		pass->runs[lag] = found->run + 1;
		count_run(pass->cache, &pass->rows[found->run], flags, pass->period);
	} else {
		pass->missed->cached = wanted;
		pass->missed++->lag = lag;
	}
}

static uint32_t tag_of_window(struct run_cache *cache, const struct scene *scene,
			      const struct branch_entry *newest)
{
	uint64_t era = scene->serial >> (32 - TAG_BITS);

	if (era != cache->era)
		memset(cache->sets, 0, sizeof(cache->sets));
	cache->era = era;
	return scene->serial << TAG_BITS | (ENTRY_CYCLES(newest->flags) ? 0 : TAG_SAMPLE_UNTIMED);
}

uint32_t runs_add(struct run_cache *cache, struct scene *scene, const struct window *window,
		  bool aborts, uint32_t *runs)
{
	const struct branch_entry *entries = window->entries;
	bool ahead = window->stream->ahead;
	size_t last = window->nr_entries - 1, newest = ahead ? last : 0, step = ahead ? 1 : -1;
	uint32_t tag = tag_of_window(cache, scene, &entries[newest]);
	struct pass pass = {
		.cache = cache,
		.rows = (struct run_row *)scene->scenes->profile->tables[TABLE_RUNS].rows,
		.missed = cache->missed,
		.entries = entries,
		.runs = runs,
		.period = window->period,
	};

	/* The usual case has a loop of its own, with as little in it as can be. */
	if (ahead || aborts)
		for (size_t lag = last - newest; lag != newest; lag += step)
			add_entry(&pass, lag, tag | (entries[lag].flags & TAG_ABORT));
	else
		for (size_t lag = last; lag; lag--)
			add_entry(&pass, lag, tag);
	if (last && entries[newest].from == entries[newest - step].from &&
	    entries[newest].to == pass.start)
		tag |= TAG_REPEAT;
	add_entry(&pass, newest, tag | (entries[newest].flags & TAG_ABORT));
	return pass.missed > cache->missed ? add_missed(cache, pass.missed, scene, window, runs)
					   : 0;
}
