/*
 * A look-ahead window ends early at an instruction that it cannot follow, and the code behind that
 * would seem cold. So each such window is walked on to its full length, every branch going the way
 * that other windows saw it go.
 */
#include <math.h>

#include "analysis/model/returns.h"

#define MOST_STEPS 2e6 /* for all walks together, unless each stop needs its one */
#define WALKS_PER_WINDOW 4
#define MOST_NODES_IN_STEP 256
#define DEEPEST_CALL 16
#define CONVINCING 10 /* sightings of a branch are worth as much as a guess */
#define GOLDEN_RATIO 0.6180339887498949

/* How a node's last instruction was seen to go. The first two are flows. */
struct fork {
	double onward, taken;
	double sightings, stops;
	double samples;
	double dice, guess_dice,
		trust_dice; /* even sequences, which are less noisy than random ones */
};

struct walker {
	struct windows *windows;
	const struct node *nodes;
	struct fork *forks;
	double usual_unit;
	struct buckets endings; /* the evidence's runs, by their last node */
	struct table sightings; /* origin, run -> index + 1 */
	struct returns returns;
	uint32_t origin; /* of the walk in hand */
	uint32_t stack[DEEPEST_CALL], depth;
};

/*
 * A window's weight depends on where its first run ends, so it cannot be a witness to that. Such
 * runs get the usual weight.
 */
static double seen_flow(const struct walker *walker, const struct run *run)
{
	return run->first == NO_INDEX ? (double)run->row->weight * walker->usual_unit
				      : run->flow.value - run->inferred;
}

static double usual_unit(const struct windows *windows)
{
	double flow = 0, weight = 0;

	for (uint32_t i = 0; i < windows->nr_origins; i++) {
		const struct origin *origin = &windows->origins[i];

		flow += origin->anchor == NO_INDEX ? 0 : origin->weight * origin->unit;
		weight += origin->anchor == NO_INDEX ? 0 : origin->weight;
	}
	return flow / weight;
}

static void pass_over(struct walker *walker, uint32_t first, uint32_t end, double flow,
		      double count)
{
	if (end == NO_INDEX || first >= end || end - first > MOST_NODES_IN_STEP)
		return;
	for (uint32_t node = first; node < end; node++) {
		walker->forks[node].onward += flow;
		walker->forks[node].sightings += count;
	}
}

/* The parts of runs at both ends of a window count too: near a stop they are all there is. */
static void observe(struct walker *walker)
{
	const struct windows *windows = walker->windows;
	const struct model *model = windows->model;

	model_for_each_run(run, model) {
		if (!run->row || run->last == NO_INDEX)
			continue;
		pass_over(walker, run->first, run->last, seen_flow(walker, run),
			  (double)run->row->count);
		walker->forks[run->last].taken += seen_flow(walker, run);
		walker->forks[run->last].sightings += (double)run->row->count;
	}
	for (uint32_t i = 0; i < windows->nr_origins; i++) {
		const struct origin *origin = &windows->origins[i];

		pass_over(walker, origin->node, origin->anchor, origin->weight * walker->usual_unit,
			  origin->count);
		if (origin->node != NO_INDEX)
			walker->forks[origin->node].samples += origin->count;
	}
	for (uint32_t i = 0; i < model->evidence->stops->len; i++) {
		const struct stop_row *stop = model->evidence->stops->pdata[i];
		const struct origin *origin = &windows->origins[windows_origin_of(windows, stop)];
		uint32_t end = graph_node(&model->graph, stop->stop);

		if (origin->anchor != NO_INDEX)
			pass_over(walker, graph_node(&model->graph, stop->start), end,
				  (double)stop->weight * origin->unit, (double)stop->count);
		else
			pass_over(walker, origin->node, end,
				  (double)stop->weight * walker->usual_unit, (double)stop->count);
		if (end != NO_INDEX)
			walker->forks[end].stops += (double)stop->count;
	}
}

static double roll(double *dice)
{
	*dice += GOLDEN_RATIO;
	*dice -= *dice >= 1;
	return *dice;
}

/* A branch that nearly always ends windows is seen only in special cases. True that often. */
static bool is_unconvincing(struct fork *fork, const struct node *node)
{
	if (!fork->stops || node->flow != FLOW_CONDITIONAL)
		return false;
	return roll(&fork->trust_dice) * (fork->sightings + MIN(sqrt(fork->stops), CONVINCING)) >
	       fork->sightings;
}

/* Signs that a node runs, for each of its instructions. */
static double liveliness(const struct walker *walker, uint32_t node)
{
	const struct fork *fork = &walker->forks[node];

	return (fork->samples + (fork->sightings + fork->stops > 0) + 0.01) /
	       node_size(&walker->nodes[node]);
}

/* For a branch that no window saw: whether it is taken. */
static bool guess_taken(struct walker *walker, uint32_t at)
{
	const struct node *node = &walker->nodes[at];

	if (node->flow != FLOW_CONDITIONAL || !node->falls)
		return node->flow != FLOW_NEXT && node->flow != FLOW_STOP;
	if (node->target == NO_INDEX)
		return false;

	const uint32_t *loop_of = walker->windows->model->graph.nesting.loop_of;
	double onward = liveliness(walker, at + 1), either = liveliness(walker, node->target);

	/* Where the branch only skips some code, its target runs whichever way it goes. */
	if (node->target <= at || !walker->nodes[node->target - 1].falls ||
	    loop_of[node->target - 1] != loop_of[node->target] ||
	    loop_of[at] != loop_of[node->target])
		either += onward;
	return roll(&walker->forks[at].guess_dice) * either > onward;
}

