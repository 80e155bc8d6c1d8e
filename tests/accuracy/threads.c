/* Two threads: one in a long loop, one going through a fast, a middling and a slow loop in turn. */
#include "truth.h"

#include <x86intrin.h>

#define LOOP(name, body)                                                                           \
	static NOINLINE uint64_t name(uint64_t x, long n)                                          \
	{                                                                                          \
		for (long i = 0; i < n; i++) {                                                     \
			body;                                                                      \
			KEEP(x);                                                                   \
		}                                                                                  \
		return x;                                                                          \
	}

LOOP(alone, MIX(x))
LOOP(fast, x += i)
LOOP(middling, MIX(x); MIX(x))
LOOP(slow, MIX(x); x /= i + 3; MIX(x); x /= i + 5; MIX(x); x /= i + 7; MIX(x); x /= i + 9)

static void run_alone(struct truth *loops)
{
	long n = 3000000;

	KEEP(n);
	alone(1, n);
	count(loops, 1, n);
}

static uint64_t ticks(void)
{
	_mm_lfence();
	return __rdtsc();
}

/* These are too short to time by the thread's clock, so its time is split by the TSC's ticks. */
static void run_in_turn(struct truth *loops)
{
	uint64_t start = thread_ns(), spent[3] = { 0 }, x = 1;
	long trips[3] = { 2000, 300, 50 };

	for (int i = 0; i < 3; i++)
		KEEP(trips[i]);
	for (int round = 0; round < 1000; round++) {
		uint64_t at[4];

		at[0] = ticks();
		x = fast(x, trips[0]);
		at[1] = ticks();
		x = middling(x, trips[1]);
		at[2] = ticks();
		x = slow(x, trips[2]);
		at[3] = ticks();
		/* A round in which the thread was preempted says nothing of the split. */
		if (at[3] - at[0] < 200000) {
			spent[0] += at[1] - at[0];
			spent[1] += at[2] - at[1];
			spent[2] += at[3] - at[2];
		}
	}

	uint64_t took = thread_ns() - start;

	for (int i = 0; i < 3; i++) {
		count(&loops[i], 1000, 1000 * trips[i]);
		loops[i].ns += took * spent[i] / (spent[0] + spent[1] + spent[2] + 1);
	}
}

int main(int argc, char **argv)
{
	struct phase phases[] = {
		{ run_alone, 1, { { "alone", 1 } } },
		{ run_in_turn, 0, { { "fast", 1 }, { "middling", 1 }, { "slow", 1 } } },
	};

	return run_phases(argc, argv, phases, LENGTH(phases), 1);
}
