/* The blocks and branches views. */
#include <string.h>

#include "analysis/model/sums.h"

/* A sample lands a few instructions late, which matters to a block but hardly to a loop. */
#define SKID_INSTRUCTIONS 2.0
/* Past this share of its passes, a branch was guessed at rather than seen. */
#define MOSTLY_UNNOTICED 0.2

struct block_sum {
	uint64_t slice, binary, start, end;

	const struct function *function;
	uint64_t count, timed, cycles, min_cycles, max_cycles, histogram[RUN_BUCKETS];
	uint32_t instructions;
	struct amount cost;
	double flow;
	struct timing timing;
};

struct branch_sum {
	uint64_t slice, binary, from, to_binary, to;

	const struct function *function, *to_function;
	uint64_t instruction; /* its address, which `from` is unless the code is not what ran */
	uint64_t count, mispredicted, predicted;
	struct amount flow, taken;
};

struct passes_sum {
	uint64_t slice, binary, instruction;

	struct amount flow;
	double unnoticed;
};

/* The addresses of a run's start, end and target. */
struct span {
	uint64_t start, end, to;
};

static struct span span_of(const struct model *model, const struct run *run)
{
	const struct points *points = &model->graph.points;
	const struct node *nodes = model->graph.nodes;

	if (!run->row)
		return (struct span){ run->first == NO_INDEX ? 0 : nodes[run->first].address,
				      nodes[run->last].last,
				      run->target == NO_INDEX ? 0 : nodes[run->target].address };

	const struct link *link = &points->links[run - (const struct run *)model->runs->data];

	return (struct span){ run->first == NO_INDEX ? 0 : points->at[link->start].address,
			      points->at[link->end].address, points->at[link->to].address };
}

static void add_raw(struct block_sum *sum, const struct run_row *row)
{
	sum->count += row->count;
	if (!row->cycles)
		return;
	sum->timed += row->count;
	sum->cycles += row->cycles;
	sum->min_cycles = sum->min_cycles ? MIN(sum->min_cycles, row->min_cycles) : row->min_cycles;
	sum->max_cycles = MAX(sum->max_cycles, row->max_cycles);
	for (int i = 0; i < RUN_BUCKETS; i++)
		sum->histogram[i] += row->histogram[i];
}

static void add_block(struct sums *sums, const struct model *model, const struct run *run,
		      struct amount cost, struct amount scale)
{
	const struct node *first = &model->graph.nodes[run->first];
	bool is_selected = model->traffic[run->first].is_selected;
	struct span span = span_of(model, run);
	struct block_sum *sum;

	total_add(&sums->block_cost, amount_times(cost, sums->cost_weight), is_selected);
	if (!is_selected)
		return;
	sum = SUMS_GET(&sums->rows[VIEW_BLOCKS], struct block_sum, sums->slice, first->binary,
		       span.start, span.end);
	sum->function = first->function;
	if (first->instructions && first->region == model->graph.nodes[run->last].region)
		sum->instructions = (uint32_t)model_block_size(model, run);
	if (run->row)
		add_raw(sum, run->row);
	amount_add(&sum->cost, amount_times(cost, sums->cost_weight));
	sum->flow += sums->weight * run->flow.value * model_scale(model, run->last);
	timing_add(&sum->timing, sums, model, run->flow, cost, scale);
}

/* Code that was sampled, but that no block passes, still took its time. */
static void add_unseen_block(struct sums *sums, const struct model *model, uint32_t node)
{
	const struct traffic *traffic = &model->traffic[node];
	struct run run = { NULL, node, node, NO_INDEX, .inferred = 0 };

	if (!model->evidence->stream->ahead || model->cost_kind != COST_SAMPLED_NS ||
	    !model->graph.nodes[node].instructions) {
		total_add(&sums->block_cost, amount_times(traffic->cost, sums->cost_weight), false);
		return;
	}
	run.flow.value = traffic->cost.value * model->ghz / model_block_size(model, &run);
	add_block(sums, model, &run, traffic->cost, (struct amount){ 0 });
}

void sums_add_blocks(struct sums *sums, const struct model *model)
{
	model_for_each_run(run, model)
		if (run->first != NO_INDEX && (run->row || run->flow.value > 0))
			add_block(sums, model, run, model_block_cost(model, run),
				  model->scales[model_group(model, run->last)]);
	for (uint32_t node = 0; node < model->graph.nr_nodes; node++)
		if (model->traffic[node].cost.value > 0 && !model->traffic[node].flow.value)
			add_unseen_block(sums, model, node);
}

static struct figure per_cycle(uint32_t instructions, struct figure cycles)
{
	if (!instructions || !cycles.kind)
		return (struct figure){ 0 };
	return (struct figure){ cycles.kind, instructions / cycles.value,
				instructions / cycles.high, instructions / cycles.low };
}

static struct place place_of(const struct sums *sums, uint64_t binary,
			     const struct function *function, uint64_t address)
{
	return (struct place){ sums->analysis->profile->binaries->pdata[binary], function,
			       address };
}

