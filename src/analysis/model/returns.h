/* Where a function returns to, when a window ended inside it. */
#pragma once

#include "analysis/model/windows.h"

struct returns {
	const struct model *model;
	uint32_t *final_trees; /* for each tree, the one that returns on its behalf */
	GArray *sites; /* the calls that each origin's windows saw no return from, then all calls */
	struct buckets by_key;
	uint32_t nr_origins;
};

/* From the windows' sightings, which must all be real ones, and the runs' present flows. */
void returns_init(struct returns *returns, const struct windows *windows);
void returns_deinit(struct returns *returns);

/* The node after one of the calls that lead to `at`, or NO_INDEX. dice is from 0 to 1. */
uint32_t returns_choose(const struct returns *returns, uint32_t origin, uint32_t at, double dice);
