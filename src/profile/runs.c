#include "profile/runs.h"

#include <string.h>

#define RUN_KEY_WORDS (offsetof(struct run_row, count) / sizeof(uint64_t))

enum {
	TAG_SAMPLE_UNTIMED = 1 << 0,
	TAG_REPEAT = 1 << 1, /* the newest entry, and the same branch as the one before */
	TAG_ABORT = ENTRY_ABORT,
	TAG_BITS = 4,
};

/*
 * A cached run's `packed` holds four sums, so that one addition serves them all. The count is at
 * the top, and they go to the row when it reaches the sign bit: before any, or any bucket,
 * overflows.
 */
#define PACKED_COUNT (1ULL << 56)
#define PACKED_PREDICTED (1ULL << 48)
#define PACKED_MISPREDICTED (1ULL << 40)

G_STATIC_ASSERT(sizeof(((struct missed_run *)0)->row_key) == RUN_KEY_WORDS * sizeof(uint64_t));
G_STATIC_ASSERT(sizeof(struct cached_run) == 64);

void run_cache_init(struct run_cache *cache)
{
	for (uint8_t bucket = 1; bucket < RUN_BUCKETS; bucket++)
		memset(&cache->buckets[1 << bucket], bucket,
		       bucket + 1 < RUN_BUCKETS ? 1U << bucket
						: sizeof(cache->buckets) - (1U << bucket));
}

static struct run_row *rows_of(const struct profile *profile)
{
	return (struct run_row *)profile->tables[TABLE_RUNS].rows;
}

G_GNUC_NO_INLINE static void flush(struct cached_run *cached, const struct profile *profile)
{
	struct run_row *row = &rows_of(profile)[cached->key.run - 1];

	row->count += cached->packed / PACKED_COUNT;
	row->predicted += (uint8_t)(cached->packed / PACKED_PREDICTED);
	row->mispredicted += (uint8_t)(cached->packed / PACKED_MISPREDICTED);
	row->cycles += cached->packed % PACKED_MISPREDICTED;
	row->weight += cached->weight;
	for (int i = 0; i < RUN_BUCKETS && cached->min_cycles; i++)
		row->histogram[i] += cached->histogram[i];
	memset(cached->histogram, 0, sizeof(cached->histogram));
	cached->packed = cached->weight = 0;
}

void run_cache_flush(struct run_cache *cache, struct profile *profile)
{
	for (size_t i = 0; i < G_N_ELEMENTS(cache->sets); i++)
		for (int way = 0; way < 2; way++)
			if (cache->sets[i][way].packed)
				flush(&cache->sets[i][way], profile);
}

static inline struct cached_run *set_of(struct run_cache *cache, const struct entry_key *key)
{
	uint64_t mixed = ((key->to << 20) + key->start) * 0x100001 + key->from * 2 + key->tag;

	return cache->sets[mixed * 0x9e3779b97f4a7c15ULL >> (64 - RUN_CACHE_BITS)];
}

static inline bool same_entry(const struct entry_key *a, const struct entry_key *b)
{
	return a->from == b->from && a->tag == b->tag && a->start == b->start && a->to == b->to;
}

static void remember(struct run_cache *cache, const struct entry_key *key,
		     const struct profile *profile)
{
	const struct run_row *row = &rows_of(profile)[key->run - 1];
	struct cached_run *set = set_of(cache, key), *cached = set;

	if (set[1].key.run == key->run && same_entry(&set[1].key, key)) {
		cached++;
	} else if (set->key.run != key->run || !same_entry(&set->key, key)) {
		if (set[1].packed)
			flush(&set[1], profile);
		set[1] = set[0];
		set[0] = (struct cached_run){ .key = *key };
	}
	cached->min_cycles = row->min_cycles;
	cached->cycles_range = row->max_cycles - row->min_cycles;
}

/* Why the entry's run is no block, or 0. */
static uint64_t judge(const struct entry_key *entry, loc_t start, loc_t end)
{
	if (!entry->from || !entry->to || entry->tag & TAG_ABORT)
		return RUN_INTERRUPTED;
	if (!entry->start)
		return RUN_OLDEST;
	if (start && end - start < MAX_BLOCK_BYTES)
		return 0;
	if (in_kernel(entry->from) && !in_kernel(entry->start))
		return RUN_INTERRUPTED;
	return entry->tag & TAG_REPEAT ? RUN_DOUBLED : RUN_IMPOSSIBLE;
}

static void make_row_key(struct missed_run *missed, struct scene *scene, uint64_t flags)
{
	const struct entry_key *entry = &missed->key;
	uint64_t *key = missed->row_key;

	key[0] = scene->context;
	key[1] = entry->start ? scene_locate(scene, entry->start) : 0;
	key[2] = scene_locate(scene, entry->from);
	key[3] = scene_locate(scene, entry->to);
	key[4] = judge(entry, key[1], key[2]) | (ENTRY_CYCLES(flags) ? RUN_TIMED : 0) |
		 (entry->tag & TAG_SAMPLE_UNTIMED ? RUN_SAMPLE_UNTIMED : 0) |
		 (scene->stream->filtered ? RUN_FILTERED : 0);
	missed->hash = table_hash(key, RUN_KEY_WORDS);
}

