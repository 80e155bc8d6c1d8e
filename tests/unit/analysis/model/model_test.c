/* The estimates against simulated runs. Every case is seeded. */
#include "support/unit.h"

#include <math.h>
#include <string.h>

#include "profile/counter_rows.h"
#include "profile/store_message.h"
#include "support/sim.h"

#define STEPS 200000
#define SAMPLES 4000
#define VIEWS (VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS) | VIEW_BIT(VIEW_BRANCHES))

#define assert_near(value, truth, part) assert_float_equal(value, truth, (part) * (truth))

typedef struct sim_program sim_program_t;
typedef struct profile profile_t;
typedef struct analysis analysis_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sim_program_t, sim_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(analysis_t, analysis_free)

static const char *const live_sources[] = { "snapshot", "records", "lookahead" };

#define for_each_live_source(name)                                                                 \
	for (const char *const *name = live_sources;                                               \
	     name < live_sources + G_N_ELEMENTS(live_sources); name++)

static struct analysis *analyse(const struct profile *profile)
{
	static const struct filter everything;

	return analysis_new(profile, &everything, VIEWS);
}

static struct profile *sample(const struct sim_program *program, const char *source, uint32_t nr)
{
	return sim_sample(program, sim_source(source), "simulated", nr, nr);
}

/* Loops are numbered in the order of the program's text. */
static const struct sim_loop *truth_of(const struct sim_program *program, uint32_t loop)
{
	return &g_array_index(program->loops, struct sim_loop, loop);
}

static const struct loop_row *row_of(const struct sim_program *program, uint32_t loop,
				     const struct analysis *analysis)
{
	const struct loop_row *row = sim_loop_row(truth_of(program, loop), analysis);

	assert_non_null(row);
	return row;
}

static void assert_holds(struct figure figure, double truth)
{
	if (!figure.kind || figure.low > truth || figure.high < truth)
		fail_msg("%g..%g does not hold %g", figure.low, figure.high, truth);
}

