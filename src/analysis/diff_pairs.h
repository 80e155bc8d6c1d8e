/* Finds the same block, loop or function in two profiles, even of different builds. */
#pragma once

#include "analysis/diff.h"

/*
 * Given arrays of struct diff_side, hottest first, returns for each new side the index + 1 of its
 * old one, or 0. The caller frees it.
 */
uint32_t *diff_pair(const struct profile *old_profile, const GArray *old,
		    const struct profile *new_profile, const GArray *new);
