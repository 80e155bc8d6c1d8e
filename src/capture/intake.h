/* Turns what the rings and the side-band buffers hold into windows, in order of time. */
#pragma once

#include "capture/choice.h"
#include "capture/tracker.h"

/* Owns only core_types. */
struct intake {
	const struct source_host *host;
	const struct choice *choice;
	struct sideband *sideband;
	struct tracker *tracker;
	GPtrArray *core_types; /* by CPU; empty unless the CPU is hybrid */
	uint64_t births;       /* of threads and processes */
	uint64_t frames[2 * SAMPLE_MAX_FRAMES + 1];
};

void intake_init(struct intake *intake, const struct machine *machine);
void intake_deinit(struct intake *intake);

/* Adds every sample written so far to the collector. */
void intake_round(struct intake *intake);
