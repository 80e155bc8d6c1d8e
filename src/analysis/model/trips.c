/* Counts each loop's iterations and its visits, whose ratio is its trips. */
#include <math.h>

#include "analysis/model/model.h"

/* A header this short does nothing but test. */
#define LONGEST_TEST 6
#define SELDOM_REPEATS 0.6 /* of its passes leave the loop */
/* A window weighs by where it crosses a loop's border, which multiplies the variance by this. */
#define BALANCE_NOISE (4.0 / 3)
/* Instructions that a CPU has in flight, and the most that this was seen to skew a loop's exits. */
#define IN_FLIGHT 300
#define MOST_SKEW 0.5
#define FEW_EXITS 30
#define LONG_VISIT 100 /* windows */

struct border {
	struct amount entries, exits;
	double seen_exits;   /* the sightings of blocks that leave it */
	double side_entries; /* those that miss the header */
	double work;	     /* instructions times their flow */
	double taken;	     /* the flow of its branches */
	double unnoticed;    /* flow that could leave unseen */
	double size;	     /* of the loop's body */
	uint32_t nr_unseen_exits;
	bool tests_last; /* a branch that goes round again can also leave */
};

static void cross(const struct nesting *nesting, struct border *borders, struct edge edge,
		  struct amount flow)
{
	uint32_t from = nesting->loop_of[edge.from];
	uint32_t to = edge.to == NO_INDEX ? 0 : nesting->loop_of[edge.to];

	while (from != to) {
		if (from > to) {
			amount_add(&borders[from].exits, flow);
			from = nesting->loops[from].parent;
		} else {
			amount_add(&borders[to].entries, flow);
			if (nesting->loops[to].header != edge.to)
				borders[to].side_entries += flow.value;
			to = nesting->loops[to].parent;
		}
	}
}

/* Calls leave no loop and returns enter none, but a call enters a loop that begins its function. */
static void cross_by_branch(const struct model *model, struct border *borders,
			    const struct run *run)
{
	const struct nesting *nesting = &model->graph.nesting;
	const struct node *from = &model->graph.nodes[run->last];
	bool is_local = run->target != NO_INDEX &&
			nesting->tree_of[run->last] == nesting->tree_of[run->target];

	if (from->flow == FLOW_RETURN || (from->flow == FLOW_NEXT && !is_local))
		return;
	if (from->flow != FLOW_CALL) {
		cross(nesting, borders, (struct edge){ run->last, run->target }, run->flow);
		return;
	}
	for (uint32_t loop = run->target == NO_INDEX ? 0 : nesting->loop_of[run->target]; loop;
	     loop = nesting->loops[loop].parent)
		amount_add(&borders[loop].entries, run->flow);
}

static void count_seen_exits(const struct nesting *nesting, struct border *borders,
			     const struct run *run)
{
	for (uint32_t node = run->first; run->row && node <= run->last; node++) {
		uint32_t next = node < run->last ? node + 1 : run->target;

		for (uint32_t loop = nesting->loop_of[node];
		     loop && !nesting_holds(nesting, loop, next) &&
		     (node < run->last || nesting->tree_of[node] == nesting->tree_of[next]);
		     loop = nesting->loops[loop].parent)
			borders[loop].seen_exits += (double)run->row->count;
	}
}

static void survey(struct model *model, struct border *borders)
{
	const struct graph *graph = &model->graph;
	const struct nesting *nesting = &graph->nesting;

	for (uint32_t at = 0; at < graph->nr_nodes; at++) {
		const struct node *node = &graph->nodes[at];

		if (at + 1 < graph->nr_nodes)
			cross(nesting, borders, (struct edge){ at, at + 1 },
			      model->traffic[at].onward);
		for (uint32_t i = nesting->loop_of[at]; i; i = nesting->loops[i].parent) {
			struct loop *loop = &model->loops[i];

			borders[i].size += node_size(node);
			borders[i].taken += model->traffic[at].taken.value;
			borders[i].work += node_size(node) * model->traffic[at].flow.value;
			if (graph_can_leave(graph, i, at))
				borders[i].unnoticed += model->traffic[at].unnoticed *
							model->traffic[at].flow.value;
			if (node->region != graph->nodes[nesting->loops[i].header].region)
				continue;
			loop->first = loop->last ? loop->first : node->address;
			loop->last = node->last;
		}
	}
	model_for_each_run(run, model)
		if (run->first != NO_INDEX && !run->lacks_entries) {
			cross_by_branch(model, borders, run);
			count_seen_exits(nesting, borders, run);
		}
}

static void survey_edge(struct model *model, struct border *borders, struct edge edge)
{
	const struct nesting *nesting = &model->graph.nesting;
	uint32_t loop = nesting->loop_of[edge.from];

	if (loop && nesting->loops[loop].header == edge.to)
		borders[loop].tests_last |= graph_can_leave(&model->graph, loop, edge.from);
	for (; loop && !nesting_holds(nesting, loop, edge.to); loop = nesting->loops[loop].parent) {
		if (model->traffic[edge.from].flow.value > 0)
			model->loops[loop].nr_exits++;
		else
			borders[loop].nr_unseen_exits++;
	}
}