/* A window of 32 branches must not make a long loop read as 32. */
static void trips_do_not_depend_on_the_window(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *text;
		double trips[2];
	} cases[] = {
		{ "fn main { loop 5 { work 4 3 } }", { 5 } },
		{ "fn main { loop 500 { work 4 3 } }", { 500 } },
		{ "fn main { loop 500 { work 2 2 loop 5 { work 4 3 } } }", { 500, 5 } },
		{ "fn main { loop 5 { work 2 2 loop 500 { work 4 3 } } }", { 5, 500 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(sim_program_t) program = sim_run(cases[i].text, STEPS);

		for_each_live_source(source)
		{
			g_autoptr(profile_t) profile = sample(program, *source, 10000);
			g_autoptr(analysis_t) analysis = analyse(profile);

			for (uint32_t loop = 0; loop < program->loops->len; loop++) {
				struct figure trips = row_of(program, loop, analysis)->trips;
				bool is_outer = loop + 1 < program->loops->len;

				assert_int_equal(trips.kind, FIGURE_ESTIMATED);
				assert_near(trips.value, cases[i].trips[loop],
					    is_outer ? 0.3 : 0.15);
			}
		}
	}
}

static void a_loop_never_seen_to_end_has_a_bound(void **state G_GNUC_UNUSED)
{
	g_autoptr(sim_program_t) program = sim_run("fn main { loop 500000 { work 4 3 } }", STEPS);

	for_each_live_source(source)
	{
		g_autoptr(profile_t) profile = sample(program, *source, 200);
		g_autoptr(analysis_t) analysis = analyse(profile);
		struct figure trips = row_of(program, 0, analysis)->trips;

		assert_int_equal(trips.kind, FIGURE_AT_LEAST);
		assert_in_range(trips.value, 1000, 500000);
	}
}

static struct sim_score score_cases(uint32_t nr_samples)
{
	struct sim_score score = { 0 };

	for (const struct sim_case *one = sim_cases; one->name; one++) {
		g_autoptr(sim_program_t) program = sim_run(one->text, STEPS);

		for (const struct sim_source *source = sim_sources; source->name; source++) {
			g_autoptr(profile_t) profile = sample(program, source->name, nr_samples);
			g_autoptr(analysis_t) analysis = analyse(profile);

			sim_score_loops(&score, program, source, analysis, NULL);
		}
	}
	return score;
}

static void assert_passes(struct sim_tally tally)
{
	if (tally.intervals < 100 || !sim_tally_passes(&tally))
		fail_msg("of %u, %u are near and %u open; %u of %u intervals hold", tally.due,
			 tally.near, tally.open, tally.hold, tally.intervals);
}

static void all_cases_meet_the_targets(void **state G_GNUC_UNUSED)
{
	struct sim_score score = score_cases(SAMPLES);

	assert_in_range(score.unfound, 0, score.shares.due / 100);
	assert_passes(score.trips);
	assert_passes(score.shares);
	assert_passes(score.cycles);
}

static void few_samples_give_wide_intervals(void **state G_GNUC_UNUSED)
{
	struct sim_score score = score_cases(30);

	assert_passes(
		(struct sim_tally){ .intervals = score.trips.intervals, .hold = score.trips.hold });
	assert_passes((struct sim_tally){ .intervals = score.shares.intervals,
					  .hold = score.shares.hold });
	assert_passes((struct sim_tally){ .intervals = score.cycles.intervals,
					  .hold = score.cycles.hold });
}

static double raw_overlap(const struct sim_program *program, struct analysis *analysis)
{
	GArray *rows = analysis->rows[VIEW_BRANCHES];

	for (uint32_t i = 0; i < rows->len; i++)
		g_array_index(rows, struct branch_row, i).flow =
			(double)g_array_index(rows, struct branch_row, i).count;
	return sim_score_branches(program, analysis).overlap;
}

static void weights_beat_raw_sums_on_a_flat_profile(void **state G_GNUC_UNUSED)
{
	g_autofree char *text = sim_random_program(200, 12);
	g_autoptr(sim_program_t) program = sim_run(text, 5 * STEPS);

	for_each_live_source(source)
	{
		g_autoptr(profile_t) profile = sample(program, *source, 10000);
		g_autoptr(analysis_t) analysis = analyse(profile);
		struct sim_branch_score score = sim_score_branches(program, analysis);

		assert_true(analysis->rows[VIEW_BRANCHES]->len > 1000);
		assert_true(score.overlap > 80);
		assert_true(score.taken_error < 2);
		if (strcmp(*source, "records") != 0)
			assert_true(score.overlap > raw_overlap(program, analysis) + 5);
	}
}

static void code_behind_a_stop_is_no_colder(void **state G_GNUC_UNUSED)
{
	g_autoptr(sim_program_t) program =
		sim_run("fn main { loop ~50 { if 0.5 { work 3 2 stop if 0.5 { work 3 2 } if 0.5 { "
			"work 3 2 } } if 0.5 { work 6 5 } work 2 2 } }",
			STEPS);
	g_autoptr(profile_t) profile = sample(program, "lookahead", SAMPLES);
	g_autoptr(analysis_t) analysis = analyse(profile);
	struct sim_branch_score score = sim_score_branches(program, analysis);

	assert_true(score.overlap > 97);
	assert_true(score.taken_error < 2);
	assert_true(raw_overlap(program, analysis) < 93);
}

static void a_window_that_stops_in_a_callee_returns_to_its_caller(void **state G_GNUC_UNUSED)
{
	g_autoptr(sim_program_t) program =
		sim_run("fn main { loop ~20 { work 3 3 call f 0 if 0.5 { work 3 3 } } "
			"loop ~20 { work 3 40 call f 0 if 0.5 { work 3 3 } } } fn f { work 3 2 "
			"blind if 0.5 { work 2 2 } stop }",
			STEPS);
	g_autoptr(profile_t) profile = sample(program, "lookahead", 10000);
	g_autoptr(analysis_t) analysis = analyse(profile);

	assert_true(sim_score_branches(program, analysis).overlap > 85);
	assert_holds(row_of(program, 0, analysis)->trips, 20);
	assert_holds(row_of(program, 1, analysis)->trips, 20);
}

static void a_saved_profile_gives_the_same_figures(void **state G_GNUC_UNUSED)
{
	g_autoptr(sim_program_t) program = sim_run(sim_cases[0].text, STEPS);

	for_each_live_source(source)
	{
		g_autoptr(profile_t) profile = sample(program, *source, SAMPLES);
		g_autofree char *fault = NULL;
		g_autoptr(GBytes) bytes = profile_pack(profile, true);
		g_autoptr(profile_t) copy = profile_unpack(g_bytes_get_data(bytes, NULL),
							   g_bytes_get_size(bytes), &fault);
		g_autoptr(analysis_t) before = analyse(profile);
		g_autoptr(analysis_t) after = analyse(copy);

		for (uint32_t loop = 0; loop < program->loops->len; loop++) {
			const struct loop_row *a = row_of(program, loop, before),
					      *b = row_of(program, loop, after);

			assert_near(b->trips.value, a->trips.value, 1e-6);
			assert_near(b->trips.low, a->trips.low, 1e-6);
			assert_near(b->row.share.value, a->row.share.value, 1e-6);
		}
	}
}

/* Two runs that are equally long, and in which one loop has 10 trips and 100. */
static void merged_runs_count_by_their_length(void **state G_GNUC_UNUSED)
{
	g_autoptr(sim_program_t) brief =
		sim_run("fn main { loop 10 { work 4 3 } work 5 60 }", STEPS);
	g_autoptr(sim_program_t) slow =
		sim_run("fn main { loop 100 { work 4 3 } work 5 60 }", STEPS);
	const struct sim_loop *a = truth_of(brief, 0), *b = truth_of(slow, 0);

	for_each_live_source(first)
	{
		for_each_live_source(second)
		{
			g_autoptr(profile_t) sum = sample(brief, *first, 1500);
			g_autoptr(profile_t) more = sample(slow, *second, 6000);

			profile_merge(sum, more);

			g_autoptr(analysis_t) analysis = analyse(sum);
			const struct loop_row *row = row_of(brief, 0, analysis);
			double trips = (a->iterations + b->iterations) / (a->visits + b->visits);

			/* Without a rate, nothing says just how much look-ahead's run counts. */
			if (sim_source(*first)->ahead != sim_source(*second)->ahead)
				assert_holds(row->trips, trips);
			else
				assert_near(row->trips.value, trips, 0.1);
			assert_float_equal(
				row->row.share.value,
				100 * (a->cycles + b->cycles) / (brief->cycles + slow->cycles), 3);
		}
	}
}

static void rates_are_absolute_where_events_are_counted(void **state G_GNUC_UNUSED)
{
	g_autoptr(sim_program_t) program =
		sim_run("fn main { loop 40 { work 4 9 } work 5 60 }", STEPS);
	const struct sim_loop *truth = truth_of(program, 0);

	for (const struct sim_source *source = sim_sources; source->name; source++) {
		g_autoptr(profile_t) profile = sample(program, source->name, SAMPLES);
		g_autoptr(analysis_t) analysis = analyse(profile);
		const struct loop_row *row = row_of(program, 0, analysis);

		if (!source->has_cycles && !source->has_timer) {
			assert_int_equal(row->entries_per_s.kind, FIGURE_MISSING);
			assert_int_equal(row->ns_per_iteration.kind, FIGURE_MISSING);
			continue;
		}
		assert_near(row->entries_per_s.value,
			    truth->visits / program->cycles * SIM_GHZ * 1e9, 0.1);
		assert_holds(row->ns_per_iteration, 10.0 / SIM_GHZ);
	}
}

static struct profile *with_visits(const struct sim_program *program, const uint64_t trips[2])
{
	struct profile *profile = sample(program, "lookahead", SAMPLES);
	loc_t branch = loc_make(1, truth_of(program, 0)->last - 5);

	for (int i = 0; i < 2; i++)
		((struct trips_row *)TABLE_GET(&profile->tables[TABLE_TRIPS], 0, branch,
					       TRIPS_VISIT, trips[i], 0))
			->count = 50;
	return profile;
}

static void foreseen_visits_give_a_distribution_if_fair(void **state G_GNUC_UNUSED)
{
	g_autoptr(sim_program_t) program = sim_run("fn main { loop 5|40 { work 4 3 } }", STEPS);
	g_autoptr(profile_t) fair = with_visits(program, (uint64_t[]){ 5, 40 });
	g_autoptr(profile_t) unfair = with_visits(program, (uint64_t[]){ 5, 9 });
	g_autoptr(analysis_t) known = analyse(fair);
	g_autoptr(analysis_t) unknown = analyse(unfair);
	const struct loop_row *row = row_of(program, 0, known);

	assert_int_equal(row->nr_trip_buckets, 6);
	assert_near(row->trip_shares[2], 0.5, 1e-6);
	assert_near(row->trip_shares[5], 0.5, 1e-6);
	assert_int_equal(row_of(program, 0, unknown)->nr_trip_buckets, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trips_do_not_depend_on_the_window),
		cmocka_unit_test(a_loop_never_seen_to_end_has_a_bound),
		cmocka_unit_test(all_cases_meet_the_targets),
		cmocka_unit_test(few_samples_give_wide_intervals),
		cmocka_unit_test(weights_beat_raw_sums_on_a_flat_profile),
		cmocka_unit_test(code_behind_a_stop_is_no_colder),
		cmocka_unit_test(a_window_that_stops_in_a_callee_returns_to_its_caller),
		cmocka_unit_test(a_saved_profile_gives_the_same_figures),
		cmocka_unit_test(merged_runs_count_by_their_length),
		cmocka_unit_test(rates_are_absolute_where_events_are_counted),
		cmocka_unit_test(foreseen_visits_give_a_distribution_if_fair),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
