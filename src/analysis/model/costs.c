/* Where the time went: by the sampled addresses if time triggered them, or else by cycles. */
#include "analysis/model/model.h"

/* What a block costs by itself, without regard to samples. */
static struct amount own_cost(const struct model *model, const struct run *run)
{
	if (model->cost_kind == COST_EXECUTIONS)
		return run->flow;
	return amount_times(run->flow, run_cycles(run) / model->ghz);
}

static void spread_blocks(struct model *model)
{
	model_for_each_run(run, model) {
		if (run->first == NO_INDEX)
			continue;

		double size = model_block_size(model, run);
		struct amount cost = own_cost(model, run);

		for (uint32_t node = run->first; node <= run->last; node++) {
			struct traffic *traffic = &model->traffic[node];
			double part = node_size(&model->graph.nodes[node]) / size;

			traffic->cycles += part * run->flow.value * run_cycles(run);
			/* The parts of one block err together, so their variances add up to its. */
			if (model->cost_kind != COST_SAMPLED_NS)
				amount_add(&traffic->cost, (struct amount){ part * cost.value,
									    part * cost.variance });
		}
	}
}

static void add_samples(struct model *model, const struct evidence *evidence, bool are_cost)
{
	double unit = evidence->stream->trigger == TRIGGER_CYCLES ? 1 / model->ghz : 1;

	for (uint32_t i = 0; i < evidence->samples->len; i++) {
		const struct sample_row *sample = evidence->samples->pdata[i];
		uint32_t node = graph_node(&model->graph, sample->ip ? sample->ip : sample->anchor);

		if (node == NO_INDEX || !sample->count)
			continue;
		model->traffic[node].samples += (double)sample->count;
		if (are_cost)
			amount_add(&model->traffic[node].cost,
				   amount_in_doubt(unit * (double)sample->weight,
						   1 / (double)sample->count));
	}
}

void model_find_costs(struct model *model)
{
	const struct evidence *clock =
		model->evidence->timer ? model->evidence->timer : model->evidence;
	bool has_blocks = false;

	model_for_each_run(run, model)
		has_blocks |= run->first != NO_INDEX;
	if (triggered_by_time(clock->stream))
		model->cost_kind = COST_SAMPLED_NS;
	else
		model->cost_kind = model->evidence->has_cycles ? COST_MEASURED_NS : COST_EXECUTIONS;
	spread_blocks(model);
	add_samples(model, clock, model->cost_kind == COST_SAMPLED_NS || !has_blocks);
}

struct amount model_block_cost(const struct model *model, const struct run *run)
{
	struct amount cost = { 0 };

	if (model->cost_kind != COST_SAMPLED_NS ||
	    (run_cycles(run) && triggered_by_time(model->evidence->stream)))
		return own_cost(model, run);
	for (uint32_t node = run->first; node <= run->last && run->flow.value > 0; node++) {
		const struct traffic *traffic = &model->traffic[node];
		double part = run->flow.value / traffic->flow.value;

		amount_add(&cost, amount_times(traffic->cost, part));
	}
	return cost;
}
