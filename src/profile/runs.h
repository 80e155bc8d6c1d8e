/*
 * Adds the entries of a window to their run rows. Part of the collector. Hot entries are remembered
 * by their run-time addresses, so most are neither located nor judged again.
 */
#pragma once

#include "profile/scene.h"

#define RUN_CACHE_BITS 12
#define LAST_BUCKET_CYCLES (1 << (RUN_BUCKETS - 1))

struct cached_run {
	uint64_t start, from, to;
	uint32_t tag; /* the scene's serial number, then whatever else decides the run's flags */
	uint32_t run; /* index */
};

struct missed_run {
	struct cached_run cached;
	uint64_t key[5];
	uint32_t hash, lag;
};

struct run_cache {
	struct cached_run sets[1 << RUN_CACHE_BITS][2];
	struct missed_run missed[WINDOW_MAX_ENTRIES];
	uint64_t era; /* the bits of a serial number that a tag has no room for */
	/* By cycles. The instruction that finds the highest bit is slow on AMD. */
	uint8_t buckets[LAST_BUCKET_CYCLES + 1];
};

void run_cache_init(struct run_cache *cache);

/*
 * Sets runs[i] to the index + 1 of the row of window->entries[i]. Returns how many entries the
 * table had no room for. The window is not empty; `aborts` says whether any entry is one.
 */
uint32_t runs_add(struct run_cache *cache, struct scene *scene, const struct window *window,
		  bool aborts, uint32_t *runs);
