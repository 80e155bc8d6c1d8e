/*
 * Turns flows into executions. A loop that was timed fixes the factor for its own code, and windows
 * that run from one group into another carry it on, less surely with every step and the fewer they
 * are. Code that no chain of windows reaches stays without a factor.
 */
#include <math.h>

#include "analysis/model/windows.h"

#define STEP_DOUBT 0.002
#define MOST_DOUBT 0.5

struct tie_sum {
	uint64_t from, to;
	double windows;
};

/* The logarithm of a group's factor, as its settled neighbours and its own rate have it. */
struct belief {
	double windows, sum, squares, doubts; /* the last three are sums over those windows */
	double own, own_doubt;		      /* no doubt, no rate */
	double isolation;		      /* the doubt of its weight against all other code's */
	bool is_settled;
};

struct candidate {
	double doubt;
	uint32_t group;
};

/* Of an origin's windows, at least as many saw a group as saw any one run in it. */
void windows_find_ties(const struct windows *windows)
{
	const struct model *model = windows->model;
	struct table seen, sums;

	table_init(&seen, 2, TABLE_WORDS(struct tie_sum), TABLE_NO_CAP);
	table_init(&sums, 2, TABLE_WORDS(struct tie_sum), TABLE_NO_CAP);
	windows_for_each_sighting(sighting, windows) {
		const struct origin *origin = &windows->origins[sighting->origin];

		if (!sighting->count)
			continue;

		const struct run *run = windows_run(windows, sighting->run);
		uint32_t to = model_group(model, run->last);
		struct tie_sum *sum;

		if (to == model_group(model, origin->anchor))
			continue;
		sum = TABLE_GET(&seen, sighting->origin, to);
		sum->windows =
			MAX(sum->windows, origin->relevance * CLAMP(sighting->count / run->burst, 1,
								    origin->count));
	}
	table_for_each(struct tie_sum, sum, &seen) {
		uint32_t from = model_group(model, windows->origins[sum->from].anchor);

		((struct tie_sum *)TABLE_GET(&sums, from, sum->to))->windows += sum->windows;
	}
	table_for_each(struct tie_sum, sum, &sums) {
		struct tie tie = { sum->from, sum->to, sum->windows };

		g_array_append_val(model->ties, tie);
	}
	table_deinit(&seen);
	table_deinit(&sums);
}

/* A loop whose windows seldom leave it has its weight from those few. */
static void find_isolation(const struct model *model, struct belief *beliefs)
{
	g_autofree double *leaving = g_new0(double, model_nr_groups(model));
	g_autofree double *samples = g_new0(double, model_nr_groups(model));

	for (uint32_t i = 0; i < model->ties->len; i++) {
		const struct tie *tie = &g_array_index(model->ties, struct tie, i);

		leaving[tie->from] = MAX(leaving[tie->from], tie->windows);
	}
	for (uint32_t node = 0; node < model->graph.nr_nodes; node++)
		samples[model_group(model, node)] += model->traffic[node].samples;
	for (uint32_t group = 0; group < model_nr_groups(model); group++)
		if (samples[group] > leaving[group])
			beliefs[group].isolation =
				2 * (1 - leaving[group] / samples[group]) / (leaving[group] + 1);
}

/* Neighbours share their errors, so many of them lessen only the doubt of the step itself. */
static struct amount conclude(const struct belief *belief)
{
	if (!belief->windows)
		return (struct amount){ belief->own, belief->own_doubt };

	double mean = belief->sum / belief->windows;
	double doubt = (belief->doubts + 1) / belief->windows + belief->isolation + STEP_DOUBT +
		       MAX(belief->squares / belief->windows - mean * mean, 0);

	if (!belief->own_doubt)
		return (struct amount){ mean, doubt };

	struct amount both = amount_join(amount_in_doubt(exp(belief->own), belief->own_doubt),
					 amount_in_doubt(exp(mean), doubt));

	return (struct amount){ log(both.value), amount_doubt(both) };
}

