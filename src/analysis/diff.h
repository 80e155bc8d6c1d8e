/* What changed between two profiles. */
#pragma once

#include "analysis/analysis.h"

#define DIFF_VIEWS (VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS) | VIEW_BIT(VIEW_FUNCTIONS))

/* A block, loop or function of one profile, over all its processes and containers. */
struct diff_side {
	struct row row;	    /* all zero if this profile lacks it */
	uint64_t end;	    /* of a block */
	uint64_t loop_last; /* of a loop */
	uint32_t depth;
	struct figure cycles, trips; /* cycles of a pass or an iteration */
	uint64_t histogram[RUN_BUCKETS];
	double variance, passes; /* of measured cycles; the passes that count as independent */
};

enum verdict {
	VERDICT_NOISE,
	VERDICT_NEW,
	VERDICT_GONE,
	VERDICT_SLOWER,
	VERDICT_FASTER,
	VERDICT_MORE_TRIPS,
	VERDICT_FEWER_TRIPS,
	VERDICT_HOTTER,
	VERDICT_COOLER,
};

struct diff_row {
	struct row row; /* the new side's, or else the old; with the greater share of the two */
	uint64_t end, loop_last;
	struct diff_side old, new;
	/* In points of share, and in percent. A change is within noise if its interval holds 0. */
	struct figure share_change, cycles_change, trips_change;
	enum verdict verdict;
	double impact;
};

/* For one of DIFF_VIEWS: real changes first, then by impact. The analyses must outlive the rows. */
GArray *diff_rows(const struct analysis *old, const struct analysis *new, enum view view);