/* The flow that leaves the loop by the branch that ends this node. */
static double leaving_flow(const struct model *model, uint32_t loop, uint32_t at,
			   const struct border *border)
{
	const struct graph *graph = &model->graph;
	const struct traffic *traffic = &model->traffic[at];

	if (graph->nodes[at].falls && !nesting_holds(&graph->nesting, loop, at + 1))
		return traffic->onward.value;
	if (graph->nodes[at].target != NO_INDEX)
		return graph_can_leave(graph, loop, at) ? traffic->taken.value : 0;
	/* Without the code, the branch's targets are known only from its runs. */
	return traffic->taken.value <= border->exits.value * (1 + 1e-9) ? traffic->taken.value : 0;
}

/*
 * Finds whether the header does nothing but test, and returns the flow that leaves from it if so.
 * A header that does most of the work and usually leaves is the body of a loop that seldom repeats.
 */
static double idle_passes(struct model *model, uint32_t loop, const struct border *border)
{
	const struct graph *graph = &model->graph;
	uint32_t header = graph->nesting.loops[loop].header, at = header;
	double size = node_size(&graph->nodes[at]);

	while (graph->nodes[at].flow == FLOW_CALL && graph->nodes[at].falls)
		size += node_size(&graph->nodes[++at]);
	if (border->tests_last || graph->nodes[at].flow != FLOW_CONDITIONAL ||
	    (size > LONGEST_TEST && size > border->size / 2))
		return 0;

	double passes = traffic_passes(&model->traffic[at]).value;
	double leaving = leaving_flow(model, loop, at, border);

	if (leaving > SELDOM_REPEATS * passes && (at != header || size * passes > border->work / 2))
		return 0;
	model->loops[loop].tests_first = graph_can_leave(graph, loop, at);
	return leaving;
}

/*
 * Out-of-order execution piles a timer's samples up near one end of a visit, and no weight can tell
 * one iteration from another. That matters unless a visit is very long, or fits in a window.
 */
static double skew_doubt(const struct model *model, const struct border *border, double visits)
{
	if (!triggered_by_time(model->evidence->stream) || !(visits > 0 && border->work > 0))
		return 0;

	double from_within = MIN(border->taken / visits / model->window_length, 1);

	return pow(from_within * log1p(MIN(IN_FLIGHT * visits / border->work, MOST_SKEW)) / Z95, 2);
}

/*
 * Windows that begin inside the loop see it from the same weights as its iterations: its exits if
 * they look ahead, its entries if they look behind. The other end is seen from outside, and adds
 * nothing if the weights were found by making the two agree.
 */
static struct amount visits_of(const struct model *model, const struct border *border,
			       double sighting)
{
	bool ahead = model->evidence->stream->ahead;
	struct amount near = ahead ? border->exits : border->entries;
	struct amount far = ahead ? border->entries : border->exits;

	near.variance *= model->is_balanced ? BALANCE_NOISE : 1;
	/* The sightings that there were may all happen to be light ones. */
	near.variance +=
		sighting * sighting + pow(near.value, 2) * skew_doubt(model, border, near.value);
	/* Walks may guess at many ways out, which makes none of them any surer. */
	if (ahead && model->evidence->stops->len)
		near.variance =
			MAX(near.variance, near.value * near.value / (border->seen_exits + 1));
	/* Code that runs so seldom is cold, and its windows weigh too much: that leaves a bound. */
	if (model->is_balanced && border->seen_exits < FEW_EXITS &&
	    border->taken > LONG_VISIT * model->window_length * near.value)
		near.variance = MAX(near.variance, near.value * near.value);
	if (model->is_balanced || !(far.value > 0))
		return near;
	if (!(near.value > 0))
		return far;
	far.variance += COUNTED_WEIGHT_DOUBT * far.value * far.value;
	return amount_join(near, far);
}

void model_count_trips(struct model *model)
{
	const struct nesting *nesting = &model->graph.nesting;
	g_autofree struct border *borders = g_new0(struct border, nesting->nr_loops);
	g_autofree double *sightings = g_new0(double, model->graph.nr_nodes);

	survey(model, borders);
	for (uint32_t i = 0; i < model->graph.nr_edges; i++)
		survey_edge(model, borders, model->graph.edges[i]);
	model_for_each_run(run, model)
		for (uint32_t node = run->first; run->row && node <= run->last && node != NO_INDEX;
		     node++)
			sightings[node] += (double)run->row->count;
	for (uint32_t i = 1; i < nesting->nr_loops; i++) {
		struct loop *loop = &model->loops[i];
		uint32_t header = nesting->loops[i].header;
		struct amount passes = traffic_passes(&model->traffic[header]);
		double sighting = passes.value / MAX(sightings[header], 1);
		double iterations =
			passes.value - idle_passes(model, i, &borders[i]) + borders[i].side_entries;

		loop->iterations = amount_in_doubt(MAX(iterations, 0),
						   passes.value > 0 ? amount_doubt(passes) : 1);
		if (!loop->nr_exits)
			loop->nr_exits = borders[i].nr_unseen_exits;
		loop->visits = visits_of(model, &borders[i], sighting);
		loop->visits.variance += pow(borders[i].unnoticed, 2);
		loop->sighting = MAX(sighting, borders[i].unnoticed);
	}
}