/* Whether the node's last instruction branches this time, and where to if that is known. */
static bool choose(struct walker *walker, uint32_t at, uint32_t *target)
{
	struct fork *fork = &walker->forks[at];

	if (walker->nodes[at].flow == FLOW_RETURN) {
		*target = walker->depth ? walker->stack[--walker->depth]
					: returns_choose(&walker->returns, walker->origin, at,
							 roll(&fork->guess_dice));
		if (*target != NO_INDEX)
			return true;
	}
	*target = walker->nodes[at].target;
	if (!(fork->onward + fork->taken > 0) || is_unconvincing(fork, &walker->nodes[at]))
		return guess_taken(walker, at);

	double left = roll(&fork->dice) * (fork->onward + fork->taken);

	if (left >= fork->taken)
		return false;
	buckets_for_each(i, &walker->endings, at) {
		*target = windows_run(walker->windows, *i)->target;
		left -= seen_flow(walker, windows_run(walker->windows, *i));
		if (left < 0)
			break;
	}
	return true;
}

static uint32_t run_between(struct windows *windows, uint32_t first, uint32_t last, uint32_t target)
{
	uint64_t *index = (uint64_t *)TABLE_GET(&windows->inferred_runs, first, last, target) + 3;
	struct run run = { NULL, first, last, target, .inferred = 0 };

	if (!*index)
		*index = g_array_append_val(windows->model->runs, run)->len;
	return *index - 1;
}

static void add_sighting(struct walker *walker, uint32_t origin, uint32_t run, double weight)
{
	uint64_t *index =
		(uint64_t *)TABLE_GET(&walker->sightings, (uint64_t)origin << 32 | run) + 1;
	GArray *sightings = walker->windows->sightings;
	struct sighting sighting = { origin, run, 0, 0 };

	if (!*index)
		*index = g_array_append_val(sightings, sighting)->len;
	g_array_index(sightings, struct sighting, *index - 1).weight += weight;
}

/* Follows a run on from a node to its end. Returns its last node, or NO_INDEX. */
static uint32_t step(struct walker *walker, uint32_t at, uint32_t *target)
{
	for (uint32_t end = at + MOST_NODES_IN_STEP; at != NO_INDEX && at < end; at++) {
		if (choose(walker, at, target))
			return at;
		if (!walker->nodes[at].falls)
			break;
	}
	return NO_INDEX;
}

static void walk(struct walker *walker, uint32_t origin, uint32_t first, uint32_t at,
		 double entries, double weight)
{
	uint32_t last, target;

	walker->origin = origin;
	walker->depth = 0;
	while (entries > 0 && (last = step(walker, at, &target)) != NO_INDEX) {
		bool returns = walker->nodes[last].flow == FLOW_CALL && walker->nodes[last].falls;

		if (last - first > MOST_NODES_IN_STEP)
			first = NO_INDEX;
		add_sighting(walker, origin, run_between(walker->windows, first, last, target),
			     weight * MIN(entries, 1));
		entries--;
		if (returns && target == NO_INDEX)
			target = last + 1;
		else if (returns && walker->depth < DEEPEST_CALL)
			walker->stack[walker->depth++] = last + 1;
		first = at = target;
	}
	if (entries > 0)
		add_sighting(walker, origin, NO_INDEX, weight * entries);
}

static void walk_on(struct walker *walker)
{
	struct windows *windows = walker->windows;
	const struct graph *graph = &windows->model->graph;
	const GPtrArray *stops = windows->model->evidence->stops;
	double stopped = 0, rate;

	for (uint32_t node = 0; node < graph->nr_nodes; node++)
		stopped += walker->forks[node].stops;
	rate = MIN(MOST_STEPS / (stopped * windows->length + 1), WALKS_PER_WINDOW);
	for (uint32_t i = 0; i < stops->len; i++) {
		const struct stop_row *stop = stops->pdata[i];
		const struct origin *origin = &windows->origins[windows_origin_of(windows, stop)];
		uint32_t first = graph_node(graph, stop->start), at = graph_node(graph, stop->stop);
		double count = (double)stop->count, walks = ceil(MIN(count * rate, MOST_STEPS));

		for (int n = 0; origin->anchor != NO_INDEX && n < walks; n++)
			walk(walker, origin - windows->origins, first, at,
			     windows->length - (double)stop->lag / count,
			     (double)stop->weight / walks);
	}
}

void windows_complete(struct windows *windows)
{
	struct model *model = windows->model;
	struct walker walker = {
		.windows = windows,
		.nodes = model->graph.nodes,
		.forks = g_new0(struct fork, model->graph.nr_nodes),
		.usual_unit = usual_unit(windows),
		.endings = BUCKETS_BY((struct run *)model->runs->data, last,
				      model->evidence->runs->len, model->graph.nr_nodes),
	};

	table_init(&walker.sightings, 1, 2, TABLE_NO_CAP);
	returns_init(&walker.returns, windows);
	observe(&walker);
	walk_on(&walker);
	for (uint32_t node = 0; node < model->graph.nr_nodes; node++) {
		const struct fork *fork = &walker.forks[node];

		/* Code that only walks reach was not seen either. */
		model->traffic[node].unnoticed = (fork->stops + !fork->sightings) /
						 (fork->stops + MAX(fork->sightings, 1)) /
						 (fork->sightings + 1);
	}
	table_deinit(&walker.sightings);
	returns_deinit(&walker.returns);
	buckets_free(&walker.endings);
	g_free(walker.forks);
}
