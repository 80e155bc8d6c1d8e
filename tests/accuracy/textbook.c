/* Textbook algorithms, whose loops were not shaped with the estimators in mind. */
#include "truth.h"

#include <string.h>

#define SIDE 96
#define SIEVE 400000
#define LETTERS 700
#define CARDS 900

static uint64_t seed = 1;

static NOINLINE void multiply(double *c, const double *a, const double *b, long n)
{
	for (long i = 0; i < n; i++)
		for (long j = 0; j < n; j++) {
			double sum = 0;

			for (long k = 0; k < n; k++)
				sum += a[i * n + k] * b[k * n + j];
			c[i * n + j] = sum;
		}
}

static void run_multiply(struct truth *loops)
{
	static double a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];
	long n = SIDE;

	KEEP(n);
	for (int round = 0; round < 8; round++) {
		multiply(round & 1 ? c : a, round & 1 ? a : c, b, n);
		count(&loops[0], n * n, n * n * n);
		count(&loops[1], n, n * n);
		count(&loops[2], 1, n);
	}
}

static NOINLINE void strike(char *composite, long prime, long n)
{
	for (long i = prime * prime; i < n; i += prime) {
		composite[i] = 1;
		KEEP(i);
	}
}

static void run_sieve(struct truth *loops)
{
	static char composite[SIEVE];

	for (int round = 0; round < 8; round++)
		for (long i = 2; i * i < SIEVE; i++) {
			if (composite[i])
				continue;
			strike(composite, i, SIEVE);
			count(loops, 1, (SIEVE - i * i + i - 1) / i);
		}
}

static NOINLINE int common_length(const char *a, const char *b, int *row, long n)
{
	for (long i = 0; i < n; i++) {
		int diagonal = 0;

		for (long j = 1; j <= n; j++) {
			int above = row[j], best = above > row[j - 1] ? above : row[j - 1];

			row[j] = a[i] == b[j - 1] ? diagonal + 1 : best;
			diagonal = above;
		}
	}
	return row[n];
}

static void run_common_length(struct truth *loops)
{
	static char text[2 * LETTERS];
	static int row[LETTERS + 1];
	long n = LETTERS;

	KEEP(n);
	for (int round = 0; round < 4; round++) {
		for (long i = 0; i < 2 * n; i++)
			text[i] = (char)(MIX(seed) >> 60);
		memset(row, 0, sizeof(row));
		seed += common_length(text, text + n, row, n);
		count(&loops[0], n, n * n);
		count(&loops[1], 1, n);
	}
}

/* Returns how many cards moved. The one before the first is lower than any. */
static NOINLINE long insert(long *hand, long at)
{
	long card = hand[at], to = at;

	do {
		hand[to] = hand[to - 1];
		to--;
	} while (hand[to] > card);
	hand[to + 1] = card;
	return at - to;
}

static void run_insert(struct truth *loops)
{
	static long hand[CARDS];

	for (int round = 0; round < 30; round++)
		for (long at = 1; at < CARDS; at++) {
			hand[at] = 1 + (long)(MIX(seed) >> 20);
			count(loops, 1, insert(hand, at));
		}
}

static NOINLINE long escape(double re, double im, long most)
{
	double x = 0, y = 0;
	long n = 0;

	do {
		double next = x * x - y * y + re;

		y = 2 * x * y + im;
		x = next;
	} while (++n < most && x * x + y * y < 4);
	return n;
}

static void run_escape(struct truth *loops)
{
	long most = 200;

	KEEP(most);
	for (int row = 0; row < 160; row++)
		for (int column = 0; column < 200; column++)
			count(loops, 1, escape(column / 80.0 - 2, row / 80.0 - 1, most));
}

int main(int argc, char **argv)
{
	struct phase phases[] = {
		{ run_multiply, 3, { { "multiply", 3 }, { "multiply", 2 }, { "multiply", 1 } } },
		{ run_sieve, 1, { { "strike", 1 } } },
		{ run_common_length, 2, { { "common_length", 2 }, { "common_length", 1 } } },
		{ run_insert, 1, { { "insert", 1 } } },
		{ run_escape, 1, { { "escape", 1 } } },
	};

	return run_phases(argc, argv, phases, LENGTH(phases), 0);
}
