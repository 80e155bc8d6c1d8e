/*
 * Gives every run its flow. A window stands for the executions of the block that was in progress at
 * its sample, shared among all the windows that began in that block.
 */
#include <math.h>
#include <string.h>

#include "analysis/model/events.h"
#include "analysis/model/windows.h"

#define USUAL_LENGTH 32
#define FEWEST_FULL_WINDOWS 0.01 /* a share; fewer say nothing of the length */
#define ROUNDS 2
/* A walk has no memory, so it leaves a counted loop too soon: the relative error of its flows. */
#define INFERRED_ERROR 0.4
#define LEAST_RELEVANCE 1e-9
/* The share of the events that must be counted for flows to be executions. */
#define COUNTED_ENOUGH 0.9

static void find_length(struct windows *windows)
{
	const struct evidence *evidence = windows->model->evidence;
	double entries = 0, full = 0, all;

	model_for_each_run(run, windows->model)
		entries += run->last == NO_INDEX ? 0 : (double)run->row->weight;
	for (uint32_t i = 0; i < windows->nr_origins; i++)
		full += windows->origins[i].anchor == NO_INDEX ? 0 : windows->origins[i].weight;
	all = full;
	for (uint32_t i = 0; i < evidence->stops->len; i++) {
		const struct stop_row *stop = evidence->stops->pdata[i];

		if (stop->lag && stop->count) {
			entries -= (double)stop->weight * (double)stop->lag / (double)stop->count;
			full -= (double)stop->weight;
		}
	}
	windows->length = full > FEWEST_FULL_WINDOWS * all ? MAX(entries / full, 1) : USUAL_LENGTH;
}

static void windows_init(struct windows *windows, struct model *model)
{
	const struct evidence *evidence = model->evidence;

	*windows = (struct windows){
		.model = model,
		.origins = g_new(struct origin, evidence->samples->len),
		.nr_origins = evidence->samples->len,
		.sightings = g_array_sized_new(false, false, sizeof(struct sighting),
					       evidence->pairs->len),
		.has_gaps =
			!evidence->pairs->len || profile_tallied(evidence->profile, TALLY_DROPPED,
								 schema_of(TABLE_PAIRS)->name),
	};
	table_init(&windows->inferred_runs, 3, 4, TABLE_NO_CAP);
	for (uint32_t i = 0; i < windows->nr_origins; i++) {
		const struct sample_row *sample = evidence->samples->pdata[i];

		windows->origins[i] = (struct origin){
			.node = graph_node(&model->graph, sample->ip),
			.anchor = sample->count && sample->weight
					  ? graph_node(&model->graph, sample->anchor)
					  : NO_INDEX,
			.count = (double)sample->count,
			.weight = (double)sample->weight,
			.unit = 1,
		};
	}
	for (uint32_t i = 0; i < evidence->pairs->len; i++) {
		const struct pair_row *pair = evidence->pairs->pdata[i];
		struct sighting sighting = { evidence->sample_positions[pair->sample - 1],
					     evidence->run_positions[pair->run - 1],
					     (double)pair->count, (double)pair->weight };

		if (pair->count && windows->origins[sighting.origin].anchor != NO_INDEX &&
		    windows_run(windows, sighting.run)->last != NO_INDEX)
			g_array_append_val(windows->sightings, sighting);
	}
	find_length(windows);
}

static void windows_deinit(struct windows *windows)
{
	g_free(windows->origins);
	g_array_unref(windows->sightings);
	table_deinit(&windows->inferred_runs);
}

/* The anchor of a window that begins within a block. */
static uint32_t anchor_of(const struct model *model, const struct run *run)
{
	if (run->first == NO_INDEX)
		return NO_INDEX;
	return model->evidence->stream->ahead ? run->last : run->first;
}

/*
 * The first and last pass through a loop share an anchor with all the others, but may take far
 * longer. A sample in code that only few of the anchor's blocks pass is therefore set aside.
 */
