/* Loops whose data decides when they end: no bound, an early exit, several exits. */
#include "truth.h"

#define KEYS 600

static NOINLINE uint64_t until_rare(uint64_t *state)
{
	uint64_t x = *state, n = 0;

	do {
		MIX(x);
		n++;
	} while (x >> 58);
	*state = x;
	return n;
}

static void run_until_rare(struct truth *loops)
{
	static uint64_t x = 1;

	for (int round = 0; round < 50000; round++)
		count(loops, 1, until_rare(&x));
}

static NOINLINE long search(const uint64_t *keys, long n, uint64_t wanted)
{
	long i = 0;

	for (; i < n; i++)
		if (keys[i] * keys[i] * keys[i] == wanted)
			break;
	return i;
}

static void run_search(struct truth *loops)
{
	static uint64_t keys[KEYS], x = 1;
	long n = KEYS;

	KEEP(n);
	for (long i = 0; i < n; i++)
		keys[i] = i;
	for (int round = 0; round < 25000; round++) {
		uint64_t key = (MIX(x) >> 32) % KEYS;

		count(loops, 1, search(keys, n, key * key * key) + 1);
	}
}

static NOINLINE long three_exits(uint64_t *state, long n)
{
	uint64_t x = *state;
	long i = 0;

	while (i++ < n) {
		if (!(MIX(x) >> 57))
			break;
		if (MIX(x) >> 56 == 7)
			break;
	}
	*state = x;
	return i > n ? n : i;
}

static void run_three_exits(struct truth *loops)
{
	static uint64_t x = 1;
	long n = 100;

	KEEP(n);
	for (int round = 0; round < 30000; round++)
		count(loops, 1, three_exits(&x, n));
}

static NOINLINE uint64_t random_length(uint64_t x, long n)
{
	for (long i = 0; i < n; i++) {
		MIX(x);
		KEEP(x);
	}
	return x;
}

static void run_random_length(struct truth *loops)
{
	static uint64_t seed = 1, x;

	for (int round = 0; round < 1500; round++) {
		long n = 1 + (long)(MIX(seed) >> 52);

		x = random_length(x, n);
		count(loops, 1, n);
	}
}

int main(int argc, char **argv)
{
	struct phase phases[] = {
		{ run_until_rare, 1, { { "until_rare", 1 } } },
		{ run_search, 1, { { "search", 1 } } },
		{ run_three_exits, 1, { { "three_exits", 1 } } },
		{ run_random_length, 1, { { "random_length", 1 } } },
	};

	return run_phases(argc, argv, phases, LENGTH(phases), 0);
}
