#include "analysis/model/model.h"

/* Longer blocks are of no real program, and would make the work quadratic. */
#define MOST_NODES_IN_BLOCK 2048

static void add_runs(struct model *model)
{
	const struct points *points = &model->graph.points;

	model->runs = g_array_sized_new(false, false, sizeof(struct run), points->nr_links);
	for (uint32_t i = 0; i < points->nr_links; i++) {
		const struct link *link = &points->links[i];
		struct run run = { model->evidence->runs->pdata[i], NO_INDEX, NO_INDEX, NO_INDEX,
				   .inferred = 0 };

		if (link->end != NO_INDEX) {
			run.last = points->at[link->end].node;
			run.target = points->at[link->to].node;
		}
		if (link->start != NO_INDEX &&
		    run.last - points->at[link->start].node < MOST_NODES_IN_BLOCK)
			run.first = points->at[link->start].node;
		g_array_append_val(model->runs, run);
	}
}

static void find_traffic(struct model *model)
{
	model_for_each_run(run, model) {
		if (run->first == NO_INDEX)
			continue;
		for (uint32_t node = run->first; node <= run->last; node++) {
			const struct node *at = &model->graph.nodes[node];

			amount_add(&model->traffic[node].flow, run->flow);
			run->lacks_entries |=
				node < run->last && (!at->falls || at->flow == FLOW_CALL);
		}
		if (run->lacks_entries)
			continue;
		for (uint32_t node = run->first; node < run->last; node++)
			amount_add(&model->traffic[node].onward, run->flow);
		amount_add(&model->traffic[run->last].taken, run->flow);
	}
}

struct place model_place(const struct model *model, uint32_t node)
{
	const struct node *at = &model->graph.nodes[node];

	return (struct place){ model->evidence->profile->binaries->pdata[at->binary], at->function,
			       at->address };
}

static void select_nodes(struct model *model, const struct filter *filter)
{
	const struct evidence *evidence = model->evidence;
	const struct node *nodes = model->graph.nodes;

	if (!filter_passes_context(filter, profile_context(evidence->profile, evidence->context)))
		return;
	for (uint32_t node = 0; node < model->graph.nr_nodes; node++) {
		struct place place = model_place(model, node);

		model->traffic[node].is_selected =
			node && nodes[node - 1].region == nodes[node].region
				? model->traffic[node - 1].is_selected
				: filter_passes_place(filter, &place);
	}
}

void model_init(struct model *model, const struct evidence *evidence, const struct filter *filter,
		double clock_ghz, GHashTable *cache)
{
	enum trigger clock = (evidence->timer ? evidence->timer : evidence)->stream->trigger;

	*model = (struct model){
		.evidence = evidence,
		.ties = g_array_new(false, false, sizeof(struct tie)),
		.usual_scale = 1,
		.ghz = clock_ghz ? clock_ghz : NOMINAL_GHZ,
		.knows_ns = clock_ghz || clock == TRIGGER_CLOCK,
		.knows_cycles = clock_ghz || clock != TRIGGER_CLOCK,
	};
	graph_init(&model->graph, evidence, cache);
	model->traffic = g_new0(struct traffic, model->graph.nr_nodes);
	model->loops = g_new0(struct loop, model->graph.nesting.nr_loops);
	model->scales = g_new0(struct amount, model_nr_groups(model));
	select_nodes(model, filter);
	add_runs(model);
	model_weigh(model);
	find_traffic(model);
	model_find_costs(model);
	model_add_callees(model);
	model_count_trips(model);
	model_read_counters(model);
	model_find_scales(model);
	model_find_trip_shares(model);
}

void model_deinit(struct model *model)
{
	for (uint32_t i = 0; i < model->graph.nesting.nr_loops; i++)
		g_free(model->loops[i].lengths);
	graph_deinit(&model->graph);
	g_array_unref(model->runs);
	g_array_unref(model->ties);
	g_free(model->traffic);
	g_free(model->loops);
	g_free(model->scales);
}

double model_block_size(const struct model *model, const struct run *run)
{
	double size = 0;

	for (uint32_t node = run->first; node <= run->last; node++)
		size += node_size(&model->graph.nodes[node]);
	return size;
}
