/* Runs a loaded source on our own thread for a moment, to see what it yields and what it costs. */
#pragma once

#include "capture/budget.h"
#include "capture/plan.h"
#include "capture/sampler.h"

struct trial {
	uint32_t samples; /* of the plan's own pace */
	bool entries, cycles;
	struct prices prices;
};

/* Returns 0 or a negative errno, and prints nothing. Leaves the sampler as new. */
int trial_run(const struct plan *plan, struct sampler *sampler, int program_fd,
	      struct trial *trial);
