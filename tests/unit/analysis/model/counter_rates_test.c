/* Pairs of probes are played against counters whose rate and life are known. */
#include "support/unit.h"

#include <glib.h>
#include <math.h>

#include "analysis/model/counter_rates.h"

#define PER_MS 5000.0

/* The counter runs from 0 to `trips`, and then rests for so many times as long at 0. */
static struct laps play(uint32_t seed, int pairs, double trips, double rest)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	struct laps laps = { .confirmed = 2 * pairs };
	double cycle = trips * (1 + rest);

	while (pairs--) {
		double gap_us = g_rand_double_range(rand, 40, 300);
		double first = cycle * g_rand_double(rand);
		double second = fmod(first + PER_MS * gap_us / 1000, cycle);
		double moved = floor(second) * (second < trips) - floor(first) * (first < trips);

		laps.backward += moved < 0;
		laps.unmoved += moved == 0;
		if (moved >= 0)
			rates_add(&laps.forward, moved / gap_us * 1000, gap_us, 1);
	}
	return laps;
}

static void a_long_lived_counter_gives_its_rate(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 0; seed < 100; seed++) {
		struct laps laps = play(seed, 12, 50000, 0);

		assert_float_equal(counter_rate(&laps, &laps.forward, 50000).value, PER_MS, 50);
	}
}

static void one_that_is_reset_within_a_gap_gives_none(void **state G_GNUC_UNUSED)
{
	int fooled = 0;

	for (uint32_t seed = 0; seed < 2000; seed++) {
		struct laps laps = play(seed, 4 + (int)(seed % 50), 40, seed % 5);

		fooled += counter_rate(&laps, &laps.forward, 40).value > 0;
	}
	assert_in_range(fooled, 0, 10);
}

/* As a pointer into one row of a matrix is, which is walked many times before the next row. */
static void one_that_an_outer_loop_leads_gives_none(void **state G_GNUC_UNUSED)
{
	struct laps laps = play(1, 30, 50000, 0);

	laps.reset = laps.confirmed;
	assert_true(counter_rate(&laps, &laps.forward, 50000).value > 0);
	assert_true(counter_rate(&laps, &laps.forward, 96).value == 0);
}

static void one_that_skips_gives_none(void **state G_GNUC_UNUSED)
{
	struct laps laps = play(1, 30, 50000, 0);

	assert_true(counter_counts_itself(&laps));
	laps.refuted = laps.confirmed / 4;
	assert_false(counter_counts_itself(&laps));
	/* Nor does one whose laps were mostly too long to show whether it does. */
	laps.refuted = 0;
	laps.confirmed = 8;
	assert_false(counter_counts_itself(&laps));
}

static void time_is_that_of_the_code_that_meets_it(void **state G_GNUC_UNUSED)
{
	struct laps laps = play(1, 20, 50000, 0);
	const struct stratum always = { .ms = 300, .pairs = 20, .met = 20 };
	const struct stratum by_chance = { .ms = 300, .pairs = 80, .met = 40 };

	assert_float_equal(counter_time(&laps, &always, 1, 1000, 50000).value, 300, 1);
	/* Half of the first probes meet it, and half of the second: it runs all along. */
	laps.unseen = 20;
	assert_float_equal(counter_time(&laps, &by_chance, 1, 1000, 50000).value, 300, 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_lived_counter_gives_its_rate),
		cmocka_unit_test(one_that_is_reset_within_a_gap_gives_none),
		cmocka_unit_test(one_that_an_outer_loop_leads_gives_none),
		cmocka_unit_test(one_that_skips_gives_none),
		cmocka_unit_test(time_is_that_of_the_code_that_meets_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
