/* Where the time went: by the sampled addresses if time triggered them, or else by cycles. */
#include <math.h>

#include "analysis/model/model.h"

#define SHARING_ROUNDS 16
/* The relative error in a node's cycles if all its blocks are shared with another loop's code. */
#define SHARING_ERROR 0.2

/* What a block costs by itself, without regard to samples. */
static struct amount own_cost(const struct model *model, const struct run *run)
{
	if (model->cost_kind == COST_EXECUTIONS)
		return run->flow;
	return amount_times(run->flow, run_cycles(run) / model->ghz);
}

/* All the cycles of one block. */
struct load {
	uint32_t first, last;
	double cycles;
};

/* Shares every block's cost among its nodes, in proportion to their guessed costs for one pass. */
static void share_blocks(const GArray *loads, const double *guesses, double *shares)
{
	for (uint32_t i = 0; i < loads->len; i++) {
		const struct load *load = &g_array_index(loads, struct load, i);
		double all = 0;

		for (uint32_t node = load->first; node <= load->last; node++)
			all += guesses[node];
		all = load->cycles / all;
		for (uint32_t node = load->first; node <= load->last; node++)
			shares[node] += all * guesses[node];
	}
}

/*
 * A loop's first and last pass are in blocks with the code around it. Its other passes tell what it
 * costs by itself, so the guesses are corrected until they explain all blocks at once.
 */
static double *find_pass_costs(struct model *model)
{
	uint32_t nr = model->graph.nr_nodes;
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct load));
	g_autofree double *shares = g_new0(double, nr + 1), *flows = g_new(double, nr + 1);
	double *guesses = g_new(double, nr + 1);

	model_for_each_run(run, model) {
		struct load load = { run->first, run->last, run->flow.value * run_cycles(run) };

		if (run->first != NO_INDEX && load.cycles > 0)
			g_array_append_val(loads, load);
	}
	for (uint32_t node = 0; node < nr; node++) {
		guesses[node] = node_size(&model->graph.nodes[node]);
		flows[node] = model->traffic[node].flow.value;
	}
	for (int round = 0; loads->len && round < SHARING_ROUNDS; round++) {
		share_blocks(loads, guesses, shares);
		for (uint32_t node = 0; node < nr; node++) {
			if (shares[node] > 0)
				guesses[node] = shares[node] / flows[node];
			shares[node] = 0;
		}
	}
	return guesses;
}

static bool straddles(const struct model *model, const struct run *run)
{
	const uint32_t *loop_of = model->graph.nesting.loop_of;

	for (uint32_t node = run->first; node < run->last; node++)
		if (loop_of[node] != loop_of[run->last])
			return true;
	return false;
}

/* The samples in the blocks that begin at one node, and the cycles that those blocks measured. */
struct start {
	struct amount sampled;
	double cycles;
};

/* What a block passes on to its nodes, which are added up into loops and functions. */
static struct amount cost_to_spread(const struct model *model, const struct run *run,
				    const struct start *start)
{
	struct amount cost = own_cost(model, run);

	if (model->cost_kind != COST_SAMPLED_NS) {
		/* All the blocks of a window err together. */
		cost.variance *= model->window_length / MAX(run->burst, 1);
		return cost;
	}

	double part = start->cycles ? run->flow.value * run_cycles(run) / start->cycles : 0;

	return (struct amount){ part * start->sampled.value, part * start->sampled.variance };
}

static void spread_blocks(struct model *model, const struct start *starts)
{
	g_autofree double *guesses = find_pass_costs(model);
	g_autofree double *unsure = g_new0(double, model->graph.nr_nodes + 1);

	model_for_each_run(run, model) {
		if (run->first == NO_INDEX)
			continue;

		struct amount cost = cost_to_spread(model, run, &starts[run->first]);
		double all = 0, cycles = run->flow.value * run_cycles(run);
		bool is_shared = straddles(model, run);

		for (uint32_t node = run->first; node <= run->last; node++)
			all += guesses[node];
		for (uint32_t node = run->first; node <= run->last; node++) {
			struct traffic *traffic = &model->traffic[node];
			double part = guesses[node] / all;

			traffic->cycles.value += part * cycles;
			unsure[node] += is_shared * part * cycles;
			/* The parts of one block err together, so their variances add up to its. */
			amount_add(&traffic->cost,
				   (struct amount){ part * cost.value, part * cost.variance });
		}
	}
	for (uint32_t node = 0; node < model->graph.nr_nodes; node++) {
		struct traffic *traffic = &model->traffic[node];

		if (!unsure[node])
			continue;
		traffic->cycles.variance =
			pow(SHARING_ERROR * unsure[node] * unsure[node] / traffic->cycles.value, 2);
		if (model->cost_kind != COST_SAMPLED_NS ||
		    model->evidence->stream->trigger == TRIGGER_CYCLES)
			traffic->cost.variance +=
				pow(traffic->cost.value, 2) * amount_doubt(traffic->cycles);
	}
}

/*
 * A counter's interrupt comes several instructions late, and so charges a loop with the slow code
 * before it. Where blocks have cycles, such a sample therefore counts for its block as a whole.
 */
static bool counts_for_block(const struct model *model, uint32_t node, uint32_t anchor)
{
	const struct stream *stream = model->evidence->stream;

	return stream->trigger == TRIGGER_CYCLES && !stream->ahead && anchor <= node &&
	       model->graph.nodes[anchor].region == model->graph.nodes[node].region;
}

static void add_samples(struct model *model, const struct evidence *evidence, struct start *starts)
{
	double unit = evidence->stream->trigger == TRIGGER_CYCLES ? 1 / model->ghz : 1;
	bool has_blocks = false;

	model_for_each_run(run, model) {
		has_blocks |= run->first != NO_INDEX;
		if (run->first != NO_INDEX)
			starts[run->first].cycles += run->flow.value * run_cycles(run);
	}
	for (uint32_t i = 0; i < evidence->samples->len; i++) {
		const struct sample_row *sample = evidence->samples->pdata[i];
		uint32_t anchor = graph_node(&model->graph, sample->anchor);
		uint32_t node = sample->ip ? graph_node(&model->graph, sample->ip) : anchor;

		if (node == NO_INDEX || !sample->count)
			continue;
		model->traffic[node].samples += (double)sample->count;
		if (model->cost_kind != COST_SAMPLED_NS && has_blocks)
			continue;
		amount_add(
			counts_for_block(model, node, anchor) && starts[anchor].cycles
				? &starts[anchor].sampled
				: &model->traffic[node].cost,
			amount_in_doubt(unit * (double)sample->weight, 1 / (double)sample->count));
	}
}

void model_find_costs(struct model *model)
{
	const struct evidence *clock =
		model->evidence->timer ? model->evidence->timer : model->evidence;
	g_autofree struct start *starts = g_new0(struct start, model->graph.nr_nodes + 1);

	if (triggered_by_time(clock->stream))
		model->cost_kind = COST_SAMPLED_NS;
	else
		model->cost_kind = model->evidence->has_cycles ? COST_MEASURED_NS : COST_EXECUTIONS;
	add_samples(model, clock, starts);
	spread_blocks(model, starts);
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
