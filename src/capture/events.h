/* The perf events on the target: for each of its threads where that can be done, or for each CPU.
 */
#pragma once

#include "capture/plan.h"
#include "capture/sampler.h"
#include "capture/sideband.h"
#include "capture/target.h"

/* All must outlive the events. */
struct events_opts {
	const struct target *target;
	struct plan *plan;
	struct sampler *sampler;
	struct sideband *sideband;
	const GArray *cpus;
	int program_fd;
};

struct events;

/* They start disabled. Errors are reported. */
int events_new(const struct events_opts *opts, struct events **out);
void events_free(struct events *events);

/* A command's events enable themselves when it execs. */
void events_enable(struct events *events, enum role role);
/* Warns if the PMU was often busy with somebody else's events. */
void events_disable(struct events *events);

/* Copies that new threads have inherited keep their old period. */
void events_set_period(struct events *events, enum pace pace, uint64_t period);
uint32_t events_count(const struct events *events, enum pace pace);
bool events_are_inherited(const struct events *events);

/* The target's exact CPU time so far, or 0 if the events see other tasks too. */
uint64_t events_cpu_ns(const struct events *events);

/* Reopens the events of CPUs that have come back online. Returns how many have gone offline. */
uint32_t events_follow_cpus(struct events *events);
