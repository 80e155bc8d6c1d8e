#include "analysis/model/counter_rates.h"

#include <glib.h>
#include <math.h>

#define MIN_PAIRS 4
#define TYPICAL_GAP_MS 0.15

struct amount counter_rate(const struct counter_sums *sums)
{
	double n = sums->forward, both = n + sums->backward;

	if (n < MIN_PAIRS || !(sums->per_ms > 0) || sums->confirmed < MIN_PAIRS ||
	    sums->refuted > 0.03 * sums->confirmed)
		return (struct amount){ 0 };

	double mean = sums->per_ms / n;
	double spread = MAX(sums->per_ms_squared / n / mean / mean - 1, 0) * n / (n - 1);
	/* One that is reset many times in a gap is found ahead half the time, by any amount. */
	bool lives_long = n >= 3 * sums->backward && n - sums->backward >= 3.3 * sqrt(both);
	bool is_steady = !sums->backward && spread < 0.25 * 0.25;

	/* Unless it mostly moved, a counter that is reset cannot be told from a slow one. */
	if ((!lives_long && !is_steady) || mean * TYPICAL_GAP_MS < 2)
		return (struct amount){ 0 };

	/* The pairs that spanned a reset missed part of its life, which may run at another rate. */
	double missed = 0.5 * sums->backward / both;

	return amount_in_doubt(mean, spread / n + missed * missed);
}

struct amount counter_time(const struct counter_sums *sums, const struct stratum *strata,
			   uint32_t nr, double trips)
{
	struct amount met = { 0 };
	double met_twice = 0, all = 0;

	for (const struct stratum *at = strata; at < strata + nr; at++) {
		all += at->ms;
		if (!at->met)
			continue;

		double share = at->met / at->pairs, others = MAX(at->pairs - 1, 1);

		amount_add(&met, (struct amount){ at->ms * share,
						  at->ms * at->ms * share * (1 - share) / others });
		met_twice += at->ms * share * (at->met - 1) / others;
	}

	double both = sums->forward + sums->backward, first = both + sums->unseen;
	double visit_share =
		trips ? sums->per_ms / sums->forward * TYPICAL_GAP_MS / trips : INFINITY;

	/* Every probe in some code meets it, and no other: the rate is that of the time spent
	 * there. */
	if (met_twice >= 0.9 * met.value && visit_share < 0.5)
		return met;

	/*
	 * Probes meet it by chance. That chance is the share of second probes that meet it again,
	 * unless the visit ended in between.
	 */
	double left = visit_share < 1 ? visit_share : 0;
	double doubt = amount_doubt(met) + sums->unseen / first / both + left * left;

	return amount_in_doubt(MIN(met.value * first / both, all), doubt);
}
