/* Runs a loaded source on our own thread for a moment, to see what it yields and what it costs. */
#pragma once

#include "capture/plan.h"
#include "capture/sampler.h"

struct trial {
	uint32_t samples; /* of the plan's own pace */
	bool entries, cycles;
	/* What an interrupt takes from the interrupted thread, besides the making of a sample. */
	uint64_t interrupt_ns[NR_PACES];
};

/* Returns 0 or a negative errno, and prints nothing. Leaves the sampler as new. */
int trial_run(const struct plan *plan, struct sampler *sampler, int program_fd,
	      struct trial *trial);
