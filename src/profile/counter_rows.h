/*
 * What look-ahead learns from the target's loop counters. All these tables are capped.
 *
 * A "probe" interprets ahead like a window, but leaves loops early so as to reach the counters of
 * those around them. Probes come in pairs, a fraction of a millisecond apart. A "counter" is an
 * instruction that adds a constant; how far its value has moved tells how often it ran in between.
 */
#pragma once

#include "profile/rows.h"
#include "profile/schema.h"

#define MAX_COUNTER_ROWS (1 << 15)

/* These enums are saved in .cyc files: only append. */
enum trips_kind {
	TRIPS_LEFT,  /* in the visit that a sample fell in */
	TRIPS_VISIT, /* of a whole visit that a probe foresaw */
	TRIPS_LEFT_AT_PROBE,
};

enum lap_outcome {
	LAP_FORWARD,  /* the second probe found it further on */
	LAP_BACKWARD, /* ...or reset */
	LAP_UNSEEN,   /* ...or not at all */
	/* Within a probe, its first two runs were one stride apart, or some two were further. */
	LAP_CONFIRMED,
	LAP_REFUTED,
	LAP_RESET, /* a probe saw it start again */
};

enum inner_kind {
	INNER_VISITS,
	INNER_PASSES, /* if it was counted, and no other loop that was left early lay around it */
};

/* A histogram of the passes over a counted loop's exit branch. */
struct trips_row {
	uint64_t context;
	loc_t branch;
	uint64_t kind, trips; /* rounded() */
	uint64_t lap; /* for TRIPS_LEFT_AT_PROBE, 1 + the trips of the loops within a lap, rounded()
		       */

	uint64_t count;
};

/* The pairs that began at an address: all of them under counter 0, and those that met a counter. */
struct probe_row {
	uint64_t context;
	loc_t ip, counter;

	uint64_t count;
};

struct lap_row {
	uint64_t context;
	loc_t counter;
	uint64_t gap_us;	  /* between the probes, rounded down to a power of two */
	uint64_t outcome, per_ms; /* for LAP_FORWARD, its runs in a millisecond, rounded() */

	uint64_t count;
};

/* A histogram of the rates of a loop that probes left early within one lap of a counter. */
struct inner_row {
	uint64_t context;
	loc_t counter, branch;
	uint64_t gap_us;
	uint64_t kind, per_ms; /* rounded() */

	uint64_t count;
};

extern const struct column trips_columns[], probe_columns[], lap_columns[], inner_columns[];
