/* How often a counter ran in all, from the pairs of probes that met it. */
#pragma once

#include "analysis/model/amount.h"

#include <stdbool.h>
#include <stdint.h>

/* The rates of something, in runs a millisecond, that pairs measured. */
struct rates {
	double count, sum, squares;
	double runs; /* within the gaps, at least */
};

/* What pairs found of one counter, by enum lap_outcome. */
struct laps {
	struct rates forward;
	double unmoved; /* of those */
	double backward, unseen, confirmed, refuted, reset;
};

/* Some of the code: its time, the pairs that began there, and those that met the counter. */
struct stratum {
	double ms, pairs, met;
};

static inline void rates_add(struct rates *rates, double per_ms, double gap_us, double count)
{
	rates->runs += count * per_ms * gap_us / 1000;
	rates->count += count;
	rates->sum += count * per_ms;
	rates->squares += count * per_ms * per_ms;
}

/* Whether its value tells its own runs. `laps` are those of all pairs. */
bool counter_counts_itself(const struct laps *laps);

/*
 * The mean of rates that rest on a counter: its own, or those of a loop within its laps. 0 if it
 * may have been reset unnoticed. `trips` are those of its loop, or 0 if unknown.
 */
struct amount counter_rate(const struct laps *laps, const struct rates *rates, double trips);

/*
 * The milliseconds, out of all_ms, for which that rate held. The strata are those from which it was
 * met.
 */
struct amount counter_time(const struct laps *laps, const struct stratum *strata, uint32_t nr,
			   double all_ms, double trips);
