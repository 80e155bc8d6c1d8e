/* Adds up what sampling costs, and chooses a rate that fits the overhead budget. Pure arithmetic.
 */
#pragma once

#include "profile/profile.h"
#include "sample.h"

/* What each thing takes from the target on this machine, as timed in a tight loop. */
struct prices {
	uint64_t interrupt_ns[NR_PACES];
	uint64_t sample_ns;
	/* To stop a task's events when it leaves the CPU, and start them when it returns. */
	uint64_t timer_switch_ns, pmu_switch_ns;
};

struct budget_opts {
	double max_overhead;
	enum pace pace;
	enum trigger trigger;
	bool silent_clock; /* beside a counter, it only measures CPU time */
	struct prices prices;
	uint64_t jiffy_ns; /* between the kernel's own ticks */
};

/* Sums over a span of time. */
struct spending {
	double cpu_ns, watched_ns; /* the target's, and the part of it outside pauses */
	double births;		   /* of tasks that inherited the events */
	double ticks, ticked;	   /* of the pace that yields windows */
	double ticks_ns;	   /* the cost of those, with their samples */
	double switches_ns;
	double side_ns;	 /* the cost of a clock beside a counter */
	double fixed_ns; /* the costs that go on during a pause */
};

struct budget {
	struct budget_opts opts; /* with prices raised to those of a cold CPU */
	double aim;		 /* the share of the target's CPU time to spend */

	uint64_t periods[NR_PACES];
	double duty; /* the share of the time in which to sample */

	double cost_ns, debt_ns;
	struct sampler_cpu seen;
	struct spending all, since_change;
	struct spending recent; /* older rounds count for less */
};

void budget_init(struct budget *budget, const struct budget_opts *opts);

/* Takes in the counters' growth, and the tasks that have inherited events since the last call. */
void budget_account(struct budget *budget, const struct sampler_cpu *total, uint64_t births);

/* Returns whether the events need a new period. nr_busy of them are part of the way to a tick. */
bool budget_choose_period(struct budget *budget, uint32_t nr_busy);

/* Inherited events keep the period that they were born with: only pauses make those cheaper. */
void budget_choose_duty(struct budget *budget, uint32_t nr_events);