static void find_relevance(struct windows *windows)
{
	const struct model *model = windows->model;
	g_autofree uint32_t *anchors = g_new(uint32_t, model->runs->len);

	for (uint32_t i = 0; i < model->runs->len; i++)
		anchors[i] = anchor_of(model, windows_run(windows, i));

	AUTO_BUCKETS blocks =
		buckets_new(anchors, sizeof(*anchors), 0, model->runs->len, model->graph.nr_nodes);

	for (uint32_t i = 0; i < windows->nr_origins; i++) {
		struct origin *origin = &windows->origins[i];
		double all = 0, passing = 0;

		origin->relevance = 1;
		if (origin->anchor == NO_INDEX)
			continue;
		buckets_for_each(index, &blocks, origin->anchor) {
			const struct run *run = windows_run(windows, *index);

			all += run->flow.value;
			if (origin->node >= run->first && origin->node <= run->last)
				passing += run->flow.value;
		}
		if (passing > 0)
			origin->relevance = MAX(pow(passing / all, 3), LEAST_RELEVANCE);
	}
}

/* A window that stopped before its first entry has no anchor. Its block's other passes tell which.
 */
static void add_empty_windows(const struct windows *windows, struct prior *priors)
{
	const struct model *model = windows->model;
	g_autofree double *weights = g_new0(double, model->graph.nr_nodes + 1);
	g_autofree double *flows = g_new0(double, model->graph.nr_nodes + 1);

	for (uint32_t i = 0; i < windows->nr_origins; i++)
		if (windows->origins[i].anchor == NO_INDEX && windows->origins[i].node != NO_INDEX)
			weights[windows->origins[i].node] += windows->origins[i].weight;
	model_for_each_run(run, model)
		for (uint32_t node = run->first; run->first != NO_INDEX && node <= run->last;
		     node++)
			flows[node] += run->flow.value;
	model_for_each_run(run, model)
		for (uint32_t node = run->first; run->first != NO_INDEX && node <= run->last;
		     node++)
			if (weights[node] && run->flow.value > 0)
				priors[run->last].flow +=
					weights[node] * run->flow.value / flows[node];
}

/* An anchor's blocks ran as often as its samples' events divided by the events in one of them. */
static struct prior *find_priors(struct windows *windows)
{
	struct model *model = windows->model;
	uint32_t nr = model->graph.nr_nodes;
	g_autofree struct events *events = g_new0(struct events, nr);
	g_autofree struct amount *relevant = g_new0(struct amount, nr);
	struct prior *priors = g_new0(struct prior, nr);

	if (model->evidence->stops->len && !triggered_by_time(model->evidence->stream))
		add_empty_windows(windows, priors);
	model_for_each_run(run, model)
		if (run->first != NO_INDEX)
			events_add(&events[anchor_of(model, run)], model, run);
	for (uint32_t i = 0; i < windows->nr_origins; i++) {
		const struct origin *origin = &windows->origins[i];

		if (origin->anchor == NO_INDEX)
			continue;
		priors[origin->anchor].flow += origin->weight;
		amount_add(&relevant[origin->anchor],
			   amount_in_doubt(origin->relevance * origin->weight, 1 / origin->count));
	}
	model->is_balanced = true;
	for (uint32_t node = 0; node < nr; node++) {
		if (!(relevant[node].value > 0)) {
			priors[node].flow = 0;
			continue;
		}
		priors[node].windows = 1 / amount_doubt(relevant[node]);
		priors[node].flow /=
			events[node].flow > 0
				? events[node].events / events[node].flow
				: events_guessed(model, node_size(&model->graph.nodes[node]));
		priors[node].strength = CLAMP(events[node].sightings, 1, COUNTED_STRENGTH);
		model->is_balanced &= priors[node].strength == 1;
	}
	return priors;
}

static void count_entries(struct windows *windows)
{
	for (uint32_t i = 0; i < windows->nr_origins; i++)
		windows->origins[i].entries = 0;
	windows_for_each_sighting(sighting, windows)
		windows->origins[sighting->origin].entries += sighting->weight;
	for (uint32_t i = 0; windows->has_gaps && i < windows->nr_origins; i++)
		windows->origins[i].entries = MAX(windows->origins[i].entries,
						  windows->origins[i].weight * windows->length);
}

/* Shares each anchor's flow among the entries of its windows. */
static void find_units(struct windows *windows, const struct prior *priors)
{
	g_autofree double *entries = g_new0(double, windows->model->graph.nr_nodes);
	struct origin *end = windows->origins + windows->nr_origins;

	for (struct origin *origin = windows->origins; origin < end; origin++)
		if (origin->anchor != NO_INDEX)
			entries[origin->anchor] += origin->relevance * origin->entries;
	for (struct origin *origin = windows->origins; origin < end; origin++)
		if (origin->anchor != NO_INDEX && entries[origin->anchor] > 0)
			origin->unit = origin->relevance * priors[origin->anchor].flow /
				       entries[origin->anchor];
}

