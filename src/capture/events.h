/* The perf events on the target: on each of its threads if that can be done, or on each CPU. */
#pragma once

#include "capture/plan.h"
#include "capture/sampler.h"
#include "capture/sideband.h"
#include "capture/target.h"

#define THREAD_SLOTS 4096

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

/* Both start events, but for a command's, which start themselves when it execs. */
void events_listen(struct events *events);
void events_start(struct events *events);
/* Side-band records go on during a pause. A task born during the call may miss it. */
void events_pause(struct events *events, bool paused);
/* Warns if the PMU was often busy with somebody else's events. */
void events_stop(struct events *events);

/*
 * Gives the period to the events that lack it, and returns whether any did. Of many threads, only
 * those get it that are true in `busy`, by ID % THREAD_SLOTS. Inherited copies never get it.
 */
bool events_set_period(struct events *events, enum pace pace, uint64_t period, const bool *busy);
uint32_t events_count(const struct events *events, enum pace pace);
bool events_are_inherited(const struct events *events);

/* The target's exact CPU time so far, or 0 if the events see other tasks too. */
uint64_t events_cpu_ns(const struct events *events);

/* Adds the CPUs that have gone offline to *gone. Returns whether any came back, and was reopened.
 */
bool events_follow_cpus(struct events *events, uint64_t *gone);
