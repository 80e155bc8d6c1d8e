/* The common paths through each hot spot, with their loops folded. */
#pragma once

#include "analysis/analysis.h"

/* A block and the jump that leaves it. Where the stream has no blocks, place is the jump. */
struct history_step {
	struct place place, to;
	uint64_t end; /* 0 if this is no block */
	struct figure cycles;
	struct figure mispredicted; /* a percentage, over all paths */
	uint32_t fold;		    /* steps that ran in a cycle share a number; 0 outside any */
	struct figure repeats;	    /* in a fold: the mean passes that a window saw */
	struct figure trips;	    /* of the loop whose header this step is the first to pass */
};

/* One path. row.place is its hot spot, and row.share the spot's share times path_share. */
struct history_row {
	struct row row;
	bool ahead;		  /* the path leaves the spot; otherwise it leads there */
	uint64_t count;		  /* of windows */
	struct figure path_share; /* a percentage of the spot's windows */
	GArray *steps;		  /* struct history_step, in the order of execution */
	GArray *callers;	  /* struct place, innermost first: the commonest call stack... */
	struct figure callers_share; /* ...and its percentage of the path's windows */
};

/*
 * Unsorted; the array's clear function frees what its rows own. It reads the analysis's blocks and
 * loops, so those come first.
 */
GArray *history_rows(const struct analysis *analysis);
