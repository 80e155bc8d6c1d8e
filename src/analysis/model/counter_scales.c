/*
 * A counter's runs are its rate times the time for which that rate held. Pairs are few and samples
 * many, so the samples give each group's time, and the pairs only say whether the counter is met
 * from there.
 */
#include "analysis/model/counter_scales.h"

#include <math.h>

#include "analysis/model/counter_rates.h"
#include "base/clock.h"
#include "profile/counter_rows.h"

/* A group in which fewer pairs began is pooled with the others like it. */
#define MIN_STRATUM_PAIRS 2
/* The share of a counter's laps that must hold a loop, for the others to be taken to be alike. */
#define MOST_LAPS 0.85
/* The target runs a little differently just after it was interrupted. */
#define RATE_DOUBT 0.0036
#define UNCHECKED_DOUBT 0.04
/* A loop whose own counters leave less doubt than this need not hear its neighbours. */
#define SURE_ENOUGH 0.04

/* Pairs are summed up to each of these gaps: all of them, then ever shorter ones. */
static const uint64_t reaches_us[] = { UINT64_MAX, 128, 64 };
#define NR_REACHES G_N_ELEMENTS(reaches_us)

struct counter {
	uint64_t loc;

	struct laps laps[NR_REACHES];
	GArray *met; /* struct stratum, of those from which it was met */
	struct amount ms;
	double trips; /* of its loop, or 0 */
};

struct inner_loop {
	uint64_t counter, branch;
	struct rates visits[NR_REACHES], passes[NR_REACHES];
};

/* The pairs that met a counter, or all of them under counter 0, by where they began. */
struct meeting {
	uint64_t counter, group;
	double pairs;
};

/* What the counters say of the logarithm of one figure. */
struct offers {
	double worth, sum, squares, least_doubt;
};

struct timer {
	struct model *model;
	struct table counters, inner_loops;
	struct table left_early; /* the counter and the group of each inner loop */
	struct table meetings;	 /* by stratum */
	struct table within;	 /* by loop, with the loops inside it */
	struct stratum *strata;	 /* for each group, then the pool */
	uint32_t pool;
	double all_ms;
	struct offers *scales, *iterations; /* for each group */
};

uint32_t counter_exit_node(const struct model *model, loc_t branch)
{
	const struct graph *graph = &model->graph;
	uint32_t node = graph_node_at(graph, model->evidence->profile, branch);

	if (node == NO_INDEX || !graph->nesting.loop_of[node] ||
	    graph->nodes[node].last != profile_address(model->evidence->profile, branch) ||
	    !graph_can_leave(graph, graph->nesting.loop_of[node], node))
		return NO_INDEX;
	return node;
}

static uint32_t group_at(const struct timer *timer, loc_t loc)
{
	const struct model *model = timer->model;
	uint32_t node = graph_node_at(&model->graph, model->evidence->profile, loc);

	return node == NO_INDEX ? timer->pool : model_group(model, node);
}

static uint32_t stratum_of(const struct timer *timer, uint32_t group)
{
	return timer->strata[group].pairs < MIN_STRATUM_PAIRS ? timer->pool : group;
}

static void find_strata(struct timer *timer)
{
	const struct model *model = timer->model;
	const GPtrArray *probes = model->evidence->probes;
	struct stratum *pool = &timer->strata[timer->pool];

	for (uint32_t node = 0; node < model->graph.nr_nodes; node++)
		timer->strata[model_group(model, node)].ms +=
			model->traffic[node].cost.value / NS_PER_MS;
	for (guint i = 0; i < probes->len; i++) {
		const struct probe_row *row = probes->pdata[i];

		if (!row->counter)
			timer->strata[group_at(timer, row->ip)].pairs += (double)row->count;
	}
	for (uint32_t group = 0; group < timer->pool; group++) {
		timer->all_ms += timer->strata[group].ms;
		if (stratum_of(timer, group) == timer->pool) {
			pool->ms += timer->strata[group].ms;
			pool->pairs += timer->strata[group].pairs;
		}
	}
}

