/* Loops of a fixed number of trips, from 2 to 100,000. */
#include "truth.h"

#define FIXED(trips, rounds)                                                                       \
	static NOINLINE uint64_t trips_##trips(uint64_t x, long n)                                 \
	{                                                                                          \
		for (long i = 0; i < n; i++) {                                                     \
			MIX(x);                                                                    \
			MIX(x);                                                                    \
			MIX(x);                                                                    \
			MIX(x);                                                                    \
			KEEP(x);                                                                   \
		}                                                                                  \
		return x + (trips); /* or the compiler would merge them */                         \
	}                                                                                          \
	static void run_##trips(struct truth *loops)                                               \
	{                                                                                          \
		uint64_t x = 1;                                                                    \
		long n = trips;                                                                    \
		KEEP(n);                                                                           \
		for (long round = 0; round < (rounds); round++)                                    \
			x = trips_##trips(x, n);                                                   \
		count(loops, rounds, (uint64_t)(rounds) * (trips));                                \
	}

FIXED(2, 400000)
FIXED(7, 100000)
FIXED(60, 13000)
FIXED(1000, 700)
FIXED(12000, 70)
FIXED(100000, 9)

int main(int argc, char **argv)
{
	struct phase phases[] = {
		{ run_2, 0, { { "trips_2", 1 } } },
		{ run_7, 1, { { "trips_7", 1 } } },
		{ run_60, 1, { { "trips_60", 1 } } },
		{ run_1000, 1, { { "trips_1000", 1 } } },
		{ run_12000, 1, { { "trips_12000", 1 } } },
		{ run_100000, 1, { { "trips_100000", 1 } } },
	};

	return run_phases(argc, argv, phases, LENGTH(phases), 0);
}
