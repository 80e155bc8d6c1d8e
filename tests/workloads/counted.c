/* counted SECONDS: goes round an outer loop of 300 trips, around an inner one of 50,000. */
#include <stdlib.h>
#include <time.h>

static __attribute__((noinline)) unsigned long nest(unsigned long x, long outer, long inner)
{
	for (long i = 0; i < outer; i++)
		for (long j = 0; j < inner; j++)
			x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9 + 1;
	return x;
}

int main(int argc, char **argv)
{
	volatile unsigned long x = 1;
	volatile long outer = 300, inner = 50000;

	while (argc > 1 && clock() < strtol(argv[1], NULL, 10) * CLOCKS_PER_SEC)
		x = nest(x, outer, inner);
	return 0;
}
