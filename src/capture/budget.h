/* Keeps the cost of sampling inside the overhead budget, by choosing periods. Pure arithmetic. */
#pragma once

#include "profile/profile.h"
#include "sample.h"

/* Sums over the recent past, in which older rounds count for less. */
struct recent {
	double cpu_ns;
	double ticks, ticked, taken, taken_ns; /* of the pace that yields windows */
	double sampled;			       /* the part of `ticked` that could become samples */
	double other_ns;		       /* the cost of all else */
};

struct budget {
	enum pace pace;
	bool kernel;
	double aim; /* the share of the target's CPU time to spend */
	uint64_t interrupt_ns[NR_PACES];

	uint64_t periods[NR_PACES]; /* for the events */
	uint64_t min_period;	    /* for the program, which thins out faster ticks */

	uint64_t first_period, ticks_at_change;
	struct sampler_cpu seen;
	struct recent recent;
};

struct budget_opts {
	double max_overhead;
	enum pace pace;
	enum trigger trigger;
	bool kernel;
	const uint64_t *interrupt_ns; /* for each pace, as timed in a tight loop */
};

void budget_init(struct budget *budget, const struct budget_opts *opts);

/*
 * Takes in the counters and sets min_period. Returns whether the events need a new period too.
 * nr_events of them would get it; `inheriting` says that new tasks are taking copies of them.
 */
bool budget_update(struct budget *budget, const struct sampler_cpu *total, uint32_t nr_events,
		   bool inheriting);

/* All that sampling has taken from the target. */
uint64_t budget_cost_ns(const struct budget *budget, const struct sampler_cpu *total);
