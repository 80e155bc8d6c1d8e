/* perf's struct cyc_hist, folded from the raw runs by perf's rules. */
#pragma once

#include "analysis/analysis.h"

#define NUM_SPARKS RUN_FIRSTS

/* row.place is the branch that ends the block. The other names are perf's. */
struct cyc_hist_row {
	struct row row;
	uint64_t start; /* an address; 0 unless have_start */
	uint64_t cycles, cycles_aggr, cycles_max, cycles_min, cycles_spark[NUM_SPARKS];
	uint64_t num, num_aggr;
	bool have_start;
	uint16_t reset;
};

/* Unsorted. Where the profile has no cycles at all, the rows hold counts and their cycles are 0. */
GArray *cyc_hist_rows(const struct analysis *analysis);
