/* How a loop's visits differ in length, from the whole visits that probes foresaw. */
#include "analysis/model/trip_shares.h"

#include <math.h>

#include "analysis/model/counter_scales.h"
#include "profile/counter_rows.h"

#define FEWEST_VISITS 20
/* Visits whose mean is further than this from the loop's are not a fair sample of it. */
#define FAIR_MEAN 0.1

void model_find_trip_shares(struct model *model)
{
	const GPtrArray *rows = model->evidence->trips;

	for (guint i = 0; i < rows->len; i++) {
		const struct trips_row *row = rows->pdata[i];
		uint32_t node =
			row->kind == TRIPS_VISIT ? counter_exit_node(model, row->branch) : NO_INDEX;
		struct loop *loop =
			node == NO_INDEX ? NULL : &model->loops[model_group(model, node)];

		if (!loop || loop->nr_exits != 1 || row->trips <= loop->tests_first)
			continue;

		uint64_t trips = row->trips - loop->tests_first;
		double count = (double)row->count;

		if (!loop->lengths)
			loop->lengths = g_new0(struct lengths, 1);
		loop->lengths->counts[MIN(g_bit_storage(trips) - 1, TRIP_BUCKETS)] += count;
		loop->lengths->visits += count;
		loop->lengths->sum += count * (double)trips;
		loop->lengths->squares += count * (double)trips * (double)trips;
	}
}

void lengths_add(struct lengths *sum, const struct lengths *more)
{
	for (int i = 0; i <= TRIP_BUCKETS; i++)
		sum->counts[i] += more->counts[i];
	sum->visits += more->visits;
	sum->sum += more->sum;
	sum->squares += more->squares;
}

uint32_t lengths_to_shares(const struct lengths *lengths, struct figure trips, double *shares)
{
	if (lengths->visits < FEWEST_VISITS || trips.kind != FIGURE_ESTIMATED)
		return 0;

	double mean = lengths->sum / lengths->visits;
	double error =
		sqrt(MAX(lengths->squares / lengths->visits - mean * mean, 0) / lengths->visits);
	double slack = FAIR_MEAN * mean + 2 * error;
	uint32_t nr = 0;

	if (mean + slack < trips.low || mean - slack > trips.high)
		return 0;
	for (uint32_t i = 0; i < TRIP_BUCKETS; i++) {
		shares[i] = lengths->counts[i] / lengths->visits;
		nr = lengths->counts[i] ? i + 1 : nr;
	}
	return nr;
}
