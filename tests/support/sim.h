/*
 * Simulated programs, whose every branch and cycle is known, to check the estimates against.
 *
 * A program is a list of functions, `fn NAME { ... }`, of which the first is called over and over.
 *
 *   work N CYCLES      N instructions
 *   loop TRIPS { }     tests at the bottom
 *   for TRIPS { }      jumps to a test at the bottom, as gcc -O0 does
 *   while TRIPS { }    tests at the top
 *   tangle TRIPS { }   like `loop`, but half of the visits skip its first statement: irreducible
 *   if P { }           runs with probability P; `cold` is the same, in a function of its own
 *   break P            leaves the innermost loop
 *   call NAME N        N is the callee's argument
 *   stop               an instruction that look-ahead cannot follow
 *   blind              look-ahead cannot tell which way the next statement's test goes
 *
 * A number is N, "A-B" (uniform), "A|B" (either), "~N" (geometric, with this mean), "N!" (N, then
 * one less each time, down to 1), or "arg". Tokens are separated by spaces.
 */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

/* A stretch of instructions that ends with a branch, or with something else of note. */
struct sim_step {
	uint32_t first, last; /* addresses; every instruction but the last is one byte long */
	uint32_t to;	      /* 0 unless the last is a branch that was taken */
	uint32_t cycles;
	bool is_branch, stops_lookahead;
};

struct sim_loop {
	char name[48];
	uint32_t first, last; /* addresses */
	double visits, iterations;
	double cycles, taken; /* and taken branches, with inner loops and callees */
	bool is_blind;	      /* it has an exit that look-ahead cannot follow */
};

struct sim_program {
	GByteArray *code;  /* from address 0 */
	GArray *functions; /* struct function */
	GStringChunk *names;
	GArray *steps; /* struct sim_step: the whole run, which is taken to repeat */
	GArray *loops; /* struct sim_loop */
	double cycles, taken;
};

/* Runs until it has taken so many steps. A mistake in the text ends the test. */
struct sim_program *sim_run(const char *text, uint32_t nr_steps);
void sim_free(struct sim_program *program);

#define SIM_GHZ 2
#define SIM_DEPTH 32

enum sim_knowledge {
	SIM_CODE,
	SIM_SYMBOLS,
	SIM_ADDRESSES,
};

struct sim_source {
	const char *name;
	enum trigger trigger;
	bool ahead, has_cycles;
	bool has_timer; /* a clock takes bare samples beside it */
	uint32_t skid;	/* the instructions by which a sample comes late */
	enum sim_knowledge knowledge;
};

/* All of them; the last has no name. */
extern const struct sim_source sim_sources[];
const struct sim_source *sim_source(const char *name);

/* A resolved profile of a process with this name. Periods make it one of 1000 whole runs. */
struct profile *sim_sample(const struct sim_program *program, const struct sim_source *source,
			   const char *comm, uint32_t nr_samples, uint32_t seed);

#define SIM_RUNS 1000

struct sim_case {
	const char *name, *text;
};

/* The last has no name. */
extern const struct sim_case sim_cases[];

/* A program of so many functions that call one another, all of random shapes. Caller frees. */
char *sim_random_program(uint32_t nr_functions, uint32_t seed);

/* How many figures of one kind were checked, and how they did. */
struct sim_tally {
	unsigned int due, near; /* those that should be near the truth, and those that were */
	unsigned int open;	/* those that were due, but missing or only bounds */
	unsigned int intervals; /* those that were not missing */
	unsigned int hold;	/* ...and held the truth */
};

/* Chance alone takes a few figures off target. Shared callees leave about a tenth open. */
static inline bool sim_tally_passes(const struct sim_tally *tally)
{
	return tally->near + tally->open >= 0.95 * tally->due && tally->open <= 0.12 * tally->due &&
	       tally->hold >= 0.9 * tally->intervals;
}

struct sim_score {
	struct sim_tally trips, shares, cycles;
	unsigned int unfound; /* loops that have no row */
};

/* Adds the loops that take 5% of the time or more. Prints a line for each, unless `out` is NULL. */
void sim_score_loops(struct sim_score *score, const struct sim_program *program,
		     const struct sim_source *source, const struct analysis *analysis, FILE *out);

/* The row of one of the program's loops, or NULL. */
const struct loop_row *sim_loop_row(const struct sim_loop *loop, const struct analysis *analysis);

struct sim_branch_score {
	double overlap;	    /* of the normalised branch counts, as a percentage */
	double taken_error; /* in points, on average over the executions of conditional branches */
	double taken_hold;  /* the percentage of the taken shares whose intervals hold the truth */
};

struct sim_branch_score sim_score_branches(const struct sim_program *program,
					   const struct analysis *analysis);