static int compare_candidates(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct candidate *a = left, *b = right;

	if (a->doubt != b->doubt)
		return a->doubt < b->doubt ? -1 : 1;
	return (a->group > b->group) - (a->group < b->group);
}

static void propose(GSequence *queue, const struct belief *beliefs, uint32_t group)
{
	struct candidate candidate = { conclude(&beliefs[group]).variance, group };

	if (candidate.doubt > 0 && candidate.doubt <= MOST_DOUBT)
		g_sequence_insert_sorted(queue, g_memdup2(&candidate, sizeof(candidate)),
					 compare_candidates, NULL);
}

static void tell(GSequence *queue, struct belief *beliefs, uint32_t group, double windows,
		 struct amount factor)
{
	struct belief *belief = &beliefs[group];

	if (belief->is_settled)
		return;
	belief->windows += windows;
	belief->sum += windows * factor.value;
	belief->squares += windows * factor.value * factor.value;
	belief->doubts += windows * factor.variance;
	propose(queue, beliefs, group);
}

/* The surest group first, as in a search for shortest paths. */
static void spread(struct model *model, struct belief *beliefs, GSequence *queue)
{
	const struct tie *ties = (const struct tie *)model->ties->data;
	AUTO_BUCKETS out = BUCKETS_BY(ties, from, model->ties->len, model_nr_groups(model));
	AUTO_BUCKETS in = BUCKETS_BY(ties, to, model->ties->len, model_nr_groups(model));

	while (!g_sequence_is_empty(queue)) {
		GSequenceIter *first = g_sequence_get_begin_iter(queue);
		struct candidate candidate = *(struct candidate *)g_sequence_get(first);
		uint32_t group = candidate.group;
		struct amount factor = conclude(&beliefs[group]);

		g_sequence_remove(first);
		/* A neighbour that disagrees may have made it less sure than when it was proposed.
		 */
		if (beliefs[group].is_settled || factor.variance > candidate.doubt)
			continue;
		beliefs[group].is_settled = true;
		model->scales[group] = amount_in_doubt(exp(factor.value), factor.variance);
		if (beliefs[group].own_doubt)
			factor.variance += beliefs[group].isolation;
		buckets_for_each(i, &out, group)
			tell(queue, beliefs, ties[*i].to, ties[*i].windows, factor);
		buckets_for_each(i, &in, group)
			tell(queue, beliefs, ties[*i].from, ties[*i].windows, factor);
	}
}

/* For code without a factor. A loop that windows seldom leave says little of other code's. */
static void find_usual_scale(struct model *model, const struct belief *beliefs)
{
	double time = 0, sum = 0;

	for (uint32_t node = 0; node < model->graph.nr_nodes; node++) {
		uint32_t group = model_group(model, node);
		double cost = model->traffic[node].cost.value;

		time += cost;
		if (cost && model->scales[group].value)
			sum += cost * log(model->scales[group].value) *
			       MAX(1 - beliefs[group].isolation, 0);
	}
	model->usual_scale = time ? exp(sum / time) : 1;
}

void model_find_scales(struct model *model)
{
	g_autofree struct belief *beliefs = g_new0(struct belief, model_nr_groups(model));
	g_autoptr(GSequence) queue = g_sequence_new(g_free);

	for (uint32_t group = 0; model->is_absolute && group < model_nr_groups(model); group++)
		model->scales[group] = amount_in_doubt(1, COUNTED_WEIGHT_DOUBT);
	if (model->is_absolute || !model->evidence->laps->len)
		return;
	find_isolation(model, beliefs);
	for (uint32_t group = 0; group < model_nr_groups(model); group++) {
		if (!(model->scales[group].value > 0))
			continue;
		beliefs[group].own = log(model->scales[group].value);
		beliefs[group].own_doubt = MAX(amount_doubt(model->scales[group]), STEP_DOUBT);
		model->scales[group] = (struct amount){ 0 };
		propose(queue, beliefs, group);
	}
	spread(model, beliefs, queue);
	find_usual_scale(model, beliefs);
}
