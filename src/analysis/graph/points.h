/* The distinct addresses in one context's rows, in order, and the branches seen between them. */
#pragma once

#include <string.h>

#include "analysis/graph/buckets.h"
#include "analysis/graph/evidence.h"
#include "binary/insn.h"

struct point {
	uint64_t address;
	const struct function *function; /* or NULL */
	loc_t loc;
	uint32_t region;       /* numbers the functions, and the stretches between them */
	uint32_t node;	       /* for the graph to fill in */
	double taken, reached; /* how often a branch was seen to leave from here, and to arrive */
	double passed;	       /* how often a block went on to the next point */
};

/* A run as indexes of points. start is NO_INDEX unless it is a block; all are unless a branch. */
struct link {
	uint32_t start, end, to;
};

struct points {
	struct point *at;
	uint32_t nr;
	struct link *links; /* one for each of the evidence's runs */
	uint32_t nr_links;
	struct table indexes; /* private */
};

void points_init(struct points *points, const struct evidence *evidence);
void points_deinit(struct points *points);

/* NO_INDEX if there is no such point. */
uint32_t points_find(const struct points *points, loc_t loc);

/* A compiler may move a function's rare paths to a function of their own, and name it so. */
static inline bool is_cold_part(const struct function *function)
{
	return function && function->link_name && strstr(function->link_name, ".cold");
}

/* What the instruction at each point seems to do, judging by the links alone. Caller frees. */
enum insn_flow *points_guess_flows(const struct points *points);
