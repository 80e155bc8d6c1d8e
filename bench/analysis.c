/* analysis FUNCTIONS SOURCE: times the analysis of a flat simulated profile, ten blocks a function.
 */
#include <stdlib.h>
#include <time.h>

#include "support/sim.h"

#define STEPS_PER_FUNCTION 150
#define SAMPLES_PER_FUNCTION 5

static char *flat_program(unsigned int nr_functions)
{
	GString *text = g_string_new("fn main {");

	for (unsigned int i = 0; i < nr_functions; i++)
		g_string_append_printf(text, " call f%u 0", i);
	for (unsigned int i = 0; i < nr_functions; i++)
		g_string_append_printf(
			text,
			" } fn f%u { work 3 %u if 0.5 { work 4 3 } loop ~3 { work 5 4 "
			"if 0.3 { work 2 9 } } if 0.02 { stop } work 2 1",
			i, 1 + i % 7);
	g_string_append(text, " }");
	return g_string_free(text, false);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	unsigned int nr = strtoul(argv[1], NULL, 10);
	g_autofree char *text = flat_program(nr);
	struct sim_program *program = sim_run(text, STEPS_PER_FUNCTION * nr);
	struct profile *profile =
		sim_sample(program, sim_source(argv[2]), "flat", SAMPLES_PER_FUNCTION * nr, 1);
	struct filter everything = { 0 };
	clock_t start = clock();
	struct analysis *analysis =
		analysis_new(profile, &everything, VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS));
	double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
	unsigned int nr_blocks = analysis->rows[VIEW_BLOCKS]->len;

	printf("%-10s %8u blocks %7u loops %7.3f s CPU %5.2f us a block\n", argv[2], nr_blocks,
	       analysis->rows[VIEW_LOOPS]->len, seconds, 1e6 * seconds / nr_blocks);
	analysis_free(analysis);
	profile_free(profile);
	sim_free(program);
	return 0;
}