static void add_laps(struct laps *laps, const struct lap_row *row)
{
	double count = (double)row->count;

	if (row->outcome == LAP_FORWARD)
		rates_add(&laps->forward, (double)row->per_ms, (double)row->gap_us, count);
	laps->unmoved += row->outcome == LAP_FORWARD && !row->per_ms ? count : 0;
	laps->backward += row->outcome == LAP_BACKWARD ? count : 0;
	laps->unseen += row->outcome == LAP_UNSEEN ? count : 0;
	laps->confirmed += row->outcome == LAP_CONFIRMED ? count : 0;
	laps->reset += row->outcome == LAP_RESET ? count : 0;
	laps->refuted += row->outcome == LAP_REFUTED ? count : 0;
}

static void find_counters(struct timer *timer)
{
	const struct evidence *evidence = timer->model->evidence;

	for (guint i = 0; i < evidence->laps->len; i++) {
		const struct lap_row *row = evidence->laps->pdata[i];
		struct counter *counter = TABLE_GET(&timer->counters, row->counter);

		for (size_t at = 0; at < NR_REACHES && row->gap_us < reaches_us[at]; at++)
			add_laps(&counter->laps[at], row);
	}
	for (guint i = 0; i < evidence->inner_loops->len; i++) {
		const struct inner_row *row = evidence->inner_loops->pdata[i];
		struct inner_loop *loop = TABLE_GET(&timer->inner_loops, row->counter, row->branch);

		for (size_t at = 0; at < NR_REACHES && row->gap_us < reaches_us[at]; at++)
			rates_add(row->kind == INNER_VISITS ? &loop->visits[at] : &loop->passes[at],
				  (double)row->per_ms, (double)row->gap_us, (double)row->count);
	}
}

static void meet(struct table *table, const struct probe_row *row, uint32_t group)
{
	((struct meeting *)TABLE_GET(table, row->counter, group))->pairs += (double)row->count;
}

static void find_meetings(struct timer *timer)
{
	const GPtrArray *probes = timer->model->evidence->probes;
	const struct nesting *nesting = &timer->model->graph.nesting;

	for (guint i = 0; i < probes->len; i++) {
		const struct probe_row *row = probes->pdata[i];
		uint32_t group = group_at(timer, row->ip);

		meet(&timer->meetings, row, stratum_of(timer, group));
		for (; group && group < nesting->nr_loops; group = nesting->loops[group].parent)
			meet(&timer->within, row, group);
	}
	table_for_each(const struct meeting, meeting, &timer->meetings) {
		struct counter *counter = TABLE_FIND(&timer->counters, meeting->counter);
		struct stratum stratum = timer->strata[meeting->group];

		if (!counter || meeting->pairs > stratum.pairs)
			continue;
		if (!counter->met)
			counter->met = g_array_new(false, false, sizeof(stratum));
		stratum.met = meeting->pairs;
		g_array_append_val(counter->met, stratum);
	}
}

/* The product of two figures that err independently. */
static struct amount product(struct amount a, struct amount b)
{
	return amount_in_doubt(a.value * b.value, amount_doubt(a) + amount_doubt(b));
}

static struct amount inverse(struct amount a)
{
	return a.value > 0 ? amount_in_doubt(1 / a.value, amount_doubt(a)) : (struct amount){ 0 };
}

/* A flow that errs together with the rest of its group's, so that its error is not the scale's. */
static struct amount per(struct amount executions, struct amount flow)
{
	return amount_times(executions, flow.value > 0 ? 1 / flow.value : 0);
}

static void offer(struct offers *offers, struct amount figure)
{
	double doubt = amount_doubt(figure) + RATE_DOUBT;

	if (!(figure.value > 0))
		return;
	offers->least_doubt = offers->worth ? MIN(offers->least_doubt, doubt) : doubt;
	offers->worth += 1 / doubt;
	offers->sum += log(figure.value) / doubt;
	offers->squares += pow(log(figure.value), 2) / doubt;
}

/* From the most pairs that give one. `rates` are an inner loop's, or NULL for the counter's own. */
static struct amount rate_of(const struct counter *counter, const struct rates *rates)
{
	struct amount rate = { 0 };

