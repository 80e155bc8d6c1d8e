/* The loops and functions views. */
#include <math.h>

#include "analysis/model/sums.h"
#include "analysis/model/trip_shares.h"

/* With no exit seen, this many could have been expected at most (the rule of three, with room). */
#define UNSEEN_EXITS 3.7
/* Once the interval of the trips is wider than this, only its lower end is given. */
#define WIDEST_TRIPS 16
/* What the weights cannot mend: time is never spread quite evenly over a loop's iterations. */
#define TRIPS_DOUBT 0.0001
/* A range for the callees' cost that is narrower than this leaves a figure a measurement. */
#define SURE_OF_CALLEES 1.1
/* One that is wider than this leaves no time for an iteration. */
#define OPEN_CALLEES 4
/* A share that callees leave open by this many points, and by a factor of two, is only a bound. */
#define OPEN_POINTS 20
/* How far executions may be off where no rate is known. */
#define UNRATED_DOUBT 0.25
#define SURE_COUNT_DOUBT 0.0009
#define FEW_EXITS_DOUBT 0.2
/* The iterations of a loop that no window saw, so that its counter's figures have a weight. */
#define TOKEN_FLOW 1e-6

struct loop_sum {
	uint64_t slice, binary, header;

	struct loop_row row; /* without figures */
	struct amount iterations, visits;
	double sighting;
	struct {
		double iterations, visits, both;
	} mix; /* their covariances, from not knowing how much each context counts */
	struct lengths lengths;
	bool may_idle; /* a visit may have no trips */
	struct cost cost;
	struct amount own;
	struct timing timing;
	struct amount timed_iterations; /* those whose cycles were measured */
};

struct function_sum {
	uint64_t slice, comm, binary, function;

	struct function_row row;
	struct amount cost;
	bool has_cost;
};

static void describe(struct loop_row *row, const struct sums *sums, const struct model *model,
		     uint32_t index)
{
	const struct nest *nest = &model->graph.nesting.loops[index];
	const struct loop *loop = &model->loops[index];

	row->row = sums_row(sums, sums->slice, model_place(model, nest->header));
	row->first = row->last ? MIN(row->first, loop->first) : loop->first;
	row->last = MAX(row->last, loop->last);
	if (nest->depth <= row->depth)
		return;
	row->depth = nest->depth;
	if (!nest->parent)
		return;
	row->outer_header =
		model->graph.nodes[model->graph.nesting.loops[nest->parent].header].address;
	row->outer_last = model->loops[nest->parent].last;
}

/* A loop's visits. The trips from its counter count beside its exits, unless those are too few. */
static struct amount visits_of(const struct loop *loop, struct amount iterations)
{
	double trips = loop->counted_trips.value, doubt = amount_doubt(loop->counted_trips);
	double exits_doubt = amount_doubt(loop->visits) + amount_doubt(loop->iterations);

	if (!trips)
		return loop->visits;

	struct amount counted = amount_in_doubt(iterations.value / trips, doubt);

	if (!(loop->visits.value > 0 && loop->iterations.value > 0) ||
	    exits_doubt >= FEW_EXITS_DOUBT)
		return counted;
	/* The counter is only a limit if the loop is usually left in another way. */
	if (loop->nr_exits > 1 && loop->visits.value > 2 * counted.value)
		return amount_in_doubt(loop->visits.value, exits_doubt);
	if (doubt <= SURE_COUNT_DOUBT)
		return counted;
	return amount_join(counted, amount_in_doubt(loop->visits.value, exits_doubt));
}

static void add_trips(struct loop_sum *sum, const struct model *model, uint32_t index)
{
	const struct loop *loop = &model->loops[index];
	double scale = model_scale(model, model->graph.nesting.loops[index].header);
	double doubt =
		model->scales[index].value ? amount_doubt(model->scales[index]) : UNRATED_DOUBT;
	struct amount iterations = loop->iterations, visits;

	if (loop->counted_trips.value)
		iterations =
			(struct amount){ iterations.value > 0 ? iterations.value : TOKEN_FLOW, 0 };
	else
		sum->sighting = MAX(sum->sighting, scale * loop->sighting);
	visits = amount_times(visits_of(loop, iterations), scale);
	iterations = amount_times(iterations, scale);
	amount_add(&sum->iterations, iterations);
	amount_add(&sum->visits, visits);
	sum->mix.iterations += doubt * iterations.value * iterations.value;
	sum->mix.visits += doubt * visits.value * visits.value;
	sum->mix.both += doubt * iterations.value * visits.value;
}

