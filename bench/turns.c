/*
 * turns WORK TURNS IN OUT [lead]: one of two copies that take turns at the same piece of work, so
 * that whatever else slows the machine slows both. They pass their times through the FIFOs IN and
 * OUT, and the one that leads prints by what percentage the other was slower.
 */
#include <err.h>
#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"

#define NR_NUMBERS 40000
#define NR_LINKS (1 << 15)

static uint32_t numbers[NR_NUMBERS], links[NR_LINKS];
static volatile uint32_t sink;
static int there[2], back[2];

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void multiply(void)
{
	uint32_t value = sink;

	for (uint32_t i = 0; i < 6000000; i++)
		value = value * value + i;
	sink = value;
}

static void compress_numbers(void)
{
	static unsigned char packed[2 * sizeof(numbers)];
	unsigned long size = sizeof(packed);

	compress2(packed, &size, (const void *)numbers, sizeof(numbers), 5);
}

/* Lives in the second-level cache, which each interrupt disturbs. */
static void chase(void)
{
	uint32_t at = 0;

	for (uint32_t i = 0; i < 2000000; i++)
		at = links[at];
	sink = at;
}

static void *answer(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	return unused;
}

/* Some 20 us of work between switches, as in a busy server. */
static void serve(void)
{
	char byte = 0;

	for (int request = 0; request < 300; request++) {
		for (uint32_t i = 0; i < 20000; i++)
			sink = sink * 31 + i;
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			err(1, "pipe");
	}
}

static void spawn(void)
{
	char *arguments[] = { "turns", "once", NULL };
	pid_t pid;

	if (posix_spawn(&pid, "/proc/self/exe", NULL, NULL, arguments, environ))
		errx(1, "cannot spawn");
	waitpid(pid, NULL, 0);
}

static const struct work {
	const char *name;
	void (*run)(void);
	bool in_thread; /* which is born after the profiler has attached */
} works[] = {
	{ "multiply", multiply, false }, { "zlib", compress_numbers, false },
	{ "chase", chase, false },	 { "thread", compress_numbers, true },
	{ "server", serve, false },	 { "spawn", spawn, false },
};

static void prepare(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	pthread_t thread;

	for (uint32_t i = 0; i < NR_NUMBERS; i++)
		numbers[i] = g_rand_int_range(random, 0, 3000);
	for (uint32_t i = 1; i < NR_LINKS; i++) {
		uint32_t after = g_rand_int_range(random, 0, (int)i);

		links[i] = links[after];
		links[after] = i;
	}
	if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, answer, NULL))
		err(1, "cannot start a thread");
}

static double cpu_ns(void)
{
	struct rusage children;

	getrusage(RUSAGE_CHILDREN, &children);
	return (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) +
	       1e9 * (double)(children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
	       1e3 * (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec);
}

struct game {
	const struct work *work;
	long turns;
	int in, out;
	bool leads;
};

/* Without the outer fifths, which are the machine's hiccups. */
static double trimmed_mean(double *values, long nr)
{
	long cut = nr / 5;
	double sum = 0;

	qsort(values, nr, sizeof(*values), by_value);
	for (long i = cut; i < nr - cut; i++)
		sum += values[i];
	return sum / (double)(nr - 2 * cut);
}

static double hear(const struct game *game)
{
	double ns;

	if (read(game->in, &ns, sizeof(ns)) != sizeof(ns))
		errx(1, "the other copy is gone");
	return ns;
}

static void *play(void *data)
{
	const struct game *game = data;
	g_autofree double *ratios = g_new(double, game->turns);
	double counted_ns = cpu_ns();

	for (long turn = 0; turn < game->turns; turn++) {
		if (!game->leads)
			hear(game);
		game->work->run();

		/* From the end of the turn before, so as to include the switches. */
		double ns = cpu_ns() - counted_ns;

		counted_ns += ns;
		if (write(game->out, &ns, sizeof(ns)) != sizeof(ns))
			err(1, "write");
		if (game->leads)
			ratios[turn] = hear(game) / ns;
	}
	if (game->leads)
		printf("%.4f\n", 100 * (trimmed_mean(ratios, game->turns) - 1));
	return NULL;
}

int main(int argc, char **argv)
{
	struct game game = { .leads = argc > 5 };
	pthread_t thread;

	if (argc == 2) {
		multiply();
		multiply();
		return 0;
	}
	for (size_t i = 0; argc > 4 && i < G_N_ELEMENTS(works); i++)
		if (!strcmp(argv[1], works[i].name))
			game.work = &works[i];
	if (!game.work)
		errx(2, "usage: turns WORK TURNS IN OUT [lead]");
	game.turns = strtol(argv[2], NULL, 10);
	game.in = open(argv[3], O_RDWR);
	game.out = open(argv[4], O_RDWR);
	prepare();
	if (!game.work->in_thread)
		play(&game);
	else if (pthread_create(&thread, NULL, play, &game) || pthread_join(thread, NULL))
		errx(1, "cannot start a thread");
	return 0;
}
