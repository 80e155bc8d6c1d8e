/*
 * lookahead_cost HZ WINDOWS COMMAND...
 *
 * Samples a command from its start, running it again until there are enough windows. Prints their
 * mean length, the time that each spent in the BPF program, and why the short ones ended.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/lookahead/ends.h"
#include "support/lookahead_live.h"

#define ROUND_US 20000

struct totals {
	uint64_t windows, branches, instructions;
	uint64_t ends[NR_WINDOW_ENDS];
};

static void count(const struct record_header *record, size_t size, void *data)
{
	const struct sample *sample = (const void *)record;
	struct totals *totals = data;

	if (record->kind != RECORD_SAMPLE || size < sizeof(*sample))
		return;
	totals->windows++;
	totals->branches += sample->nr_entries;
	totals->instructions += DETAIL_INSTRUCTIONS(sample->detail);
	totals->ends[DETAIL_END(sample->detail)]++;
}

/* Runs the command once, or until there are enough windows. Returns whether it gave any. */
static bool sample_command(const struct live *live, struct perf_event_attr attr, char **command,
			   uint64_t wanted, struct totals *totals)
{
	uint64_t before = totals->windows;
	pid_t pid = fork(), ended = 0;

	if (!pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execvp(command[0], command);
		_exit(1);
	}
	if (pid < 0)
		return false;

	int fd = live_attach(live, attr, pid);

	while (fd >= 0 && totals->windows < wanted && !ended) {
		g_usleep(ROUND_US);
		ended = waitpid(pid, NULL, WNOHANG);
		live_read(live, count, totals);
	}
	close(fd);
	if (!ended) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	return totals->windows > before;
}

static void print_totals(const struct totals *totals, const struct sampler_cpu *cost)
{
	double windows = (double)totals->windows, instructions = (double)totals->instructions;
	double window_ns = (double)cost->taken_ns[PACE_CLOCK] / windows;

	printf("%8.1f %12.0f %9.1f %14.1f ", (double)totals->branches / windows,
	       instructions / windows, window_ns / 1000, window_ns * windows / instructions);
	for (enum window_end end = END_FULL + 1; end < NR_WINDOW_ENDS; end++)
		if (100 * totals->ends[end] >= totals->windows)
			printf(" %s %.0f%%", window_end_name(end),
			       100.0 * (double)totals->ends[end] / windows);
	printf("\n");
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.inherit = 1 };
	struct totals totals = {};
	struct sampler_cpu cost;
	struct live live;

	if (argc < 4) {
		fprintf(stderr, "usage: lookahead_cost HZ WINDOWS COMMAND...\n");
		return 2;
	}
	attr.sample_period = NS_PER_S / MAX(strtoull(argv[1], NULL, 10), 1);
	if (live_load(&live)) {
		fprintf(stderr, "cannot load the BPF program\n");
		return 1;
	}
	for (uint64_t wanted = strtoull(argv[2], NULL, 10); totals.windows < wanted;) {
		if (!sample_command(&live, attr, argv + 3, wanted, &totals)) {
			fprintf(stderr, "no samples from %s\n", argv[3]);
			return 1;
		}
	}
	live_read(&live, count, &totals);
	sampler_count(live.host.sampler, &cost);
	print_totals(&totals, &cost);
	return 0;
}
