/* Samples are drawn evenly from the iterations of visits whose lengths are known. */
#include "support/unit.h"

#include <glib.h>
#include <math.h>

#include "analysis/model/counter_trips.h"
#include "counter_events.h"

#define SEEDS 100
#define VISITS 2000

typedef double (*length_fn)(GRand *rand);

static double fixed(GRand *rand G_GNUC_UNUSED)
{
	return 100000;
}

static double triangular(GRand *rand)
{
	return g_rand_int_range(rand, 1, 500);
}

static double memoryless(GRand *rand)
{
	return ceil(-3000 * log(1 - g_rand_double(rand)));
}

static double two_callers(GRand *rand)
{
	return g_rand_boolean(rand) ? 200 : 2000;
}

static double like_a_sieve(GRand *rand)
{
	return ceil(400000 / g_rand_double_range(rand, 2, 632));
}

static void add_row(GPtrArray *rows, enum trips_kind kind, double trips, double lap)
{
	struct trips_row row = {
		.kind = kind, .trips = rounded((uint64_t)trips), .lap = (uint64_t)lap, .count = 1
	};

	for (guint i = 0; i < rows->len; i++) {
		struct trips_row *old = rows->pdata[i];

		if (!memcmp(old, &row, offsetof(struct trips_row, count))) {
			old->count++;
			return;
		}
	}
	g_ptr_array_add(rows, g_memdup2(&row, sizeof(row)));
}

static struct figure trips_of(const GPtrArray *rows)
{
	return counter_trips((const struct trips_row *const *)rows->pdata, rows->len, true);
}

/* Returns the true mean. */
static double draw_samples(GPtrArray *rows, length_fn length, uint32_t seed, int samples)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	double lengths[VISITS], all = 0, longest = 0;

	for (int i = 0; i < VISITS; i++) {
		lengths[i] = length(rand);
		all += lengths[i];
		longest = MAX(longest, lengths[i]);
	}
	while (samples) {
		double left = ceil(longest * g_rand_double(rand));

		if (left > lengths[g_rand_int_range(rand, 0, VISITS)])
			continue;
		samples--;
		if (left >= 4)
			add_row(rows, TRIPS_LEFT, left, 0);
	}
	return all / VISITS;
}

static void check(length_fn length, int samples, int least_close)
{
	int close = 0, held = 0;

	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
		double truth = draw_samples(rows, length, seed, samples);
		struct figure trips = trips_of(rows);

		close += trips.kind && fabs(trips.value / truth - 1) <= 0.15;
		held += !trips.kind || (trips.low <= truth && truth <= trips.high);
	}
	assert_in_range(close, least_close, SEEDS);
	assert_in_range(held, 90, SEEDS);
}

static void trips_left_give_the_mean(void **state G_GNUC_UNUSED)
{
	check(fixed, 200, 95);
	check(triangular, 1000, 95);
	check(memoryless, 1000, 70);
}

static void intervals_hold_where_short_visits_are_hard_to_see(void **state G_GNUC_UNUSED)
{
	check(two_callers, 300, 0);
	check(like_a_sieve, 150, 0);
}

static void few_samples_give_nothing(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);

	draw_samples(rows, triangular, 1, 10);
	assert_int_equal(trips_of(rows).kind, FIGURE_MISSING);
}

static void foreseen_visits_outweigh_uneven_samples(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);

	for (int i = 0; i < 300; i++) {
		add_row(rows, TRIPS_LEFT, 4 + i % 20, 0);
		add_row(rows, TRIPS_VISIT, 60, 0);
	}
	assert_float_equal(trips_of(rows).value, 60, 0.01);
	/* One sample in a longer visit shows that probes do not foresee them all. */
	add_row(rows, TRIPS_LEFT, 900, 0);
	assert_true(trips_of(rows).high > 1.2 * trips_of(rows).low);
}

/* As gzip's search for a match does, after some 24 trips of the 1,024 or 4,096 allowed. */
static void bounds_that_are_never_reached_give_nothing(void **state G_GNUC_UNUSED)
{
	for (int lower_bounds = 0; lower_bounds < 4; lower_bounds++) {
		g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);

		for (int i = 0; i < 400; i++)
			add_row(rows, TRIPS_LEFT, (i % 4 < lower_bounds ? 1024 : 4096) - 1 - i % 47,
				0);
		struct figure trips = counter_trips((const struct trips_row *const *)rows->pdata,
						    rows->len, false);

		assert_float_equal(trips.value, 0, 0);
	}
}

static void probes_weigh_by_the_size_of_a_lap(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);

	/* The outer loop of a selection sort, whose laps are as long as the trips left. */
	for (int i = 1; i <= 80; i++)
		add_row(rows, TRIPS_LEFT_AT_PROBE, 499 * sqrt(i / 80.0), 499 * sqrt(i / 80.0));
	assert_float_equal(trips_of(rows).value, 499, 25);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trips_left_give_the_mean),
		cmocka_unit_test(intervals_hold_where_short_visits_are_hard_to_see),
		cmocka_unit_test(few_samples_give_nothing),
		cmocka_unit_test(foreseen_visits_outweigh_uneven_samples),
		cmocka_unit_test(bounds_that_are_never_reached_give_nothing),
		cmocka_unit_test(probes_weigh_by_the_size_of_a_lap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