GArray *sums_block_rows(const struct sums *sums)
{
	const struct table *table = &sums->rows[VIEW_BLOCKS];
	GArray *rows = g_array_sized_new(false, false, sizeof(struct block_row), table->nr);

	table_for_each(struct block_sum, sum, table) {
		double skid = SKID_INSTRUCTIONS / (SKID_INSTRUCTIONS + 4 + sum->instructions);
		struct block_row row = {
			.row = sums_row(sums, sum->slice,
					place_of(sums, sum->binary, sum->function, sum->start)),
			.end = sum->end,
			.count = sum->count,
			.cycles = sum->cycles,
			.min_cycles = sum->min_cycles,
			.max_cycles = sum->max_cycles,
			.instructions = sum->instructions,
			.executions = timing_executions(&sum->timing),
			.flow = sum->flow,
		};

		memcpy(row.histogram, sum->histogram, sizeof(row.histogram));
		if (sum->timing.has_cost)
			row.row.share = sums_share(sums, &sums->block_cost, sum->cost);
		if (sum->timed)
			row.avg_cycles = figure_exact((double)sum->cycles / (double)sum->timed);
		timing_times(&sum->timing, sums, skid * skid, &row.avg_ns, &row.avg_cycles);
		row.ipc = per_cycle(row.instructions, row.avg_cycles);
		g_array_append_val(rows, row);
	}
	return rows;
}

static void add_branch(struct sums *sums, const struct model *model, const struct run *run)
{
	const struct node *from = &model->graph.nodes[run->last];
	const struct node *to = &model->graph.nodes[run->target];
	struct amount flow = amount_times(run->flow, sums->weight * model_scale(model, run->last));
	struct amount as_branch =
		amount_times(flow, run->first == NO_INDEX ? 1 : model->block_share);
	struct span span = span_of(model, run);
	struct branch_sum *sum;

	total_add(&sums->branch_flow, as_branch, model->traffic[run->last].is_selected);
	if (!model->traffic[run->last].is_selected)
		return;
	sum = SUMS_GET(&sums->rows[VIEW_BRANCHES], struct branch_sum, sums->slice, from->binary,
		       span.end, to->binary, span.to);
	sum->function = from->function;
	sum->to_function = to->function;
	sum->instruction = from->last;
	amount_add(&sum->flow, as_branch);
	if (run->first != NO_INDEX && !run->lacks_entries)
		amount_add(&sum->taken, flow);
	if (run->row) {
		sum->count += run->row->count;
		sum->mispredicted += run->row->mispredicted;
		sum->predicted += run->row->predicted;
	}
}

void sums_add_branches(struct sums *sums, const struct model *model)
{
	model_for_each_run(run, model)
		if (run->target != NO_INDEX && (run->row || run->flow.value > 0))
			add_branch(sums, model, run);
	for (uint32_t i = 0; i < model->graph.nr_nodes; i++) {
		const struct node *node = &model->graph.nodes[i];
		const struct traffic *traffic = &model->traffic[i];

		if (!traffic->flow.value ||
		    (node->flow != FLOW_CONDITIONAL && !traffic->taken.value))
			continue;

		struct passes_sum *sum = SUMS_GET(&sums->passes, struct passes_sum, sums->slice,
						  node->binary, node->last);
		double weight = sums->weight * model_scale(model, i);

		amount_add(&sum->flow, amount_times(traffic_passes(traffic), weight));
		if (node->flow == FLOW_CONDITIONAL)
			sum->unnoticed += weight * traffic->unnoticed * traffic->flow.value;
	}
}

static struct figure taken_share(const struct sums *sums, const struct branch_sum *sum)
{
	const struct passes_sum *passes =
		sums->passes.nr
			? TABLE_FIND(&sums->passes, sum->slice, sum->binary, sum->instruction)
			: NULL;

	if (!passes || !sum->taken.value ||
	    passes->unnoticed > MOSTLY_UNNOTICED * passes->flow.value)
		return (struct figure){ 0 };

	struct amount rest = { passes->flow.value - sum->taken.value,
			       MAX(passes->flow.variance - sum->taken.variance, 0) };
	struct amount taken = sum->taken;
	struct figure share;

	if (rest.value < 1e-12 * sum->taken.value)
		rest = (struct amount){ 0 };
	/* What was inferred is no surer than the few passes that were seen. */
	taken.variance += taken.value * passes->unnoticed;
	rest.variance += rest.value * passes->unnoticed;
	share = figure_of_part(taken, rest);
	if (sum->count && !passes->unnoticed)
		share.kind = FIGURE_MEASURED;
	return share;
}

GArray *sums_branch_rows(const struct sums *sums)
{
	const struct table *table = &sums->rows[VIEW_BRANCHES];
	GArray *rows = g_array_sized_new(false, false, sizeof(struct branch_row), table->nr);

	table_for_each(struct branch_sum, sum, table) {
		struct branch_row row = {
			.row = sums_row(sums, sum->slice,
					place_of(sums, sum->binary, sum->function, sum->from)),
			.to = place_of(sums, sum->to_binary, sum->to_function, sum->to),
			.count = sum->count,
			.mispredicted = sum->mispredicted,
			.judged = sum->mispredicted + sum->predicted,
			.taken_share = taken_share(sums, sum),
			.flow = sum->flow.value,
		};

		row.row.share = sums_share(sums, &sums->branch_flow, sum->flow);
		g_array_append_val(rows, row);
	}
	return rows;
}
