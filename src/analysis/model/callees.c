/*
 * Adds to each loop what its inner loops and its callees cost. Without call stacks, a function's
 * cost is shared among its callers by their numbers of calls; that some calls may be dearer than
 * others goes into the range. Functions that call each other count as one.
 */
#include "analysis/model/model.h"

/* How much dearer one caller's calls may be than the others'. */
#define STRAIGHT_CALLEE_ODDS 1.5
#define LOOPING_CALLEE_ODDS 100

/* A function, or a set of recursive ones. */
struct routine {
	struct cost cost;
	struct amount calls; /* from other routines */
	uint32_t waiting;    /* for this many callees' costs */
	bool loops;	     /* so that its calls may differ in cost by any amount */
};

/* The calls to one routine from a loop, or from a routine: its index after those of the loops. */
struct calls {
	uint64_t caller, callee;
	struct amount flow; /* 0 for calls that are in the code but were never seen */
};

struct call {
	uint32_t site, callee; /* nodes */
	struct amount flow;
};

struct call_graph {
	struct model *model;
	uint32_t *routine_of; /* each of the graph's trees */
	struct routine *routines;
	struct table calls;
};

void cost_add(struct cost *sum, const struct cost *more)
{
	amount_add(&sum->amount, more->amount);
	sum->least += more->least;
	sum->most += more->most;
	sum->selected += more->selected;
	amount_add(&sum->cycles, more->cycles);
}

static bool is_call(const struct graph *graph, uint32_t site, uint32_t target)
{
	if (site == NO_INDEX || target == NO_INDEX ||
	    graph->nesting.tree_of[site] == graph->nesting.tree_of[target])
		return false;

	const struct node *from = &graph->nodes[site], *to = &graph->nodes[target];

	return from->flow == FLOW_CALL ||
	       (from->flow != FLOW_RETURN && from->flow != FLOW_NEXT &&
		from->region != to->region && (node_is_entry(to) || !to->function));
}

static GArray *find_calls(const struct model *model)
{
	const struct graph *graph = &model->graph;
	GArray *calls = g_array_new(false, false, sizeof(struct call));

	model_for_each_run(run, model) {
		struct call call = { run->last, run->target, run->flow };

		if (is_call(graph, call.site, call.callee) && run->flow.value > 0)
			g_array_append_val(calls, call);
	}
	return calls;
}

/* A routine goes by the number of one of its trees. */
static uint32_t *join_recursive(const struct nesting *flow, const GArray *calls)
{
	g_autofree struct edge *edges = g_new(struct edge, calls->len + 1);
	g_autofree bool *is_root = g_new0(bool, flow->nr_trees);
	uint32_t *routine_of = g_new(uint32_t, flow->nr_trees);
	struct nesting cycles;

	for (uint32_t i = 0; i < calls->len; i++) {
		const struct call *call = &g_array_index(calls, struct call, i);

		edges[i] = (struct edge){ flow->tree_of[call->site], flow->tree_of[call->callee] };
	}
	nesting_init(&cycles, flow->nr_trees, is_root, edges, calls->len);
	for (uint32_t tree = 0; tree < flow->nr_trees; tree++) {
		routine_of[tree] = tree;
		for (uint32_t loop = cycles.loop_of[tree]; loop; loop = cycles.loops[loop].parent)
			routine_of[tree] = cycles.loops[loop].header;
	}
	nesting_deinit(&cycles);
	return routine_of;
}

static struct routine *routine_at(const struct call_graph *graph, uint32_t node)
{
	return &graph->routines[graph->routine_of[graph->model->graph.nesting.tree_of[node]]];
}

static void add_own_costs(struct call_graph *graph)
{
	struct model *model = graph->model;
	const struct nesting *nesting = &model->graph.nesting;

	for (uint32_t node = 0; node < model->graph.nr_nodes; node++) {
		const struct traffic *traffic = &model->traffic[node];
		struct cost cost = { traffic->cost, traffic->cost.value, traffic->cost.value,
				     traffic->is_selected * traffic->cost.value, traffic->cycles };

		cost_add(&model->loops[nesting->loop_of[node]].own, &cost);
		cost_add(&routine_at(graph, node)->cost, &cost);
		routine_at(graph, node)->loops |= nesting->loop_of[node] && traffic->flow.value > 0;
	}
	for (uint32_t loop = nesting->nr_loops; --loop;) {
		cost_add(&model->loops[nesting->loops[loop].parent].own, &model->loops[loop].own);
		model->loops[loop].cost = model->loops[loop].own;
	}
}

static void add_to_loops(struct call_graph *graph, const struct call *call)
{
	const struct nesting *nesting = &graph->model->graph.nesting;
	uint64_t callee = routine_at(graph, call->callee) - graph->routines;

	for (uint32_t loop = nesting->loop_of[call->site]; loop; loop = nesting->loops[loop].parent)
		amount_add(&((struct calls *)TABLE_GET(&graph->calls, loop, callee))->flow,
			   call->flow);
}

