/*
 * Adds the entries of a window to their run rows. Part of the collector. Hot entries are remembered
 * by their run-time addresses, so most are neither located nor judged again, and are counted in the
 * cache line that finds them.
 */
#pragma once

#include "profile/scene.h"

#define RUN_CACHE_BITS 12

struct entry_key {
	uint64_t start, from, to;
	uint32_t tag; /* the scene's serial number, then whatever else decides the run's flags */
	uint32_t run; /* the row's index + 1, which is what the rest is the key to */
};

struct cached_run {
	struct entry_key key;
	/* Cycles outside the row's extremes count as a miss. So do none in place of some. */
	uint16_t min_cycles, cycles_range;
	/* What has yet to be added to the row. */
	uint8_t histogram[RUN_BUCKETS];
	uint64_t packed, weight;
};

struct missed_run {
	struct entry_key key;
	uint64_t row_key[5];
	uint32_t hash, lag;
};

/* Starts as zeros. */
struct run_cache {
	struct cached_run sets[1 << RUN_CACHE_BITS][2];
	struct missed_run missed[WINDOW_MAX_ENTRIES];
	uint64_t era; /* the bits of a serial number that a tag has no room for */
	/* By cycles. The instruction that finds the highest bit is slow on AMD. */
	uint8_t buckets[ENTRY_MAX_CYCLES + 1];
};

void run_cache_init(struct run_cache *cache);
/* Brings the rows up to date. */
void run_cache_flush(struct run_cache *cache, struct profile *profile);

/*
 * Sets runs[i] to the index + 1 of the row of window->entries[i]. Returns how many entries the
 * table had no room for. The window is not empty; `aborts` says whether any entry is one.
 */
uint32_t runs_add(struct run_cache *cache, struct scene *scene, const struct window *window,
		  bool aborts, uint32_t *runs);
