/* A profile's rows, sorted out by context. */
#pragma once

#include "profile/profile.h"

struct evidence {
	const struct profile *profile;
	uint32_t context;
	const struct stream *stream;
	GPtrArray *runs, *samples, *pairs, *stops; /* of the profile's rows */
	GPtrArray *trips, *probes, *laps, *inner_loops;
	/* By a row's index in the profile, its index in the arrays above. */
	uint32_t *run_positions, *sample_positions;
	/* Bare samples of a clock that ran beside windows which do not tell the time, or NULL. */
	const struct evidence *timer;
	bool is_timer; /* of another context */
	bool has_cycles;
};

/* A struct evidence for each context, in order. */
GArray *evidence_by_context(const struct profile *profile);

static inline bool triggered_by_time(const struct stream *stream)
{
	return stream->trigger == TRIGGER_CLOCK || stream->trigger == TRIGGER_CYCLES;
}

static inline bool run_is_branch(const struct run_row *run)
{
	return !(run->flags & RUN_NOT_BRANCH) && run->end && run->to;
}

static inline bool run_is_block(const struct run_row *run)
{
	return !(run->flags & RUN_NOT_BLOCK) && run_is_branch(run) && run->start &&
	       loc_binary(run->start) == loc_binary(run->end);
}
