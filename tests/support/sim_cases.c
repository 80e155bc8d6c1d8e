/* The simulated programs. sim.h has their language. */
#include "support/sim.h"

const struct sim_case sim_cases[] = {
	{ "three-speeds", "fn main { loop 1000 { work 2 0 } loop 100 { work 5 11 } "
			  "loop 20 { work 3 4|299 } }" },
	{ "short", "fn main { loop 2 { work 6 20 } for 3 { work 9 9 } while 5 { work 8 6 } "
		   "loop 12 { work 3 2 } }" },
	{ "long", "fn main { loop 100000 { work 4 1 } loop 5000 { work 9 30 } }" },
	{ "sort",
	  "fn main { for 499 { work 4 2 for 499! { work 12 3 if 0.02 { work 2 15 } work 1 1 } "
	  "work 20 25 } }" },
	{ "nested",
	  "fn main { loop 10 { work 5 200 loop 30 { work 6 30 loop 8 { work 4 3 } } } }" },
	{ "random-trips", "fn main { loop ~40 { work 5 4 } work 3 15 while 1-200 { work 9 2 } "
			  "for 2|300 { work 7 1 } }" },
	{ "early-exit", "fn main { loop 500 { work 4 2 break 0.01 work 4 2 } work 5 20 }" },
	{ "several-exits", "fn main { while 300 { work 3 1 break 0.005 work 6 9 if 0.3 { "
			   "break 0.02 work 2 4 } break 0.002 } loop 50 { work 8 8 } }" },
	{ "call", "fn main { loop 200 { work 2 1 call leaf 0 } loop 60 { work 3 3 call leaf 0 "
		  "call other 0 } } fn leaf { work 12 14 } fn other { if 0.5 { work 9 40 } }" },
	{ "two-callers", "fn main { loop 40 { call sum 10 } loop 5 { call sum 400 } } "
			 "fn sum { work 2 2 loop arg { work 4 2 } }" },
	{ "unrolled", "fn main { loop 62 { work 40 12 } loop 3 { work 5 30 } work 10 60 }" },
	{ "set-up", "fn main { work 8 150 loop 100 { work 3 0 } work 8 150 call rest 0 } "
		    "fn rest { loop 10 { work 5 10 } }" },
	{ "branchy", "fn main { loop 150 { work 3 1 if 0.5 { work 4 18 } if 0.1 { work 7 90 } "
		     "if 0.9 { work 2 1 } } loop 400 { work 4 3 } }" },
	{ "irreducible", "fn main { loop 20 { work 3 30 tangle 60 { work 5 4 work 5 4 } } }" },
	{ "recursive", "fn main { call tree 0 } fn tree { loop 25 { work 6 5 } "
		       "if 0.45 { call tree 0 call tree 0 } }" },
	{ "cold-part",
	  "fn main { loop 120 { work 5 3 cold 0.05 { work 9 40 } work 2 1 } work 4 90 }" },
	{ "stops", "fn main { loop 30 { if 0.5 { work 3 2 stop work 3 2 } if 0.5 { work 6 5 } "
		   "work 2 2 } stop loop 80 { work 4 3 } loop 6 { work 5 20 } }" },
	{ "blind-exit", "fn main { loop 50 { loop 200 { work 9 8 blind break 0.05 work 2 1 } "
			"loop 40 { work 3 2 } } }" },
	{ "phases", "fn main { loop 3000 { call sum 20 } loop 200 { call sum 300 } "
		    "loop 2000 { work 9 60 if 0.5 { work 3 3 } } } "
		    "fn sum { work 2 2 loop arg { work 4 2 } }" },
	/* These were written after the estimators' constants were chosen. */
	{ "late-hash",
	  "fn main { loop 700 { work 8 2|180 while ~2 { work 6 2|90 break 0.3 } call mix 0 } } "
	  "fn mix { work 14 9 }" },
	{ "late-parser",
	  "fn main { while 900 { work 3 2 if 0.6 { loop ~7 { work 4 2 } } if 0.15 { for 1-60 { "
	  "work 5 2 if 0.1 { work 4 25 } } } cold 0.01 { work 30 400 } } }" },
	{ "late-stencil",
	  "fn main { for 64 { work 9 12 loop 62 { work 22 7 } loop 2 { work 7 9 } } "
	  "loop 4096 { work 4 1|3 } }" },
	{ "late-merge",
	  "fn main { call half 0 } fn half { if 0.48 { call half 0 call half 0 } work 6 8 "
	  "tangle 1-90 { work 4 2|18 if 0.5 { work 3 1 } work 2 1 } }" },
	{ 0 },
};

struct writer {
	GString *text;
	GRand *random;
	uint32_t function, nr_functions;
};

static int between(struct writer *writer, int low, int high)
{
	return g_rand_int_range(writer->random, low, high + 1);
}

/* Only the first half of the functions call, and only the second half, so that a run ends. */
static void write_body(struct writer *writer, int depth, int nr_loops)
{
	static const char *const loops[] = { "loop", "loop", "for", "while" };
	static const double odds[] = { 0.01, 0.05, 0.2, 0.5, 0.8, 0.97 };

	for (int left = between(writer, 1, depth ? 3 : 6); left; left--) {
		int size = between(writer, 1, 12), kind = depth < 3 ? between(writer, 0, 9) : 9;
		int cycles = between(writer, 0, 15) ? between(writer, 1, size)
						    : between(writer, 20, 200);

		g_string_append_printf(writer->text, " work %d %d", size, cycles);
		if (kind < 4) {
			g_string_append_printf(writer->text, " if %g {",
					       odds[between(writer, 0, 5)]);
			write_body(writer, depth + 1, nr_loops);
			g_string_append(writer->text, " }");
		} else if (kind == 4 && nr_loops < 2) {
			g_string_append_printf(writer->text, " %s %s%d {",
					       loops[between(writer, 0, 3)],
					       between(writer, 0, 1) ? "~" : "",
					       between(writer, 2, between(writer, 0, 7) ? 6 : 120));
			write_body(writer, depth + 1, nr_loops + 1);
			g_string_append(writer->text, " }");
		} else if (kind == 5 && writer->function < writer->nr_functions / 2) {
			g_string_append_printf(writer->text, " call f%d 0",
					       between(writer, (int)writer->nr_functions / 2,
						       (int)writer->nr_functions - 1));
		}
	}
}

char *sim_random_program(uint32_t nr_functions, uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct writer writer = { g_string_new("fn main {"), random, 0, nr_functions };

	for (uint32_t i = 0; i < (nr_functions + 1) / 2; i++)
		g_string_append_printf(writer.text, " if %g { call f%u 0 }",
				       1.0 / between(&writer, 1, 8), i);
	for (; writer.function < nr_functions; writer.function++) {
		g_string_append_printf(writer.text, " } fn f%u {", writer.function);
		write_body(&writer, 0, 0);
	}
	g_string_append(writer.text, " }");
	return g_string_free(writer.text, false);
}