/* No window may stand for more than its whole group; the others share the excess. */
static void even_out(const struct windows *windows, struct prior *priors)
{
	const struct model *model = windows->model;
	uint32_t nr = model_nr_groups(model);
	g_autofree double *flow = g_new0(double, nr), *count = g_new0(double, nr),
			  *kept = g_new0(double, nr);

	for (uint32_t node = 0; node < model->graph.nr_nodes; node++) {
		flow[model_group(model, node)] += priors[node].flow;
		count[model_group(model, node)] += priors[node].windows;
	}
	for (uint32_t node = 0; node < model->graph.nr_nodes; node++) {
		uint32_t g = model_group(model, node);

		if (!priors[node].windows)
			continue;
		priors[node].flow = MIN(priors[node].flow, priors[node].windows * flow[g]);
		kept[g] += priors[node].flow;
	}
	for (uint32_t node = 0; node < model->graph.nr_nodes; node++) {
		uint32_t g = model_group(model, node);

		if (priors[node].windows)
			priors[node].flow +=
				MAX(flow[g] - kept[g], 0) * priors[node].windows / count[g];
	}
}

/* What the pairs tell of one run. */
struct paired {
	double count, weight;
	double repeats; /* sightings for each window that begins in the run itself */
};

static struct paired *sum_pairs(const struct windows *windows, const struct prior *priors)
{
	struct paired *paired = g_new0(struct paired, windows->model->runs->len);

	windows_for_each_sighting(sighting, windows) {
		const struct origin *origin = &windows->origins[sighting->origin];

		if (!sighting->count)
			continue;
		paired[sighting->run].count += sighting->count;
		paired[sighting->run].weight += sighting->weight;
		if (anchor_of(windows->model, windows_run(windows, sighting->run)) ==
		    origin->anchor)
			paired[sighting->run].repeats += sighting->weight * origin->unit *
							 windows->length /
							 priors[origin->anchor].flow;
	}
	return paired;
}

/*
 * Sightings whose pairs were not kept. Where none are, taken branches are the trigger and all have
 * one weight. Otherwise their windows began nearby, and are taken to have begun in the run itself.
 */
static void add_unpaired(struct windows *windows, const struct paired *paired)
{
	const struct model *model = windows->model;
	g_autofree double *group_counts = g_new0(double, model_nr_groups(model));

	model_for_each_run(run, model)
		if (run->row && run->last != NO_INDEX)
			group_counts[model_group(model, run->last)] += (double)run->row->count;
	for (uint32_t i = 0; i < model->evidence->runs->len; i++) {
		struct run *run = windows_run(windows, i);
		double count = (double)run->row->count - paired[i].count;
		double weight = (double)run->row->weight - paired[i].weight, unit;
		struct run block = *run;

		if (run->last == NO_INDEX || count <= 0 || weight <= 0)
			continue;
		block.first = MIN(run->first, run->last);
		unit = events_counted(model, &block);
		unit = 1 / (unit ? unit : events_guessed(model, model_block_size(model, &block)));
		unit = paired[i].weight > 0 ? (run->flow.value - run->inferred) / paired[i].weight
					    : unit / windows->length;

		double around = MAX(MAX(group_counts[model_group(model, block.first)],
					group_counts[model_group(model, run->last)]),
				    group_counts[model_group(model, run->target)]);
		double burst = 1 + (windows->length - 1) * (double)run->row->count / MAX(around, 1);

		run->burst = MAX(run->burst, burst);
		amount_add(&run->flow, amount_in_doubt(unit * weight, MIN(burst / count, 1)));
	}
}

/* Sightings in one window are not independent: a run that repeats is seen in bursts. */
static void find_flows(struct windows *windows, const struct prior *priors)
{
	g_autofree struct paired *paired = sum_pairs(windows, priors);

	model_for_each_run(run, windows->model) {
		run->flow = (struct amount){ 0 };
		run->inferred = 0;
		run->burst =
			MIN(1 + paired[run - windows_run(windows, 0)].repeats, windows->length);
	}
	windows_for_each_sighting(sighting, windows) {
		if (sighting->run == NO_INDEX)
			continue;

		const struct origin *origin = &windows->origins[sighting->origin];
		struct run *run = windows_run(windows, sighting->run);
		double flow = sighting->weight * origin->unit;
		double burst = MAX(run->burst, sighting->count / origin->count);

		run->flow.value += flow;
		if (sighting->count)
			run->flow.variance += flow * flow * MIN(burst / sighting->count, 1);
		else
			run->inferred += flow;
	}
	if (windows->has_gaps)
		add_unpaired(windows, paired);
}

