/* How often a counter ran in all, from the pairs of probes that met it. */
#pragma once

#include "analysis/model/amount.h"

#include <stdbool.h>
#include <stdint.h>

/* What pairs found of one counter: enum lap_outcome, and the sums of the forward rates. */
struct counter_sums {
	double forward, backward, unseen, confirmed, refuted;
	double per_ms, per_ms_squared;
};

/* Some of the code: its time, the pairs that began there, and those of them that met the counter.
 */
struct stratum {
	double ms, pairs, met;
};

/* Its runs in a millisecond while it is running at all, or 0 if it does not count its own runs. */
struct amount counter_rate(const struct counter_sums *sums);

/* The milliseconds for which that rate held. `trips` are those of its loop, or 0 outside any. */
struct amount counter_time(const struct counter_sums *sums, const struct stratum *strata,
			   uint32_t nr, double trips);
