/*
 * busy MS [HOW]: spins for that many milliseconds of CPU time, in a function whose name tells how.
 * Some ways print "ready" first, and wait for SIGUSR1 as their cue.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef SPIN
#define SPIN spin
#endif

#define SPINNER(name)                                                                              \
	void name(void);                                                                           \
	__attribute__((noinline)) void name(void)                                                  \
	{                                                                                          \
		for (volatile int i = 0; i < 20000 + __LINE__; i++)                                \
			;                                                                          \
	}

SPINNER(SPIN)
SPINNER(spin_early)
SPINNER(spin_late)

static long budget_ms;
static char **arguments;
static sigset_t cue;

static void repeat(void (*function)(void), long ms)
{
	struct timespec began, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &began);
	do {
		for (int i = 0; i < 8; i++)
			function();
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - began.tv_sec) * 1000000 + (now.tv_nsec - began.tv_nsec) / 1000 <
		 ms * 1000);
}

static void *run_thread(void *function)
{
	repeat((void (*)(void))function, budget_ms);
	return NULL;
}

static pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, argument))
		abort();
	return thread;
}

static void wait_for_cue(void)
{
	int signal;

	puts("ready");
	fflush(stdout);
	sigwait(&cue, &signal);
}

static void *run_on_cue(void *function)
{
	wait_for_cue();
	return run_thread(function);
}

static void plain(void)
{
	repeat(SPIN, budget_ms);
}

static void cued(void)
{
	run_on_cue(SPIN);
}

/* One thread is there before the cue, and one is born after. */
static void threads(void)
{
	pthread_join(start_thread(run_on_cue, spin_early), NULL);
	pthread_join(start_thread(run_thread, spin_late), NULL);
}

static void *outlive(void *first)
{
	pthread_join(*(pthread_t *)first, NULL);
	return run_on_cue(SPIN);
}

static void headless(void)
{
	static pthread_t first;

	first = pthread_self();
	start_thread(outlive, &first);
	pthread_exit(NULL);
}

static void *sleep_forever(void *unused)
{
	pause();
	return unused;
}

static void crowd(void)
{
	for (int i = 0; i < 1000; i++)
		start_thread(sleep_forever, NULL);
	cued();
}

static void *exec_arguments(void *unused)
{
	execv(arguments[0], arguments);
	return unused;
}

/* A second thread execs the remaining arguments. */
static void exec(void)
{
	cued();
	pthread_join(start_thread(exec_arguments, NULL), NULL);
}

/* Runs each argument's `in_library` in turn, most likely at the same address. */
static void libraries(void)
{
	for (char **path = arguments; *path; path++) {
		void *library = dlopen(*path, RTLD_NOW);

		if (!library)
			abort();
		run_thread(dlsym(library, "in_library"));
		dlclose(library);
	}
}

static void storm(void)
{
	wait_for_cue();
	for (int i = 0; i < 6000; i++) {
		if (!fork())
			_exit(0);
		wait(NULL);
	}
	execv(arguments[0], arguments);
}

static void spin_and_nap(void)
{
	SPIN();
	usleep(1);
}

static void restless(void)
{
	repeat(spin_and_nap, budget_ms);
}

static char from[1 << 16], to[1 << 16];
static volatile size_t copied = sizeof(from);

__attribute__((noinline)) static void owner_of_copy(void)
{
	memcpy(to, from, copied);
	__asm__ volatile("" : : "r"(to), "r"(from) : "memory");
}

static void copy(void)
{
	repeat(owner_of_copy, budget_ms);
}

/* Runs a copy of a function from anonymous memory, and names it as a JIT compiler would. */
static void jit(void)
{
	const size_t size = 256;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	if (!map)
		abort();
	fprintf(map, "%lx %zx generated_code\n", (unsigned long)code, size);
	fclose(map);
	memcpy(code, (void *)SPIN, size);
	__builtin___clear_cache(code, code + size);
	run_on_cue(code);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = { { "plain", plain },	 { "cued", cued },
		     { "threads", threads },	 { "headless", headless },
		     { "crowd", crowd },	 { "exec", exec },
		     { "libraries", libraries }, { "storm", storm },
		     { "copy", copy },		 { "jit", jit },
		     { "restless", restless } };

	budget_ms = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
	arguments = argv + 3;
	sigaddset(&cue, SIGUSR1);
	sigprocmask(SIG_BLOCK, &cue, NULL);
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++) {
		if (!strcmp(argc > 2 ? argv[2] : "plain", ways[i].name)) {
			ways[i].run();
			return 0;
		}
	}
	return 2;
}