/* What was inferred is no surer than the sightings of the branch that it ends with. */
static void doubt_inferred(struct model *model)
{
	g_autofree struct amount *seen = g_new0(struct amount, model->graph.nr_nodes);
	g_autofree double *all = g_new0(double, model->graph.nr_nodes);

	model_for_each_run(run, model) {
		if (run->last == NO_INDEX)
			continue;
		amount_add(&seen[run->last],
			   (struct amount){ run->flow.value - run->inferred, run->flow.variance });
		all[run->last] += run->flow.value;
	}
	model_for_each_run(run, model) {
		if (!(run->inferred > 0))
			continue;

		double doubt = seen[run->last].variance > 0 ? amount_doubt(seen[run->last]) : 1;

		run->flow.variance =
			MAX(run->flow.variance, doubt * all[run->last] * run->flow.value) +
			pow(INFERRED_ERROR * run->inferred, 2);
	}
}

/* The oldest entry of a window shows no block, and blocks must make up for that. */
static void scale_blocks(struct model *model)
{
	double entries = 0, blocks = 0;

	model_for_each_run(run, model) {
		entries += run->flow.value;
		blocks += run->first == NO_INDEX ? 0 : run->flow.value;
	}
	model->block_share = blocks > 0 ? blocks / entries : 1;
	model_for_each_run(run, model) {
		if (run->first == NO_INDEX)
			continue;
		run->flow = amount_times(run->flow, 1 / model->block_share);
		run->inferred /= model->block_share;
	}
}

/* Makes the flows account for all the trigger's events. */
static void normalise(const struct windows *windows)
{
	struct model *model = windows->model;
	enum trigger trigger = model->evidence->stream->trigger;
	g_autofree bool *has_flow = g_new0(bool, model->graph.nr_nodes);
	struct events sum = { 0 };
	double weight = 0, count = 0;

	model_for_each_run(run, model) {
		if (run->first == NO_INDEX || !(run->flow.value > 0))
			continue;
		events_add(&sum, model, run);
		memset(has_flow + run->first, true, run->last - run->first + 1);
	}
	for (uint32_t i = 0; i < windows->nr_origins; i++) {
		const struct origin *origin = &windows->origins[i];

		if (origin->anchor == NO_INDEX &&
		    (origin->node == NO_INDEX || !has_flow[origin->node]))
			continue;
		weight += origin->weight;
		count += origin->count;
	}
	if (!(sum.events > 0 && weight > 0))
		return;
	model_for_each_run(run, model) {
		run->flow = amount_times(run->flow, weight / sum.events);
		run->inferred *= weight / sum.events;
	}
	/* A period of 1 is an unknown one. */
	model->is_absolute = sum.counted >= COUNTED_ENOUGH * sum.events && weight > count &&
			     (trigger != TRIGGER_CLOCK || model->knows_cycles);
}

void model_weigh(struct model *model)
{
	struct windows windows;

	windows_init(&windows, model);
	model_for_each_run(run, model)
		run->flow.value = run->last == NO_INDEX ? 0 : (double)run->row->weight;
	for (uint32_t round = 0, nr_seen = windows.sightings->len; round < ROUNDS; round++) {
		g_autofree struct prior *priors = NULL;

		g_array_set_size(windows.sightings, nr_seen);
		if (nr_seen && model->evidence->stops->len)
			windows_complete(&windows);
		count_entries(&windows);
		find_relevance(&windows);
		priors = find_priors(&windows);
		find_units(&windows, priors);
		/* Earlier rounds only give the walks and the priors some flows to go by. */
		if (nr_seen && round == ROUNDS - 1) {
			windows_balance(&windows, priors);
			even_out(&windows, priors);
			find_units(&windows, priors);
		}
		find_flows(&windows, priors);
		if (!nr_seen)
			break;
	}
	model->window_length = windows.length;
	doubt_inferred(model);
	scale_blocks(model);
	normalise(&windows);
	if (!model->is_absolute && model->evidence->laps->len)
		windows_find_ties(&windows);
	windows_deinit(&windows);
}
