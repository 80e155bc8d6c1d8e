/* Nested loops: a selection sort, a long triangle, and three levels. */
#include "truth.h"

static NOINLINE void selection_sort(int *numbers, int n)
{
	for (int i = 0; i < n - 1; i++) {
		int least = i;

		for (int j = i + 1; j < n; j++)
			if (numbers[j] < numbers[least])
				least = j;

		int first = numbers[i];

		numbers[i] = numbers[least];
		numbers[least] = first;
	}
}

static void run_sort(struct truth *loops)
{
	static uint64_t x = 1;
	int numbers[500] = { 0 }, n = 500;

	KEEP(n);
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < n; i++)
			numbers[i] = (int)(MIX(x) >> 40);
		selection_sort(numbers, n);
		count(&loops[0], n - 1, n * (n - 1) / 2);
		count(&loops[1], 1, n - 1);
	}
}

static NOINLINE uint64_t triangle(uint64_t x, long n)
{
	for (long i = 1; i <= n; i++)
		for (long j = 0; j < i; j++) {
			MIX(x);
			KEEP(x);
		}
	return x;
}

static void run_triangle(struct truth *loops)
{
	long n = 3000;

	KEEP(n);
	triangle(1, n);
	count(&loops[0], n, n * (n + 1) / 2);
	count(&loops[1], 1, n);
}

static NOINLINE uint64_t three_deep(uint64_t x, long a, long b, long c)
{
	for (long i = 0; i < a; i++)
		for (long j = 0; j < b; j++)
			for (long k = 0; k < c; k++) {
				MIX(x);
				KEEP(x);
			}
	return x;
}

static void run_three_deep(struct truth *loops)
{
	long a = 12, b = 25, c = 40;
	uint64_t x = 1;

	KEEP(a);
	KEEP(b);
	KEEP(c);
	for (int round = 0; round < 300; round++) {
		x = three_deep(x, a, b, c);
		count(&loops[0], a * b, a * b * c);
		count(&loops[1], a, a * b);
		count(&loops[2], 1, a);
	}
}

int main(int argc, char **argv)
{
	struct phase phases[] = {
		{ run_sort, 2, { { "selection_sort", 2 }, { "selection_sort", 1 } } },
		{ run_triangle, 2, { { "triangle", 2 }, { "triangle", 1 } } },
		{ run_three_deep,
		  3,
		  { { "three_deep", 3 }, { "three_deep", 2 }, { "three_deep", 1 } } },
	};

	return run_phases(argc, argv, phases, LENGTH(phases), 0);
}
