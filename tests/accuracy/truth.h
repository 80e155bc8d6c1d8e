/*
 * The frame of a program that counts and times its own loops. Its phases take turns for a few
 * milliseconds each until the time is up. It then prints a line for each loop:
 * function, depth, iterations, entries and nanoseconds (0 if the loop was not timed), and then
 * its whole CPU time.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
/* Keeps a value from the optimiser, so that the machine's loop is the source's. */
#define KEEP(value) __asm__ volatile("" : "+r"(value))
#define MIX(x) ((x) = ((x) ^ (x) >> 29) * 0xbf58476d1ce4e5b9ULL + 1)
#define LENGTH(array) (sizeof(array) / sizeof(*(array)))

struct truth {
	const char *function;
	int depth;
	uint64_t iterations, entries, ns;
};

/* A phase adds its counts to `loops`. The frame adds the time to the first `nr_timed` of them. */
struct phase {
	void (*run)(struct truth *loops);
	int nr_timed;
	struct truth loops[4];
};

struct worker {
	struct phase *phases;
	size_t nr_phases;
	time_t end;
};

static inline void count(struct truth *loop, uint64_t entries, uint64_t iterations)
{
	loop->entries += entries;
	loop->iterations += iterations;
}

static uint64_t thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void *work(void *data)
{
	struct worker *worker = data;

	for (size_t turn = 0; time(NULL) < worker->end; turn++) {
		struct phase *phase = &worker->phases[turn % worker->nr_phases];
		uint64_t start = thread_ns();

		phase->run(phase->loops);

		uint64_t took = thread_ns() - start;

		for (int i = 0; i < phase->nr_timed; i++)
			phase->loops[i].ns += took;
	}
	return NULL;
}

/* PROGRAM SECONDS. With `threaded`, each phase runs in a thread of its own. */
static int run_phases(int argc, char **argv, struct phase *phases, size_t nr, int threaded)
{
	time_t end = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 10);
	struct worker workers[16];
	pthread_t threads[16];
	size_t nr_threads = threaded ? nr : 1;

	for (size_t i = 0; i < nr_threads; i++) {
		workers[i] = (struct worker){ phases + i, threaded ? 1 : nr, end };
		pthread_create(&threads[i], NULL, work, &workers[i]);
	}
	for (size_t i = 0; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < nr; i++)
		for (struct truth *loop = phases[i].loops; loop < phases[i].loops + 4; loop++)
			if (loop->function)
				printf("loop %s %d %lu %lu %lu\n", loop->function, loop->depth,
				       loop->iterations, loop->entries, loop->ns);
	printf("total %.0f\n", 1e9 * (double)clock() / CLOCKS_PER_SEC);
	return 0;
}