static void add_call(struct call_graph *graph, const struct call *call)
{
	struct routine *caller = routine_at(graph, call->site);
	struct routine *callee = routine_at(graph, call->callee);
	struct calls *calls;

	if (caller == callee) {
		caller->loops = true;
		return;
	}
	calls = TABLE_GET(&graph->calls,
			  graph->model->graph.nesting.nr_loops + (caller - graph->routines),
			  callee - graph->routines);
	caller->waiting += !calls->flow.value;
	amount_add(&calls->flow, call->flow);
	amount_add(&callee->calls, call->flow);
	if (graph->model->graph.nodes[call->site].flow == FLOW_CALL)
		add_to_loops(graph, call);
}

/* A function that runs long is seldom seen being called, yet a loop may be what calls it. */
static void add_unseen_calls(struct call_graph *graph)
{
	const struct graph *code = &graph->model->graph;

	for (uint32_t node = 0; node < code->nr_nodes; node++) {
		struct call call = { .site = node, .callee = code->nodes[node].target };

		if (code->nodes[node].flow == FLOW_CALL && is_call(code, node, call.callee) &&
		    routine_at(graph, node) != routine_at(graph, call.callee))
			add_to_loops(graph, &call);
	}
}

static double with_odds(double share, double odds)
{
	return share * odds / (share * odds + 1 - share);
}

static void charge(struct cost *caller, const struct routine *callee, struct amount flow)
{
	struct amount others = { MAX(callee->calls.value - flow.value, 0),
				 MAX(callee->calls.variance - flow.variance, 0) };
	struct figure part = figure_of_part(flow, others);
	double share = part.value / 100, low = part.low / 100,
	       high = part.kind ? part.high / 100 : 1;
	double odds = callee->loops ? LOOPING_CALLEE_ODDS : STRAIGHT_CALLEE_ODDS;
	/* Callers that were never seen are a matter of chance, which the part's interval has. */
	bool shared = flow.value > 0 && others.value > 1e-9 * flow.value;
	struct cost cost = {
		amount_times(callee->cost.amount, share),
		callee->cost.least * (shared ? with_odds(low, 1 / odds) : low),
		callee->cost.most * (shared ? with_odds(high, odds) : high),
		callee->cost.selected * share,
		amount_times(callee->cost.cycles, share),
	};

	cost_add(caller, &cost);
}

/* Callees first. */
static void charge_all(struct call_graph *graph)
{
	const struct nesting *nesting = &graph->model->graph.nesting;
	const struct calls *all = (const struct calls *)graph->calls.rows;
	g_autofree uint32_t *callees = g_new(uint32_t, graph->calls.nr);
	g_autofree uint32_t *ready = g_new(uint32_t, nesting->nr_trees);
	uint32_t nr_ready = 0;

	for (uint32_t i = 0; i < graph->calls.nr; i++)
		callees[i] = all[i].callee;

	AUTO_BUCKETS to =
		buckets_new(callees, sizeof(*callees), 0, graph->calls.nr, nesting->nr_trees);

	for (uint32_t i = 0; i < nesting->nr_trees; i++)
		if (!graph->routines[i].waiting)
			ready[nr_ready++] = i;
	while (nr_ready) {
		uint32_t callee = ready[--nr_ready];

		buckets_for_each(i, &to, callee) {
			if (all[*i].caller < nesting->nr_loops) {
				charge(&graph->model->loops[all[*i].caller].cost,
				       &graph->routines[callee], all[*i].flow);
				continue;
			}

			struct routine *caller =
				&graph->routines[all[*i].caller - nesting->nr_loops];

			charge(&caller->cost, &graph->routines[callee], all[*i].flow);
			caller->loops |= graph->routines[callee].loops;
			if (!--caller->waiting)
				ready[nr_ready++] = caller - graph->routines;
		}
	}
}

void model_add_callees(struct model *model)
{
	g_autoptr(GArray) calls = find_calls(model);
	g_autofree uint32_t *routine_of = join_recursive(&model->graph.nesting, calls);
	g_autofree struct routine *routines = g_new0(struct routine, model->graph.nesting.nr_trees);
	struct call_graph graph = { model, routine_of, routines, .calls = { 0 } };

	table_init(&graph.calls, 2, TABLE_WORDS(struct calls), TABLE_NO_CAP);
	add_own_costs(&graph);
	for (uint32_t i = 0; i < calls->len; i++)
		add_call(&graph, &g_array_index(calls, struct call, i));
	add_unseen_calls(&graph);
	charge_all(&graph);
	table_deinit(&graph.calls);
}
