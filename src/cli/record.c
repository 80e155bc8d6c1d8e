/* The command without a name: profile a target, then report. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/report_opts.h"
#include "cli/target_opts.h"
#include "output/export/brstack.h"
#include "profile/store.h"

#define PROGRESS_MS 250
#define IDLE_NS NS_PER_MS
#define KEY_BRSTACK 0x280

struct record_opts {
	struct target_opts target;
	struct report_opts report;
	const char *brstack_path;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct record_opts *opts = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &opts->target;
		state->child_inputs[1] = &opts->report;
		return 0;
	case KEY_BRSTACK:
		opts->brstack_path = arg;
		return 0;
	case ARGP_KEY_END:
		if (!target_opts_has_target(&opts->target))
			usage_error(state, "say what to profile: -p PID, -a, --cgroup PATH, "
					   "--container ID or -- COMMAND");
		if (opts->brstack_path && !g_strcmp0(opts->brstack_path, opts->report.save_path))
			usage_error(state, "--brstack and -o need a file each");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp record_argp = {
	.options =
		(const struct argp_option[]){
			{ "brstack", KEY_BRSTACK, "FILE", 0,
			  "Also write each window as perf script text; - puts that on stdout, in "
			  "place of the report",
			  2 },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "-p PID [-d TIME]\n-- COMMAND...",
	.doc = "Shows which blocks of a running program take the time, how many cycles each takes, "
	       "and how often each loop goes round.\v"
	       "Examples:\n"
	       "  cycbpf -p 4242 -d 10s\n"
	       "  cycbpf -- gzip -k big.log\n"
	       "  cycbpf -p 4242 -d 10s -g -o app.cyc\n"
	       "  cycbpf -p 4242 -d 10s --format html > app.html",
	.children = (const struct argp_child[]){ { .argp = &target_argp, .group = 1 },
						 { .argp = &report_argp, .group = 3 },
						 { 0 } },
};

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) > 0;
}

/* Returns 1 if the target lives on, 0 if it is gone, or a negative errno. */
static int sample(struct capture *capture, const struct target_opts *target, int signals_fd)
{
	uint64_t began_ns = clock_ns(CLOCK_MONOTONIC), elapsed_ns = 0;
	uint64_t duration_ns = target->duration_ns ? target->duration_ns : UINT64_MAX;
	int lives = 1;

	while (lives > 0 && elapsed_ns < duration_ns && !is_readable(signals_fd)) {
		uint64_t left_ms = (duration_ns - elapsed_ns - 1) / NS_PER_MS + 1;

		/* A command has the terminal to itself. */
		if (!target->capture.command)
			log_progress("%.1f s, %" PRIu64 " samples; Ctrl-C ends with a report",
				     (double)elapsed_ns / NS_PER_S, capture_samples(capture));
		lives = capture_poll(capture, (int)MIN(left_ms, PROGRESS_MS), signals_fd);
		elapsed_ns = clock_ns(CLOCK_MONOTONIC) - began_ns;
	}
	log_progress_end();
	capture_stop(capture);
	return lives;
}

static int explain_no_samples(const struct profile *profile, const struct record_opts *opts)
{
	uint64_t user_ns = profile_tallied(profile, TALLY_TIME, TIME_USER);
	uint64_t kernel_ns = profile_tallied(profile, TALLY_TIME, TIME_KERNEL);
	const char *advice = "sample for longer, or more often with -F";

	if (profile_tallied(profile, TALLY_LOST, NULL))
		return log_error(-ENODATA, "no samples of %s arrived: all were lost",
				 profile->title);
	if (user_ns + kernel_ns < IDLE_NS && !opts->report.unrepeatable)
		return log_error(-ENODATA, "no samples: %s was idle; profile it while it works",
				 profile->title);
	if (opts->target.capture.event)
		advice = "the event may be too rare; try a smaller period with -c";
	else if (kernel_ns > user_ns && !opts->target.capture.kernel)
		advice = "most of that was in the kernel; try --kernel";
	return log_error(-ENODATA, "no samples: %s ran for %.1f ms of CPU time; %s", profile->title,
			 (double)(user_ns + kernel_ns) / NS_PER_MS, advice);
}

static bool windows_take_stdout(const struct record_opts *opts)
{
	return !g_strcmp0(opts->brstack_path, "-");
}

static int report(struct profile *profile, const struct record_opts *opts)
{
	if (!profile->samples)
		return explain_no_samples(profile, opts);
	if (windows_take_stdout(opts) && !opts->report.save_path)
		return 0;

	int err = profile_resolve(profile, &opts->report.resolve);

	if (err)
		return err;
	return windows_take_stdout(opts) ? store_save(profile, opts->report.save_path, true)
					 : report_profile(profile, &opts->report);
}

static int record(struct record_opts *opts, int signals_fd)
{
	struct capture *capture;
	int err = capture_start(&opts->target.capture, &capture);

	if (err)
		return err;

	int lives = sample(capture, &opts->target, signals_fd);
	struct profile *profile = capture_take(capture);

	capture_free(capture);
	opts->report.unrepeatable = !lives && !opts->target.capture.command;
	err = report(profile, opts);
	profile_free(profile);
	return lives < 0 ? lives : err;
}

static int run(int argc, char **argv)
{
	/* From the first moment, so that an early Ctrl-C leaves no command half started. */
	int signals_fd = stop_signals_fd(), err = MIN(signals_fd, 0);
	struct record_opts opts = { 0 };
	struct capture_opts *capture = &opts.target.capture;
	struct brstack_writer *writer = NULL;

	command_parse(&record_argp, argc, argv, &opts);
	capture->collect = opts.report.collect;
	capture->command_stdout_to_stderr =
		opts.report.style.format != FORMAT_TEXT || windows_take_stdout(&opts);
	if (!err && opts.brstack_path) {
		err = brstack_writer_open(opts.brstack_path, &writer);
		capture->on_window = brstack_writer_add;
		capture->on_window_data = writer;
	}
	if (!err)
		err = record(&opts, signals_fd);

	int write_err = brstack_writer_close(writer);

	if (signals_fd >= 0)
		close(signals_fd);
	target_opts_deinit(&opts.target);
	report_opts_deinit(&opts.report);
	return err ? err : write_err;
}

COMMAND(record, .run = run);
