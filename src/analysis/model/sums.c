#include "analysis/model/sums.h"

#include <math.h>

/* The share of some code's flow and cost that must have a rate for the rest to be given it too. */
#define RATED_ENOUGH 0.9
/* A clock rate is calibrated once, and the CPU's changes. */
#define CLOCK_DOUBT 0.0025

void total_add(struct total *total, struct amount amount, bool is_selected)
{
	amount_add(&total->all, amount);
	if (is_selected)
		amount_add(&total->selected, amount);
}

struct figure sums_share(const struct sums *sums, const struct total *total, struct amount part)
{
	struct amount whole = sums->analysis->filter->relative ? total->selected : total->all;
	struct figure share =
		figure_of_part(part, (struct amount){ MAX(whole.value - part.value, 0),
						      MAX(whole.variance - part.variance, 0) });

	if (share.kind)
		share.kind = FIGURE_MEASURED;
	return share;
}

struct row sums_row(const struct sums *sums, uint64_t slice, struct place place)
{
	const struct context *context = profile_context(sums->analysis->profile, slice);

	return (struct row){ .place = place,
			     .container = context->container,
			     .pod = context->pod,
			     .core_type = context->core_type };
}

void timing_add(struct timing *timing, const struct sums *sums, const struct model *model,
		struct amount flow, struct amount cost, struct amount scale)
{
	if (!sums->weight)
		return;
	timing->flow += flow.value;
	timing->cost += sums->cost_weight * cost.value;
	timing->has_cost |= sums->cost_weight > 0;
	if (!scale.value)
		return;
	timing->rated_flow += flow.value;
	amount_add(&timing->executions, amount_times(flow, scale.value));
	timing->rate_error += flow.value * sqrt(scale.variance);
	amount_add(&timing->rated_cost, amount_times(cost, sums->cost_weight));
	timing->lacks_ns |= model->cost_kind == COST_EXECUTIONS || !model->knows_ns;
	timing->lacks_cycles |= model->cost_kind == COST_EXECUTIONS || !model->knows_cycles;
}

/* NAN if too little has a rate. */
static double doubt_of_executions(const struct timing *timing)
{
	if (!(timing->executions.value > 0) || timing->rated_flow < RATED_ENOUGH * timing->flow ||
	    timing->rated_cost.value < RATED_ENOUGH * timing->cost)
		return NAN;
	return amount_doubt(timing->executions) +
	       pow(timing->rate_error / timing->executions.value, 2);
}

struct figure timing_executions(const struct timing *timing)
{
	return figure_of_ratio(timing->executions.value * timing->flow / timing->rated_flow,
			       doubt_of_executions(timing));
}

void timing_times(const struct timing *timing, const struct sums *sums, double doubt,
		  struct figure *ns, struct figure *cycles)
{
	double time = timing->rated_cost.value / timing->executions.value;

	doubt += doubt_of_executions(timing) + amount_doubt(timing->rated_cost);
	if (cycles->kind && sums->analysis->clock_ghz)
		*ns = figure_of_ratio(cycles->value / sums->ghz,
				      CLOCK_DOUBT + figure_doubt(*cycles));
	else if (!timing->lacks_ns)
		*ns = figure_of_ratio(time, doubt);
	if (!cycles->kind && !timing->lacks_cycles)
		*cycles = figure_of_ratio(time * sums->ghz,
					  doubt + (sums->analysis->clock_ghz ? CLOCK_DOUBT : 0));
}
