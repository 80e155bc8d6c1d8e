#include "analysis/model/counter_rates.h"

#include <glib.h>
#include <math.h>

#define MIN_PAIRS 4
#define LEAST_CONFIRMED 0.5
#define MOST_REFUTED 0.05
#define MOST_STEADY_SPREAD 0.3
#define FLUKE 0.002

/* The squared coefficient of variation. */
static double spread_of(const struct rates *rates)
{
	double n = rates->count;

	return MAX(n * rates->squares / rates->sum / rates->sum - 1, 0) * n / (n - 1);
}

/* The chance of so many moves forward, or more, were they as likely as moves back. */
static double chance_of_moves(double forward, double backward)
{
	double n = forward + backward;
	double exactly =
		exp(lgamma(n + 1) - lgamma(forward + 1) - lgamma(backward + 1) - n * M_LN2);

	return forward > backward ? MIN(exactly * (forward + 1) / (forward + 1 - backward), 1) : 1;
}

/* The chance that amounts drawn at random agree this well. Gaps differ, so they cannot conspire. */
static double chance_of_agreement(const struct rates *rates)
{
	double deviation = sqrt(spread_of(rates));

	if (!(deviation < MOST_STEADY_SPREAD))
		return 1;
	return MIN(rates->count * pow(2.2 * deviation, rates->count - 1), 1);
}

/*
 * A counter that is reset within a gap is found ahead half the time, by any amount. Probes that
 * begin outside its loop all meet it at its start, so ties say nothing.
 */
static bool outlives_gaps(const struct laps *laps, const struct rates *rates)
{
	double moved = laps->forward.count - laps->unmoved;
	double agreement = MIN(chance_of_agreement(&laps->forward), chance_of_agreement(rates));

	if (moved < 3 * laps->backward)
		return agreement < FLUKE;
	return agreement * chance_of_moves(moved, laps->backward) < FLUKE;
}

/* Other code may add to the same variable, above all in the laps too long for a probe to finish. */
bool counter_counts_itself(const struct laps *laps)
{
	double meetings = 2 * (laps->forward.count + laps->backward) + laps->unseen;

	return laps->confirmed >= LEAST_CONFIRMED * meetings &&
	       laps->refuted <= MOST_REFUTED * laps->confirmed;
}

struct amount counter_rate(const struct laps *laps, const struct rates *rates, double trips)
{
	const struct rates *own = &laps->forward;

	if (rates->count < MIN_PAIRS || own->count < MIN_PAIRS || !(rates->sum > 0) ||
	    !outlives_gaps(laps, rates))
		return (struct amount){ 0 };
	/* One that starts again at each visit and yet moves further is led by an outer loop. */
	if (laps->reset > MOST_REFUTED * laps->confirmed && own->runs > trips * own->count)
		return (struct amount){ 0 };

	/* The pairs that spanned a reset missed part of its life, which may run at another rate. */
	double spread = spread_of(rates);
	double missed =
		laps->backward / (own->count + laps->backward) * MIN(0.1 + sqrt(spread), 0.5);

	return amount_in_doubt(rates->sum / rates->count, spread / rates->count + missed * missed);
}

struct amount counter_time(const struct laps *laps, const struct stratum *strata, uint32_t nr,
			   double all_ms, double trips)
{
	struct amount met = { 0 };
	double met_twice = 0;

	for (const struct stratum *at = strata; at < strata + nr; at++) {
		double share = at->met / at->pairs, others = MAX(at->pairs - 1, 1);

		amount_add(&met, (struct amount){ at->ms * share,
						  at->ms * at->ms * share * (1 - share) / others });
		met_twice += at->ms * share * (at->met - 1) / others;
	}

	double both = laps->forward.count + laps->backward, first = both + laps->unseen;
	double visit_share = trips ? laps->forward.runs / laps->forward.count / trips : INFINITY;

	/* Every probe in some code meets it, and no other: the rate is that of the time spent
	 * there. */
	if (met_twice >= 0.9 * met.value && visit_share < 0.5)
		return met;

	/*
	 * Probes meet it by chance. That chance is the share of second probes that meet it again,
	 * unless the visit ended in between.
	 */
	double left = visit_share < 1 ? MIN(visit_share, laps->unseen / first) : 0;
	double doubt = amount_doubt(met) + laps->unseen / first / both + left * left;

	return amount_in_doubt(MIN(met.value * first / both, all_ms), doubt);
}