/* Few windows see an outer loop, or none, but its counter may know its iterations well. */
static void add_timing(struct loop_sum *sum, const struct sums *sums, const struct model *model,
		       uint32_t index)
{
	const struct loop *loop = &model->loops[index];
	struct amount flow = loop->iterations, scale = model->scales[index];

	if (loop->counted_iterations.value > 0) {
		flow = (struct amount){ MAX(flow.value, TOKEN_FLOW), 0 };
		scale = amount_times(loop->counted_iterations, 1 / flow.value);
	}
	timing_add(&sum->timing, sums, model, flow, loop->cost.amount, scale);
}

static void add_loop(struct sums *sums, const struct model *model, uint32_t index)
{
	const struct node *header = &model->graph.nodes[model->graph.nesting.loops[index].header];
	const struct loop *loop = &model->loops[index];
	struct loop_sum *sum = SUMS_GET(&sums->rows[VIEW_LOOPS], struct loop_sum, sums->slice,
					header->binary, header->address);

	describe(&sum->row, sums, model, index);
	add_trips(sum, model, index);
	if (loop->lengths)
		lengths_add(&sum->lengths, loop->lengths);
	sum->may_idle |= loop->tests_first;
	add_timing(sum, sums, model, index);
	if (model->evidence->has_cycles)
		amount_add(&sum->timed_iterations, loop->iterations);
	if (!sums->cost_weight)
		return;
	amount_add(&sum->own, loop->own.amount);
	cost_add(&sum->cost, &loop->cost);
}

void sums_add_loops(struct sums *sums, const struct model *model)
{
	for (uint32_t i = 1; sums->weight && i < model->graph.nesting.nr_loops; i++) {
		const struct traffic *header =
			&model->traffic[model->graph.nesting.loops[i].header];

		if (header->is_selected &&
		    (model->loops[i].own.amount.value > 0 || traffic_passes(header).value > 0))
			add_loop(sums, model, i);
	}
}

static struct figure trips_of(const struct loop_sum *sum)
{
	double iterations = sum->iterations.value, visits = sum->visits.value;
	double most_visits = UNSEEN_EXITS * sum->sighting;

	if (!(iterations > 0))
		return (struct figure){ 0 };
	if (visits > 0) {
		double mix = sum->mix.iterations / iterations / iterations +
			     sum->mix.visits / visits / visits -
			     2 * sum->mix.both / iterations / visits;
		struct figure count = figure_of_count(
			visits, amount_doubt(sum->visits) + amount_doubt(sum->iterations) +
					MAX(mix, 0) + TRIPS_DOUBT);
		double fewest = !sum->may_idle;

		if (count.high <= WIDEST_TRIPS * count.low)
			return (struct figure){ FIGURE_ESTIMATED, MAX(iterations / visits, fewest),
						MAX(iterations / count.high, fewest),
						MAX(iterations / count.low, fewest) };
		most_visits = MAX(most_visits, count.high);
	}
	if (!(most_visits > 0) || iterations / most_visits < 2)
		return (struct figure){ 0 };
	return (struct figure){ FIGURE_AT_LEAST, iterations / most_visits, iterations / most_visits,
				INFINITY };
}

/* Widens a figure that is in proportion to the loop's cost by the doubt about its callees. */
static struct figure with_callees(struct figure figure, const struct cost *cost)
{
	if (!figure.kind || !(cost->amount.value > 0))
		return figure;
	if (cost->most > OPEN_CALLEES * cost->least)
		return (struct figure){ 0 };
	figure.low *= cost->least / cost->amount.value;
	figure.high *= cost->most / cost->amount.value;
	if (cost->most > SURE_OF_CALLEES * cost->least)
		figure.kind = FIGURE_ESTIMATED;
	return figure_if_useful(figure);
}

static void find_times(struct loop_row *row, const struct loop_sum *sum, const struct sums *sums)
{
	struct figure *cycles = &row->cycles_per_iteration;

	if (sum->cost.cycles.value > 0 && sum->timed_iterations.value > 0) {
		*cycles =
			figure_of_ratio(sum->cost.cycles.value / sum->timed_iterations.value,
					amount_doubt(sum->cost.cycles) +
						amount_doubt(sum->timed_iterations) + TRIPS_DOUBT);
		if (cycles->kind && cycles->high < SURE_OF_CALLEES * cycles->value)
			cycles->kind = FIGURE_MEASURED;
	}
	timing_times(&sum->timing, sums, 0, &row->ns_per_iteration, cycles);
	*cycles = with_callees(*cycles, &sum->cost);
	row->ns_per_iteration = with_callees(row->ns_per_iteration, &sum->cost);
}

