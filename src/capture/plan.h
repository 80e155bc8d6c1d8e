/* Which events a source needs on this machine. */
#pragma once

#include "capture/capture.h"
#include "capture/pmu.h"
#include "sample.h"

#define PLAN_MAX_EVENTS 8

enum role {
	ROLE_CLOCK = PACE_CLOCK,
	ROLE_COUNTER = PACE_COUNTER,
	ROLE_SWITCHES = SWITCH_COUNTER,
	ROLE_HOLDER, /* keeps the branch recorder on, and never samples */
	ROLE_SIDEBAND,
};

struct planned_event {
	struct perf_event_attr attr;
	enum role role;
	const struct pmu *pmu; /* NULL for a software event */
};

struct plan {
	struct planned_event events[PLAN_MAX_EVENTS]; /* the clock comes first */
	uint32_t nr_events;
	struct stream streams[NR_PACES];
	enum pace pace;	 /* the one that yields full windows */
	bool fixed_rate; /* the user set it, and the events have it; otherwise periods are 0 */
};

/* Says once what is wrong with the options' event, period or frequency, whatever the source. */
int plan_check_opts(const struct machine *machine, const struct capture_opts *opts);

/*
 * Returns whether the source's events can be opened, and if not, says why in check. Look-ahead
 * runs on a branch counter where it finds one, unless clock_only.
 */
bool plan_source(const struct machine *machine, const struct capture_opts *opts, enum source source,
		 bool clock_only, struct plan *plan, struct source_check *check);

/* The event that counts how often the others are stopped and started, on a task or on a cgroup. */
struct planned_event plan_switch_counter(bool on_cgroup);

/* Whether the event belongs on that CPU. */
bool plan_covers(const struct planned_event *event, int cpu);

void plan_set_period(struct plan *plan, enum pace pace, uint64_t period);

/* These fill in a check, and return false. */
bool check_fails(struct source_check *check, const char *reason, const char *remedy);
bool check_suggests(struct source_check *check, const char *reason, const char *remedy,
		    const char *instead);
bool check_fails_with(struct source_check *check, const char *what, int err);
/* Says that `what` cannot be sampled, why, and what to try. Returns err. */
int check_report(const struct source_check *check, int err, const char *what);
