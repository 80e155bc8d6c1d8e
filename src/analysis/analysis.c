/* Models each context in turn, and adds the models up into rows. */
#include "analysis/analysis.h"

#include <string.h>

#include "analysis/cyc_hist.h"
#include "analysis/history.h"
#include "analysis/model/sums.h"
#include "profile/collector.h"

#define MODELLED_VIEWS                                                                             \
	(VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS) | VIEW_BIT(VIEW_FUNCTIONS) |                 \
	 VIEW_BIT(VIEW_BRANCHES))

static const struct {
	void (*add)(struct sums *sums, const struct model *model);
	GArray *(*rows)(const struct sums *sums);
} modelled[NR_VIEWS] = {
	[VIEW_BLOCKS] = { sums_add_blocks, sums_block_rows },
	[VIEW_LOOPS] = { sums_add_loops, sums_loop_rows },
	[VIEW_FUNCTIONS] = { sums_add_functions, sums_function_rows },
	[VIEW_BRANCHES] = { sums_add_branches, sums_branch_rows },
};

static unsigned int with_prerequisites(unsigned int views)
{
	if (views & VIEW_BIT(VIEW_HISTORY))
		views |= VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS);
	return views;
}

unsigned int analysis_collects(unsigned int views)
{
	return (with_prerequisites(views) & MODELLED_VIEWS ? COLLECT_PAIRS : 0) |
	       (views & VIEW_BIT(VIEW_HISTORY) ? COLLECT_PATHS : 0);
}

unsigned int analysis_wants(unsigned int views)
{
	return (with_prerequisites(views) & MODELLED_VIEWS ? WANT_CODE : 0) |
	       (views & ~VIEW_BIT(VIEW_FUNCTIONS) ? WANT_LINES : 0);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (!a->share.kind != !b->share.kind)
		return a->share.kind ? -1 : 1;
	if (a->share.value != b->share.value)
		return a->share.value > b->share.value ? -1 : 1;
	if (a->place.binary != b->place.binary) {
		int order = strcmp(a->place.binary->path, b->place.binary->path);

		if (order)
			return order;
	}
	return (a->place.address > b->place.address) - (a->place.address < b->place.address);
}

static void set_rows(struct analysis *analysis, enum view view, GArray *rows)
{
	g_array_sort(rows, compare_rows);
	analysis->rows[view] = rows;
}

/* The first context of those whose rows go together. The profile holds each string once. */
static uint32_t slice_of(struct table *slices, const struct evidence *evidence)
{
	const struct context *context = profile_context(evidence->profile, evidence->context);
	uint64_t *first =
		(uint64_t *)TABLE_GET(slices, (uintptr_t)context->container,
				      (uintptr_t)context->pod, (uintptr_t)context->core_type) +
		slices->key_words;

	if (!*first)
		*first = evidence->context + 1;
	return *first - 1;
}

static void add_model(struct sums *sums, const struct model *model, unsigned int views)
{
	for (uint32_t node = 0; node < model->graph.nr_nodes; node++)
		total_add(&sums->cost, amount_times(model->traffic[node].cost, sums->cost_weight),
			  model->traffic[node].is_selected);
	for (int view = 0; view < NR_VIEWS; view++)
		if (views & VIEW_BIT(view) & MODELLED_VIEWS)
			modelled[view].add(sums, model);
}

/* Samples of cache misses, say, have a voice only if there are no others. */
static bool is_fair(const struct evidence *evidence)
{
	return evidence->stream->trigger != TRIGGER_OTHER && evidence->samples->len;
}

static void model_views(struct analysis *analysis, unsigned int views)
{
	g_autoptr(GArray) contexts = evidence_by_context(analysis->profile);
	g_autoptr(GHashTable) cache = contexts->len > 1 ? graph_cache_new() : NULL;
	const struct evidence *all = (const struct evidence *)contexts->data;
	struct sums sums = { analysis,
			     .ghz = analysis->clock_ghz ? analysis->clock_ghz : NOMINAL_GHZ };
	struct table slices;
	bool any_fair = false;

	for (uint32_t i = 0; i < contexts->len; i++)
		any_fair |= is_fair(&all[i]);
	for (uint32_t i = 0; i < contexts->len; i++)
		if (is_fair(&all[i]) || !any_fair)
			analysis->share_of_time |=
				triggered_by_time(all[i].stream) || all[i].has_cycles;
	table_init(&slices, 3, 4, TABLE_NO_CAP);
	for (uint32_t i = 0; i < contexts->len; i++) {
		struct model model;

		if (all[i].is_timer)
			continue;
		model_init(&model, &all[i], analysis->filter, analysis->clock_ghz, cache);
		sums.slice = slice_of(&slices, &all[i]);
		sums.weight = is_fair(&all[i]) || !any_fair;
		sums.cost_weight = sums.weight *
				   (model.cost_kind != COST_EXECUTIONS || !analysis->share_of_time);
		add_model(&sums, &model, views);
		model_deinit(&model);
	}
	for (int view = 0; view < NR_VIEWS; view++) {
		if (views & VIEW_BIT(view) & MODELLED_VIEWS)
			set_rows(analysis, view, modelled[view].rows(&sums));
		table_deinit(&sums.rows[view]);
	}
	table_deinit(&sums.passes);
	table_deinit(&slices);
}

struct analysis *analysis_new(const struct profile *profile, const struct filter *filter,
			      unsigned int views)
{
	struct analysis *analysis = g_new0(struct analysis, 1);
	uint64_t clock_ns = profile_tallied(profile, TALLY_TIME, TIME_CLOCK_NS);

	analysis->profile = profile;
	analysis->filter = filter;
	if (clock_ns)
		analysis->clock_ghz =
			(double)profile_tallied(profile, TALLY_TIME, TIME_CLOCK_CYCLES) /
			(double)clock_ns;
	views = with_prerequisites(views);
	if (views & MODELLED_VIEWS)
		model_views(analysis, views);
	else
		analysis->share_of_time = profile->cycles;
	if (views & VIEW_BIT(VIEW_CYC_HIST))
		set_rows(analysis, VIEW_CYC_HIST, cyc_hist_rows(analysis));
	if (views & VIEW_BIT(VIEW_HISTORY))
		set_rows(analysis, VIEW_HISTORY, history_rows(analysis));
	return analysis;
}

void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	for (int view = 0; view < NR_VIEWS; view++)
		g_clear_pointer(&analysis->rows[view], g_array_unref);
	g_free(analysis);
}
