#include "capture/lookahead/clock_rate.h"

#include "base/clock.h"

#define ROUNDS 10000
#define TRIES 8
/* A 32-bit imul takes three cycles on Intel's cores since Core 2, and on AMD's since Zen. */
#define CYCLES_PER_ROUND (4 * 3)

static uint64_t time_chain(void)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	uint32_t product = 3;

	for (int round = 0; round < ROUNDS; round++)
		asm volatile(".rept 4\n\timul %0, %0\n.endr" : "+r"(product) : : "cc");
	return clock_ns(CLOCK_MONOTONIC) - start_ns;
}

void clock_rate_tally(struct profile *profile)
{
	uint64_t least_ns = UINT64_MAX;

	/* The quickest try is the one that was not interrupted. */
	for (int i = 0; i < TRIES; i++) {
		uint64_t ns = time_chain();

		least_ns = MIN(least_ns, ns);
	}
	profile_tally(profile, TALLY_TIME, TIME_CLOCK_NS, least_ns);
	profile_tally(profile, TALLY_TIME, TIME_CLOCK_CYCLES, ROUNDS * CYCLES_PER_ROUND);
}