	for (size_t at = 0; at < NR_REACHES && !rate.value; at++) {
		const struct laps *laps = &counter->laps[at];

		if (!rates || rates[at].count >= MOST_LAPS * laps->forward.count)
			rate = counter_rate(laps, rates ? &rates[at] : &laps->forward,
					    counter->trips);
	}
	return rate;
}

static double trips_of(const struct loop *loop)
{
	if (loop->counted_trips.value)
		return loop->counted_trips.value;
	return loop->visits.value > 0 ? loop->iterations.value / loop->visits.value : 0;
}

/* Whether a node runs into the test that leaves the loop, or is the jump back to a header that
 * does. */
static bool ends_lap(const struct graph *graph, uint32_t loop, uint32_t at)
{
	const struct node *node = &graph->nodes[at];

	if (node->flow == FLOW_JUMP)
		return node->target == graph->nesting.loops[loop].header;
	return graph_can_leave(graph, loop, node->flow == FLOW_NEXT && node->falls ? at + 1 : at);
}

static void time_counter(struct timer *timer, struct counter *counter)
{
	const struct model *model = timer->model;
	uint32_t node = graph_node_at(&model->graph, model->evidence->profile, counter->loc);
	uint32_t loop = node == NO_INDEX ? 0 : model->graph.nesting.loop_of[node];

	const struct laps *laps = counter->laps;

	if (!counter->met || !laps->forward.count || !counter_counts_itself(laps))
		return;
	counter->trips = loop ? trips_of(&model->loops[loop]) : 0;
	counter->ms = counter_time(laps, (const struct stratum *)counter->met->data,
				   counter->met->len, timer->all_ms, counter->trips);
	if (node == NO_INDEX)
		return;

	struct amount runs = product(rate_of(counter, NULL), counter->ms);

	offer(&timer->scales[model_group(model, node)],
	      per(runs, traffic_passes(&model->traffic[node])));
	if (loop && model->loops[loop].nr_exits == 1 && ends_lap(&model->graph, loop, node))
		offer(&timer->iterations[loop], runs);
}

/* The share of a loop's time that is spent within laps of the counter. Others may call it too. */
static struct amount share_within(const struct timer *timer, const struct counter *counter,
				  uint32_t loop)
{
	const struct meeting *met = TABLE_FIND(&timer->within, counter->loc, loop);
	const struct meeting *all = TABLE_FIND(&timer->within, 0, loop);

	/* Its time is in callees, so all that can be checked is that it fits into the counter's. */
	if (!all || all->pairs < MIN_STRATUM_PAIRS)
		return amount_in_doubt(timer->model->loops[loop].cost.amount.value / NS_PER_MS <
					       counter->ms.value / MOST_LAPS,
				       UNCHECKED_DOUBT);
	if (!met || met->pairs > all->pairs)
		return (struct amount){ 0 };
	return amount_in_doubt(met->pairs / all->pairs, 1 / met->pairs - 1 / all->pairs);
}

static void find_left_early(struct timer *timer)
{
	table_for_each(const struct inner_loop, inner, &timer->inner_loops) {
		const struct counter *counter = TABLE_FIND(&timer->counters, inner->counter);
		uint32_t node = counter_exit_node(timer->model, inner->branch);

		if (counter && node != NO_INDEX &&
		    inner->visits->count >= counter->laps->forward.count / 2)
			TABLE_GET(&timer->left_early, inner->counter,
				  model_group(timer->model, node));
	}
}

/*
 * Whether probes counted each loop between this one and the counter. One that seemed to end by
 * itself may have taken its bound from the counter of a loop that was cut short.
 */
static bool is_accounted_for(const struct timer *timer, const struct counter *counter,
			     uint32_t loop)
{
	const struct graph *graph = &timer->model->graph;
	uint32_t node = graph_node_at(graph, timer->model->evidence->profile, counter->loc);

	while ((loop = graph->nesting.loops[loop].parent)) {
		if (node != NO_INDEX && nesting_holds(&graph->nesting, loop, node))
			break;
		if (!TABLE_FIND(&timer->left_early, counter->loc, loop))
			return false;
	}
	return true;
}

