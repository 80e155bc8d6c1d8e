/* From a profile's sums to the rows of the views. */
#pragma once

#include "analysis/filter.h"

/* A row whose count is 0 is inferred: windows end early there, so none saw all of it. */
struct block_row {
	struct row row;
	uint64_t end;
	uint64_t count, cycles;					 /* raw sums */
	uint64_t min_cycles, max_cycles, histogram[RUN_BUCKETS]; /* 0 without measured cycles */
	uint32_t instructions;					 /* 0 without the code */
	struct figure executions; /* over the whole run where a rate is known */
	struct figure avg_cycles, avg_ns, ipc;
	double flow; /* executions up to one factor for the whole profile; always there */
};

#define TRIP_BUCKETS 20

struct loop_row {
	struct row row;
	uint32_t depth;	       /* 1 is outermost in its function */
	uint64_t outer_header; /* of the loop around it, or 0 */
	uint64_t outer_last;   /* and its highest address */
	uint64_t first, last;  /* the lowest and highest address in its body */
	/* row.share and the times include inner loops and callees; this leaves callees out. */
	struct figure own_share;
	struct figure trips, entries_per_s, cycles_per_iteration, ns_per_iteration;
	/* The share of visits with 2^i to 2^(i+1) - 1 trips, for the first nr_trip_buckets. */
	double trip_shares[TRIP_BUCKETS];
	uint32_t nr_trip_buckets;
};

struct function_row {
	struct row row;
	const char *comm;
	uint64_t samples;
};

struct branch_row {
	struct row row; /* its share is of the taken branches that were executed */
	struct place to;
	uint64_t count, mispredicted; /* raw sums */
	uint64_t judged; /* entries that were flagged either way; if 0, mispredicted is unknown */
	struct figure taken_share; /* a percentage of the passes over this instruction */
	double flow;		   /* in the unit of a block's */
};

struct analysis {
	const struct profile *profile;
	const struct filter *filter;
	bool share_of_time; /* or else of executions */
	double clock_ghz;   /* what turned estimated times into cycles, or 0 */
	/* Each view's rows, hottest first, ties by path and address. NULL if not asked for. */
	GArray *rows[NR_VIEWS];
};

/* views is a mask of VIEW_BIT(). The resolved profile and the filter must outlive the result. */
struct analysis *analysis_new(const struct profile *profile, const struct filter *filter,
			      unsigned int views);
void analysis_free(struct analysis *analysis);

/* What those views need: an enum collect, and an enum resolve_want. */
unsigned int analysis_collects(unsigned int views);
unsigned int analysis_wants(unsigned int views);