/*
 * In a large program, a miss here is a miss in the CPU's caches too. Going over all of them once
 * for each level of the table lets the waits overlap.
 */
static void prepare_missed(struct missed_run *first, const struct missed_run *end,
			   struct scene *scene, const struct window *window)
{
	const struct table *table = &scene->scenes->profile->tables[TABLE_RUNS];

	for (struct missed_run *missed = first; missed < end; missed++) {
		make_row_key(missed, scene, window->entries[missed->lag].flags);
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

static void count_in_row(const struct run_cache *cache, struct run_row *row, uint64_t flags,
			 uint64_t period, uint64_t arrival)
{
	uint64_t cycles = ENTRY_CYCLES(flags);

	if (cycles) {
		if (row->count < RUN_FIRSTS)
			row->firsts[row->count] = arrival << FIRST_CYCLES_BITS | cycles;
		row->cycles += cycles;
		row->histogram[cache->buckets[cycles]]++;
		row->min_cycles = row->count ? MIN(row->min_cycles, cycles) : cycles;
		row->max_cycles = MAX(row->max_cycles, cycles);
	}
	row->count++;
	row->weight += period;
	row->predicted += !!(flags & ENTRY_PREDICTED);
	row->mispredicted += !!(flags & ENTRY_MISPREDICTED);
}

/* A row is cached only once it has its firsts, so it is here alone that order matters. */
static uint32_t add_missed(struct run_cache *cache, const struct missed_run *end,
			   struct scene *scene, const struct window *window, uint32_t *runs)
{
	struct profile *profile = scene->scenes->profile;
	uint32_t dropped = 0;

	prepare_missed(cache->missed, end, scene, window);
	for (struct missed_run *missed = cache->missed; missed < end; missed++) {
		struct run_row *row =
			table_get(&profile->tables[TABLE_RUNS], missed->row_key, RUN_KEY_WORDS);
		uint32_t lag = missed->lag;
		uint32_t age = window->stream->ahead ? lag : window->nr_entries - 1 - lag;

		if (!row) {
			dropped++;
			continue;
		}
		runs[lag] = missed->key.run = row - rows_of(profile) + 1;
		count_in_row(cache, row, window->entries[lag].flags, window->period,
			     profile->entries + age);
		/* Not every time: with more hot runs than places, most would only be evicted. */
		if (row->count % RUN_FIRSTS == 0)
			remember(cache, &missed->key, profile);
	}
	return dropped;
}

/* What the loop over a window's entries carries along. */
struct pass {
	struct run_cache *cache;
	const struct profile *profile;
	struct missed_run *missed;
	const struct branch_entry *entries;
	uint32_t *runs;
	uint64_t start;
	uint64_t period;
};

static inline bool is_hit(const struct cached_run *cached, const struct entry_key *key,
			  uint64_t cycles)
{
	return same_entry(&cached->key, key) &&
	       (uint16_t)(cycles - cached->min_cycles) <= cached->cycles_range;
}

G_ALWAYS_INLINE static inline void add_entry(struct pass *pass, size_t lag, uint32_t tag)
{
	static const uint64_t counts[] = {
		PACKED_COUNT,
		[ENTRY_MISPREDICTED] = PACKED_COUNT + PACKED_MISPREDICTED,
		[ENTRY_PREDICTED] = PACKED_COUNT + PACKED_PREDICTED,
		PACKED_COUNT + PACKED_MISPREDICTED + PACKED_PREDICTED,
	};
	const struct branch_entry *entry = &pass->entries[lag];
	uint64_t flags = entry->flags, cycles = ENTRY_CYCLES(flags);
	struct entry_key key = { pass->start, entry->from, entry->to, tag, 0 };
	struct cached_run *found = set_of(pass->cache, &key);

	pass->start = key.to;
	if (G_UNLIKELY(!is_hit(found, &key, cycles)) && !is_hit(++found, &key, cycles)) {
		pass->missed->key = key;
		pass->missed++->lag = lag;
		return;
	}

	uint64_t packed = found->packed += counts[flags % G_N_ELEMENTS(counts)] + cycles;

	pass->runs[lag] = found->key.run;
	found->weight += pass->period;
	found->histogram[pass->cache->buckets[cycles]]++;
	if (G_UNLIKELY((int64_t)packed < 0))
		flush(found, pass->profile);
}

/* Never 0, which is the tag of a free place in the cache. */
static uint32_t tag_of_window(struct run_cache *cache, const struct scene *scene,
			      const struct branch_entry *newest)
{
	uint64_t era = scene->serial >> (31 - TAG_BITS);

	if (era != cache->era) {
		run_cache_flush(cache, scene->scenes->profile);
		memset(cache->sets, 0, sizeof(cache->sets));
		cache->era = era;
	}
	return 1U << 31 | scene->serial << TAG_BITS |
	       (ENTRY_CYCLES(newest->flags) ? 0 : TAG_SAMPLE_UNTIMED);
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
		.profile = scene->scenes->profile,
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
