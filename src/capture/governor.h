/* Holds sampling to the budget, by changing the events' period and by pausing them. */
#pragma once

#include "capture/choice.h"
#include "capture/events.h"

struct governor {
	struct budget budget;
	struct sampler *sampler;
	const struct plan *plan;

	/* Times are on the monotonic clock. */
	enum {
		GOVERNOR_STEADY,
		GOVERNOR_PAUSED,
		GOVERNOR_BURST
	} state;
	uint64_t began_ns;
	uint64_t paused_ns; /* when the latest pause began */
	uint64_t burst_ns;  /* the length of the burst after it */
	uint64_t until_ns;  /* when the pause or the burst ends */

	/* The threads that have been sampled since the period last changed. */
	bool sampled[THREAD_SLOTS];
	uint32_t nr_sampled;
};

/* Gives the chosen plan its first periods. Both arguments must outlive the governor. */
void governor_init(struct governor *governor, struct choice *choice, struct source_host *host);

void governor_on_sample(struct governor *governor, uint32_t tid);

/* Brings the budget up to date. The counts are of what has happened since the last call. */
void governor_account(struct governor *governor, uint64_t births, uint64_t wakeups);

/* Returns the time by which it should be called again. A rate that the user set is left alone. */
uint64_t governor_steer(struct governor *governor, struct events *events);

/* Says with --verbose where the budget went, and always if switches ate most of it. */
void governor_explain(const struct governor *governor);
