#include "cli/doctor_self_test.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "base/clock.h"
#include "base/log.h"
#include "capture/capture.h"
#include "output/cell.h"
#include "output/summary.h"

/* These give thousands of samples, and then the longest loop's trips deviate by about 5%. */
#define CPU_NS (2500 * NS_PER_MS)
#define SNAPSHOT_HZ 1999
#define RECORDS_PERIOD 500009
#define LOOKAHEAD_OVERHEAD 0.1
#define TOLERANCE 0.25

#define LONGEST_WAIT_NS (60 * NS_PER_S)
#define POLL_MS 100
#define ITERATIONS_A_ROUND 100

/* The assembler statement hides the counter, so that no compiler unrolls or removes the loop. */
static inline __attribute__((always_inline)) uint64_t square(uint64_t value, uint64_t times)
{
	__asm__ volatile("" : "+r"(times));
#pragma GCC unroll 1
	do {
		value *= value;
		__asm__ volatile("" : "+r"(value), "+r"(times));
	} while (--times);
	return value;
}

#define KNOWN_LOOP(trips)                                                                          \
	static __attribute__((noinline)) uint64_t loop_of_##trips(uint64_t value)                  \
	{                                                                                          \
		return square(value, trips);                                                       \
	}

KNOWN_LOOP(5)
KNOWN_LOOP(20)
KNOWN_LOOP(100)

static const struct known_loop {
	uint64_t (*run)(uint64_t value);
	unsigned int trips;
} known_loops[] = { { loop_of_5, 5 }, { loop_of_20, 20 }, { loop_of_100, 100 } };

/* Each loop gets about a third of the time. */
static __attribute__((noreturn)) void run_loops(pid_t parent)
{
	uint64_t value = 3;

	prctl(PR_SET_NAME, "cycbpf-loops");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(0);
	for (size_t i = 0;; i = (i + 1) % G_N_ELEMENTS(known_loops))
		for (unsigned int done = 0; done < ITERATIONS_A_ROUND; done += known_loops[i].trips)
			value = known_loops[i].run(value);
}

/* Goes by the child's CPU time, so that a busy machine gives as many samples as an idle one. */
static int sample_child(enum source source, pid_t child, struct profile **out)
{
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
	const struct capture_opts opts = {
		.pids = g_array_append_val(pids, child),
		.source = source,
		.frequency_hz = source == SOURCE_SNAPSHOT ? SNAPSHOT_HZ : 0,
		.period = source == SOURCE_RECORDS ? RECORDS_PERIOD : 0,
		.max_overhead = LOOKAHEAD_OVERHEAD,
		.collect = analysis_collects(VIEW_BIT(VIEW_LOOPS)),
	};
	struct capture *capture;
	clockid_t clock;

	if (clock_getcpuclockid(child, &clock))
		return log_error(-ESRCH, "the test's process is gone");

	int err = capture_start(&opts, &capture);

	if (err)
		return err;

	uint64_t enough_ns = clock_ns(clock) + CPU_NS;
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + LONGEST_WAIT_NS;
	int alive;

	do
		alive = capture_poll(capture, POLL_MS, -1);
	while (alive > 0 && clock_ns(clock) < enough_ns && clock_ns(CLOCK_MONOTONIC) < deadline_ns);
	capture_stop(capture);
	if (alive >= 0) {
		*out = capture_take(capture);
		g_free((*out)->title);
		(*out)->title = g_strdup("built-in loops");
	}
	capture_free(capture);
	return MIN(alive, 0);
}

static int profile_loops(enum source source, struct profile **out)
{
	pid_t parent = getpid(), child = fork();

	if (child < 0)
		return log_error(-errno, "cannot start the test's process: %s", strerror(errno));
	if (!child)
		run_loops(parent);

	int err = sample_child(source, child, out);

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return err;
}

/* By address, since an installed program has no symbols. */
static bool is_row_of(const struct loop_row *row, const struct known_loop *loop)
{
	extern const char __ehdr_start[];
	const struct place *place = &row->row.place;
	uint64_t offset = (uintptr_t)loop->run - (uintptr_t)__ehdr_start;

	return place->function &&
	       place->function->address == binary_load_address(place->binary) + offset;
}

static void put_verdict(const struct terminal *terminal, bool passes)
{
	terminal_put(stdout, terminal, passes ? INK_GOOD : INK_HOT, passes ? "pass" : "FAIL");
}

/* A hybrid CPU has a row for each kind of core, and the first has the most samples. */
static const struct loop_row *find_row(const GArray *rows, const struct known_loop *loop)
{
	static const struct loop_row unseen;

	for (uint32_t i = 0; i < rows->len; i++)
		if (is_row_of(row_at(rows, i), loop))
			return row_at(rows, i);
	return &unseen;
}

static bool judge_row(const struct terminal *terminal, const struct loop_row *row, double truth)
{
	const struct figure *found = &row->trips;
	g_autofree char *trips = cell_text(FIELD_INTERVAL, value_figure(*found), terminal, 0);
	g_autofree char *cycles = cell_figure(row->cycles_per_iteration);
	g_autofree char *share = cell_percent(row->row.share);
	bool is_mean = found->kind == FIGURE_MEASURED || found->kind == FIGURE_ESTIMATED;
	bool passes = is_mean && fabs(found->value / truth - 1) <= TOLERANCE;

	printf("  %5.0f  %-18s  %11s  %7s  ", truth, trips, cycles, share);
	put_verdict(terminal, passes);
	puts(!passes && found->low <= truth && truth <= found->high ? " (too few samples)" : "");
	return passes;
}

static bool judge(const struct terminal *terminal, const struct profile *profile)
{
	const struct filter everything = { 0 };
	struct analysis *analysis = analysis_new(profile, &everything, VIEW_BIT(VIEW_LOOPS));
	g_autofree char *headline = summary_headline(profile, terminal);
	g_autofree char *caveats = summary_caveats(analysis, terminal);
	bool all_pass = true;

	terminal_paragraph(stdout, terminal, INK_PLAIN, "  ", headline);
	printf("  %5s  %-18s  %11s  %7s\n", "trips", "found", "cycles/iter", "share");
	for (size_t i = 0; i < G_N_ELEMENTS(known_loops); i++)
		all_pass &=
			judge_row(terminal, find_row(analysis->rows[VIEW_LOOPS], &known_loops[i]),
				  known_loops[i].trips);
	terminal_paragraph(stdout, terminal, INK_DIM, "  ", caveats);
	analysis_free(analysis);
	return all_pass;
}

bool self_test_source(const struct terminal *terminal, enum source source)
{
	const struct resolve_opts resolve = { .want = analysis_wants(VIEW_BIT(VIEW_LOOPS)) };
	g_autofree char *title = g_strdup_printf("\nSelf-test of %s: trips must be within %.0f%%",
						 source_name(source), 100 * TOLERANCE);
	struct profile *profile = NULL;

	terminal_put(stdout, terminal, INK_BOLD, title);
	putchar('\n');
	fflush(stdout);

	bool passes = !profile_loops(source, &profile) && !profile_resolve(profile, &resolve) &&
		      judge(terminal, profile);

	printf("%s: ", source_name(source));
	put_verdict(terminal, passes);
	putchar('\n');
	profile_free(profile);
	return passes;
}
