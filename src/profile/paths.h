/* The paths that windows took, with loops folded, for the history view. */
#pragma once

#include "profile/courses.h"

#define MAX_STEPS (1 << 17)
#define MAX_PATHS (1 << 15)
#define PATH_DEPTH 16

/*
 * A path is a window's distinct runs, each where it first appears, counting from the sample. A run
 * that appears again closes a cycle, and all the steps since its first place become one fold. So a
 * loop gives few paths, however often it went round and whichever way each lap took.
 */

/* Paths as a tree whose roots are the entries nearest to the sample. Capped. */
struct step_row {
	uint64_t nearer; /* index + 1; 0 for a root */
	uint64_t run;	 /* index + 1 */
};

struct path_row {
	uint64_t step;	/* index + 1 of the step farthest from the sample */
	uint64_t frame; /* index + 1 of the sample's innermost caller, or 0 */
	uint64_t links; /* bit i: step i from the sample is in one fold with step i - 1 */

	uint64_t count, weight;
	uint64_t passes[PATH_DEPTH]; /* over each step, nearest first */
};

extern const struct column step_columns[], path_columns[];

void paths_add(struct profile *profile, const struct course *course);