static struct figure entries_per_s(const struct loop_sum *sum, const struct profile *profile)
{
	double elapsed_ns = (double)profile_tallied(profile, TALLY_TIME, TIME_ELAPSED);
	struct figure iterations = timing_executions(&sum->timing);

	if (!elapsed_ns && profile->start_ns && profile->end_ns > profile->start_ns)
		elapsed_ns = (double)(profile->end_ns - profile->start_ns);
	if (!iterations.kind)
		return iterations;
	return figure_of_ratio(iterations.value * sum->visits.value / sum->iterations.value /
				       elapsed_ns * 1e9,
			       figure_doubt(iterations) + amount_doubt(sum->visits));
}

static struct figure share_of(const struct loop_sum *sum, const struct sums *sums)
{
	const struct cost *cost = &sum->cost;
	double part = sums->analysis->filter->relative && cost->amount.value > 0
			      ? cost->selected / cost->amount.value
			      : 1;
	struct figure share = sums_share(sums, &sums->cost, amount_times(cost->amount, part));

	if (!share.kind || cost->most <= cost->least * (1 + 1e-9))
		return share;
	share.low *= cost->amount.value > 0 ? cost->least / cost->amount.value : 0;
	share.high =
		MAX(share.high, sums_share(sums, &sums->cost,
					   (struct amount){ cost->most, cost->amount.variance })
					.high);
	if (cost->most > SURE_OF_CALLEES * cost->least)
		share.kind = FIGURE_ESTIMATED;
	if (share.kind == FIGURE_ESTIMATED && share.high - share.low > OPEN_POINTS &&
	    share.value > 2 * share.low)
		return (struct figure){ FIGURE_AT_LEAST, share.low, share.low, INFINITY };
	return share;
}

GArray *sums_loop_rows(const struct sums *sums)
{
	const struct table *table = &sums->rows[VIEW_LOOPS];
	GArray *rows = g_array_sized_new(false, false, sizeof(struct loop_row), table->nr);

	table_for_each(struct loop_sum, sum, table) {
		struct loop_row row = sum->row;

		if (sum->timing.has_cost) {
			row.row.share = share_of(sum, sums);
			row.own_share = sums_share(sums, &sums->cost, sum->own);
		}
		row.trips = trips_of(sum);
		row.nr_trip_buckets = lengths_to_shares(&sum->lengths, row.trips, row.trip_shares);
		row.entries_per_s = entries_per_s(sum, sums->analysis->profile);
		find_times(&row, sum, sums);
		g_array_append_val(rows, row);
	}
	return rows;
}

void sums_add_functions(struct sums *sums, const struct model *model)
{
	const char *comm = profile_context(sums->analysis->profile, model->evidence->context)->comm;

	for (uint32_t i = 0; sums->weight && i < model->graph.nr_nodes; i++) {
		const struct node *node = &model->graph.nodes[i];
		const struct traffic *traffic = &model->traffic[i];

		if (!traffic->is_selected || !(traffic->cost.value > 0 || traffic->samples))
			continue;

		struct function_sum *sum =
			SUMS_GET(&sums->rows[VIEW_FUNCTIONS], struct function_sum, sums->slice,
				 (uintptr_t)comm, node->binary, (uintptr_t)node->function);

		if (!sum->row.row.place.binary) {
			sum->row.row = sums_row(sums, sums->slice, model_place(model, i));
			sum->row.comm = comm;
		}
		if (node->function)
			sum->row.row.place.address = node->function->address;
		sum->row.samples += (uint64_t)traffic->samples;
		amount_add(&sum->cost, amount_times(traffic->cost, sums->cost_weight));
		sum->has_cost |= sums->cost_weight > 0;
	}
}

GArray *sums_function_rows(const struct sums *sums)
{
	const struct table *table = &sums->rows[VIEW_FUNCTIONS];
	GArray *rows = g_array_sized_new(false, false, sizeof(struct function_row), table->nr);

	table_for_each(struct function_sum, sum, table) {
		struct function_row row = sum->row;

		if (sum->has_cost)
			row.row.share = sums_share(sums, &sums->cost, sum->cost);
		g_array_append_val(rows, row);
	}
	return rows;
}
