/*
 * Prints estimate, interval and truth for simulated programs under every kind of source.
 *
 *   simulate [SEEDS [PATTERN [SAMPLES [FIRST]]]]
 *
 * PATTERN is a glob for "program/source". FIRST numbers the first random program: another number
 * gives programs that nothing was tuned on.
 *
 * The first seed's figures are shown, and all are counted. Fails if a target is missed.
 */
#include <stdlib.h>

#include "support/sim.h"

#define STEPS 1000000
#define RANDOM_PROGRAMS 12
#define VIEWS (VIEW_BIT(VIEW_LOOPS) | VIEW_BIT(VIEW_BRANCHES))

struct suite {
	unsigned int nr_seeds;
	const char *pattern;
	unsigned int nr_samples, first;
	struct sim_score *scores; /* for each source */
};

static void run_source(struct suite *suite, const struct sim_program *program,
		       const struct sim_source *source, bool is_flat)
{
	for (unsigned int seed = 1; seed <= (is_flat ? 1 : suite->nr_seeds); seed++) {
		struct profile *profile =
			sim_sample(program, source, "simulated", suite->nr_samples, seed);
		struct filter everything = { 0 };
		struct analysis *analysis = analysis_new(profile, &everything, VIEWS);

		sim_score_loops(&suite->scores[source - sim_sources], program, source, analysis,
				seed == 1 ? stdout : NULL);
		if (is_flat) {
			struct sim_branch_score score = sim_score_branches(program, analysis);

			printf("%-15s %u branches overlap by %.1f%%; taken shares are %.2f points "
			       "off, "
			       "and %.0f%% of their intervals hold\n",
			       source->name, analysis->rows[VIEW_BRANCHES]->len, score.overlap,
			       score.taken_error, score.taken_hold);
		}
		analysis_free(analysis);
		profile_free(profile);
	}
}

static void run_program(struct suite *suite, const char *name, const char *text, bool is_flat)
{
	struct sim_program *program = NULL;

	for (const struct sim_source *source = sim_sources; source->name; source++) {
		g_autofree char *both = g_strdup_printf("%s/%s", name, source->name);

		if (!g_pattern_match_simple(suite->pattern, both))
			continue;
		if (!program) {
			program = sim_run(text, is_flat ? 5 * STEPS : STEPS);
			printf("\n%-36s %7s %25s %7s   %25s %7s   %25s %7s\n", name, "exits",
			       "trips", "truth", "share", "truth", "cycles/iteration", "truth");
		}
		run_source(suite, program, source, is_flat);
	}
	if (program)
		sim_free(program);
}

static void add_tally(struct sim_tally *sum, const struct sim_tally *tally)
{
	printf("  %5u/%-5u %5u/%-5u", tally->near, tally->due, tally->hold, tally->intervals);
	*sum = (struct sim_tally){ sum->due + tally->due, sum->near + tally->near,
				   sum->open + tally->open, sum->intervals + tally->intervals,
				   sum->hold + tally->hold };
}

static bool report(const char *title, const struct sim_tally *tally)
{
	printf("%s: %.1f%% of %u, and %.1f%% left open; the truth is in %.1f%% of %u intervals\n",
	       title, 100.0 * tally->near / MAX(tally->due, 1), tally->due,
	       100.0 * tally->open / MAX(tally->due, 1),
	       100.0 * tally->hold / MAX(tally->intervals, 1), tally->intervals);
	return sim_tally_passes(tally);
}

static bool summarise(const struct suite *suite)
{
	struct sim_score all = { 0 };
	bool met;

	printf("\n! is off target, * is outside its interval\n\n%-15s  %11s %11s  %11s %11s  %11s "
	       "%11s  %s\n",
	       "source", "trips near", "hold", "share near", "hold", "cycles near", "hold",
	       "no row");
	for (const struct sim_source *source = sim_sources; source->name; source++) {
		const struct sim_score *score = &suite->scores[source - sim_sources];

		printf("%-15s", source->name);
		add_tally(&all.trips, &score->trips);
		add_tally(&all.shares, &score->shares);
		add_tally(&all.cycles, &score->cycles);
		printf("  %6u\n", score->unfound);
	}
	met = report("\nTrips within 15%, given 200 exits", &all.trips);
	met &= report("Shares within 3 points", &all.shares);
	met &= report("Cycles per iteration within 25%", &all.cycles);
	return met && all.shares.intervals;
}

int main(int argc, char **argv)
{
	struct suite suite = {
		.nr_seeds = argc > 1 ? strtoul(argv[1], NULL, 10) : 10,
		.pattern = argc > 2 ? argv[2] : "*",
		.nr_samples = argc > 3 ? strtoul(argv[3], NULL, 10) : 10000,
		.first = argc > 4 ? strtoul(argv[4], NULL, 10) : 0,
	};
	size_t nr_sources = 0;
	bool met;

	while (sim_sources[nr_sources].name)
		nr_sources++;
	suite.scores = g_new0(struct sim_score, nr_sources);
	for (const struct sim_case *sample = sim_cases; sample->name; sample++)
		run_program(&suite, sample->name, sample->text, false);
	for (unsigned int i = 0; i < RANDOM_PROGRAMS + 2; i++) {
		bool is_flat = i >= RANDOM_PROGRAMS;
		uint32_t nr_functions = !is_flat ? 6 : i == RANDOM_PROGRAMS ? 200 : 2000;
		g_autofree char *text = sim_random_program(nr_functions, suite.first + i);
		g_autofree char *name = g_strdup_printf(is_flat ? "flat-%u" : "random-%u",
							is_flat ? nr_functions : suite.first + i);

		run_program(&suite, name, text, is_flat);
	}
	met = summarise(&suite);
	g_free(suite.scores);
	return !met;
}
