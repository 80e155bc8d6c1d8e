/* What the agent tells Prometheus. Every function may be called from any thread. */
#pragma once

#include "agent/archive.h"

enum event {
	EVENT_INTERVAL_LATE,
	EVENT_HTTP_SERVED,
	EVENT_HTTP_REFUSED,
	EVENT_HTTP_ABANDONED,
	NR_EVENTS,
};

struct metrics;

struct metrics *metrics_new(void);
void metrics_free(struct metrics *metrics);

/* These two never wait. The sampler beats at least once a second for as long as it is well. */
void metrics_count(struct metrics *metrics, enum event event);
void metrics_beat(struct metrics *metrics);
bool metrics_healthy(const struct metrics *metrics);

/* Accounts for a finished, resolved interval, and takes the top functions and loops from it. */
void metrics_add_interval(struct metrics *metrics, const struct profile *profile, bool saved,
			  const struct archive_usage *usage);

/* In Prometheus's text format. */
GBytes *metrics_text(struct metrics *metrics);
