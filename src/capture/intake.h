/* Turns what the rings and the side-band buffers hold into windows, in order of time. */
#pragma once

#include "capture/governor.h"
#include "capture/tracker.h"

/* Owns nothing. */
struct intake {
	const struct source_host *host;
	const struct choice *choice;
	const struct machine *machine;
	struct governor *governor;
	struct sideband *sideband;
	struct tracker *tracker;
	uint64_t births; /* of threads and processes */
	uint64_t frames[2 * SAMPLE_MAX_FRAMES + 1];
};

/* Adds every sample written so far to the collector. */
void intake_round(struct intake *intake);
