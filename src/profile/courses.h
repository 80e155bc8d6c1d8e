/*
 * A "course" is the sequence of runs that a window took, which is what the tables of pairs and of
 * paths are made from. Hot code takes few, so the first that are seen are only counted, and go into
 * those tables once, at the end. Part of the collector.
 */
#pragma once

#include "profile/profile.h"

#define COURSE_DEPTH 32

struct course {
	uint64_t sample; /* index + 1 of the sample's row, or 0 for no pairs */
	uint64_t frame;	 /* as in struct path_row */
	/* Index + 1 of each, nearest to the sample first, with room for at least COURSE_DEPTH. */
	uint32_t *runs;
	uint32_t nr_runs;
	uint64_t count, weight;
};

struct courses {
	bool with_paths;
	struct table held;
	uint32_t *pair_hints; /* indexes of pair rows */
};

void courses_init(struct courses *courses, bool with_paths);
void courses_deinit(struct courses *courses);

void courses_add(struct courses *courses, struct profile *profile, const struct course *course);
/* Brings the profile's tables up to date, and forgets its rows. */
void courses_flush(struct courses *courses, struct profile *profile);