static void time_inner_loop(struct timer *timer, const struct inner_loop *inner)
{
	const struct model *model = timer->model;
	const struct counter *counter = TABLE_FIND(&timer->counters, inner->counter);
	uint32_t node = counter_exit_node(model, inner->branch);

	if (!counter || node == NO_INDEX ||
	    !is_accounted_for(timer, counter, model_group(model, node)))
		return;

	uint32_t group = model_group(model, node);
	const struct loop *loop = &model->loops[group];
	struct amount ms = product(counter->ms, inverse(share_within(timer, counter, group)));
	struct amount visits = product(rate_of(counter, inner->visits), ms);
	struct amount passes = product(rate_of(counter, inner->passes), ms);
	struct amount iterations = product(visits, loop->counted_trips);

	if (loop->nr_exits == 1)
		offer(&timer->scales[group], per(passes, traffic_passes(&model->traffic[node])));
	if (loop->nr_exits == 1 && !loop->tests_first)
		offer(&timer->iterations[group], passes);
	offer(&timer->iterations[group], iterations);
	offer(&timer->scales[group], iterations.value ? per(iterations, loop->iterations)
						      : product(visits, inverse(loop->visits)));
}

/* Counters share their pairs, so two that agree are no surer than one. */
static struct amount settle(const struct offers *offers)
{
	if (!offers->worth)
		return (struct amount){ 0 };

	double mean = offers->sum / offers->worth;

	return amount_in_doubt(
		exp(mean), MAX(offers->least_doubt, offers->squares / offers->worth - mean * mean));
}

/*
 * The windows that leave a loop give the flow of the code around it. They may be few, but counted
 * trips tell how many visits they stand for. Inner loops have the higher indexes.
 */
static void settle_all(struct timer *timer)
{
	struct model *model = timer->model;
	const struct nesting *nesting = &model->graph.nesting;

	for (uint32_t i = nesting->nr_loops - 1; i; i--) {
		struct loop *loop = &model->loops[i];
		struct amount counted = settle(&timer->iterations[i]);
		struct amount iterations =
			amount_times(settle(&timer->scales[i]), loop->iterations.value);

		if (amount_doubt(counted) < SURE_ENOUGH)
			loop->counted_iterations = counted;
		if (nesting->loops[i].parent)
			offer(&timer->scales[nesting->loops[i].parent],
			      per(product(iterations, inverse(loop->counted_trips)), loop->visits));
	}
	for (uint32_t group = 0; group < timer->pool; group++)
		model->scales[group] = settle(&timer->scales[group]);
}

void counter_scales(struct model *model)
{
	uint32_t nr_groups = model_nr_groups(model);

	if (!model->evidence->laps->len)
		return;

	g_autofree struct stratum *strata = g_new0(struct stratum, nr_groups + 1);
	g_autofree struct offers *offers = g_new0(struct offers, 2 * nr_groups);
	struct timer timer = { model, .strata = strata, .pool = nr_groups, .scales = offers,
			       .iterations = offers + nr_groups };

	table_init(&timer.counters, 1, TABLE_WORDS(struct counter), TABLE_NO_CAP);
	table_init(&timer.meetings, 2, TABLE_WORDS(struct meeting), TABLE_NO_CAP);
	table_init(&timer.inner_loops, 2, TABLE_WORDS(struct inner_loop), TABLE_NO_CAP);
	table_init(&timer.within, 2, TABLE_WORDS(struct meeting), TABLE_NO_CAP);
	table_init(&timer.left_early, 2, 2, TABLE_NO_CAP);
	find_strata(&timer);
	find_counters(&timer);
	find_meetings(&timer);
	find_left_early(&timer);
	table_for_each(struct counter, counter, &timer.counters) {
		time_counter(&timer, counter);
		g_clear_pointer(&counter->met, g_array_unref);
	}
	table_for_each(const struct inner_loop, loop, &timer.inner_loops)
		time_inner_loop(&timer, loop);
	settle_all(&timer);
	table_deinit(&timer.inner_loops);
	table_deinit(&timer.counters);
	table_deinit(&timer.meetings);
	table_deinit(&timer.within);
	table_deinit(&timer.left_early);
}
