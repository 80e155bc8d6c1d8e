/*
 * Finds the run row of each entry of a window. Part of the collector. Recent entries are remembered
 * by their run-time addresses, so most are neither located nor judged again.
 */
#pragma once

#include "profile/scene.h"

#define RUN_CACHE_BITS 12

struct cached_run {
	uint64_t start, from, to;
	uint32_t tag; /* the scene's serial number, then whatever else decides the run's flags */
	uint32_t run; /* index + 1 */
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
};

/*
 * Sets runs[i] to the index + 1 of the row for window->entries[i], adding rows as needed, or to 0
 * if the table is full. The cache starts zeroed. The window is not empty.
 */
void run_cache_find(struct run_cache *cache, struct scene *scene, const struct window *window,
		    uint32_t *runs);
