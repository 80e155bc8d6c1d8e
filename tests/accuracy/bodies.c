/* Loops with a call in the body, with two callers, unrolled, vectorised, and missing the cache. */
#include "truth.h"

#define VECTORS 512
#define NODES (1 << 23)

typedef uint32_t vector __attribute__((vector_size(16)));

static NOINLINE uint64_t scramble(uint64_t x)
{
	MIX(x);
	return MIX(x);
}

static NOINLINE uint64_t calling(uint64_t x, long n)
{
	for (long i = 0; i < n; i++)
		x = scramble(x);
	return x;
}

static void run_calling(struct truth *loops)
{
	static uint64_t x;
	long n = 150;

	KEEP(n);
	for (int round = 0; round < 8000; round++)
		x = calling(x, n);
	count(loops, 8000, 8000 * n);
}

static NOINLINE uint64_t shared(uint64_t x, long n)
{
	for (long i = 0; i < n; i++) {
		MIX(x);
		KEEP(x);
	}
	return x;
}

static void run_shared(struct truth *loops)
{
	uint64_t x = 1;

	for (int round = 0; round < 3000; round++)
		x = shared(shared(x, 20) + 1, 900);
	count(loops, 6000, 3000 * 920);
}

static NOINLINE uint64_t unrolled(const uint32_t *numbers, long n)
{
	uint64_t sum = 0;

	for (long i = 0; i < n; i += 4) {
		sum = sum * 31 + numbers[i];
		sum = sum * 31 + numbers[i + 1];
		sum = sum * 31 + numbers[i + 2];
		sum = sum * 31 + numbers[i + 3];
		KEEP(sum);
	}
	return sum;
}

static void run_unrolled(struct truth *loops)
{
	static uint32_t numbers[1200];
	long n = LENGTH(numbers);

	KEEP(n);
	for (int round = 0; round < 4000; round++)
		numbers[0] = unrolled(numbers, n);
	count(loops, 4000, 1000 * n);
}

static NOINLINE void vectorised(vector *into, const vector *from, long n)
{
	for (long i = 0; i < n; i++)
		into[i] += from[i] ^ from[i] >> 3;
}

static void run_vectorised(struct truth *loops)
{
	static vector a[VECTORS], b[VECTORS];
	long n = VECTORS;

	KEEP(n);
	for (int round = 0; round < 12000; round++)
		vectorised(round & 1 ? a : b, round & 1 ? b : a, n);
	count(loops, 12000, 12000 * n);
}

static uint32_t links[NODES];

static NOINLINE uint32_t chase(uint32_t at, long n)
{
	for (long i = 0; i < n; i++)
		at = links[at];
	return at;
}

static void run_chase(struct truth *loops)
{
	static uint32_t at;
	long n = 30;

	KEEP(n);
	for (int round = 0; round < 3000; round++)
		at = chase(at, n);
	count(loops, 3000, 3000 * n);
}

int main(int argc, char **argv)
{
	struct phase phases[] = {
		{ run_calling, 1, { { "calling", 1 } } },
		{ run_shared, 1, { { "shared", 1 } } },
		{ run_unrolled, 1, { { "unrolled", 1 } } },
		{ run_vectorised, 1, { { "vectorised", 1 } } },
		{ run_chase, 1, { { "chase", 1 } } },
	};

	/* A full-period congruence: one cycle through every node. */
	for (uint32_t i = 0; i < NODES; i++)
		links[i] = (i * 1664525 + 1013904223) % NODES;
	return run_phases(argc, argv, phases, LENGTH(phases), 0);
}
