#include "cli/target_opts.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

#include "base/log.h"
#include "sample.h"

#define DEFAULT_MAX_OVERHEAD 0.01
#define MAX_FREQUENCY_HZ 100000

enum {
	KEY_CGROUP = 0x200,
	KEY_CONTAINER,
	KEY_SOURCE,
	KEY_KERNEL,
	KEY_MAX_OVERHEAD,
};

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "What to profile, or else -- COMMAND:", 1 },
	{ "pid", 'p', "PID[,PID]", 0, "Running processes, with all their threads", 0 },
	{ "all", 'a', NULL, 0, "Every process", 0 },
	{ "cgroup", KEY_CGROUP, "PATH", 0, "A cgroup and those below it", 0 },
	{ "container", KEY_CONTAINER, "ID", 0, "A container, by the start of its ID", 0 },
	{ NULL, 0, NULL, 0, "How to sample:", 2 },
	{ "duration", 'd', "TIME", 0,
	  "Stop after 500ms, 10s or 2m, say (default: on Ctrl-C or exit)", 0 },
	{ "frequency", 'F', "HZ", 0,
	  "Samples for each second of CPU time (default: what the budget allows)", 0 },
	{ "event", 'e', "EVENT", 0, "Sample on this event, spelt as for perf", 0 },
	{ "count", 'c', "PERIOD", 0, "Take a sample every PERIOD events", 0 },
	{ "source", KEY_SOURCE, "SOURCE", 0,
	  "auto (the default), snapshot, records, lookahead or clock", 0 },
	{ "kernel", KEY_KERNEL, NULL, 0, "Sample kernel code too", 0 },
	{ "callers", 'g', NULL, 0, "Record call stacks, by frame pointers", 0 },
	{ "max-overhead", KEY_MAX_OVERHEAD, "PERCENT", 0,
	  "The most of its CPU time that the target may lose (default: 1%), unless -F or -c sets "
	  "the rate",
	  0 },
	{ 0 },
};

/* Spaces and newlines separate too, as in the output of pidof and pgrep. */
static void add_pids(const struct argp_state *state, struct capture_opts *opts, const char *list)
{
	g_auto(GStrv) words = g_strsplit_set(list, ", \t\r\n", -1);

	if (!opts->pids)
		opts->pids = g_array_new(false, false, sizeof(pid_t));

	uint32_t before = opts->pids->len;

	for (char **word = words; *word; word++) {
		if (!**word)
			continue;

		pid_t pid = (pid_t)option_number(state, "-p", *word, 1, INT32_MAX);

		g_array_append_val(opts->pids, pid);
	}
	if (opts->pids->len == before)
		usage_error(state, "-p was given no process ID");
	if (opts->pids->len > FILTER_MAX_PIDS)
		usage_error(state, "-p takes up to %d processes; try --cgroup or -a",
			    FILTER_MAX_PIDS);
}

static enum source parse_source(const struct argp_state *state, const char *name)
{
	const char *names[SOURCE_CLOCK + 2] = { [SOURCE_FILE] = "auto" };

	for (enum source source = SOURCE_SNAPSHOT; source <= SOURCE_CLOCK; source++)
		names[source] = source_name(source);
	return option_choice(state, "--source", name, names);
}

static const char *not_empty(const struct argp_state *state, const char *option, const char *value)
{
	if (!*value)
		usage_error(state, "%s was given an empty value", option);
	return value;
}

static int count_targets(const struct capture_opts *opts)
{
	return !!opts->pids + !!opts->command + !!opts->cgroup + !!opts->container + opts->all;
}

static void check_combination(const struct argp_state *state, const struct capture_opts *opts)
{
	if (count_targets(opts) > 1)
		usage_error(state, "give only one of -p, -a, --cgroup, --container and a command%s",
			    opts->command ? "; -d sets how long to sample" : "");
	if (opts->frequency_hz && (opts->period || (opts->event && strstr(opts->event, "period="))))
		usage_error(state, "give a frequency (-F) or a period, not both");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct target_opts *target = state->input;
	struct capture_opts *opts = &target->capture;

	switch (key) {
	case ARGP_KEY_INIT:
		opts->max_overhead = DEFAULT_MAX_OVERHEAD;
		return 0;
	case 'p':
		add_pids(state, opts, arg);
		return 0;
	case 'a':
		opts->all = true;
		return 0;
	case KEY_CGROUP:
		opts->cgroup = not_empty(state, "--cgroup", arg);
		return 0;
	case KEY_CONTAINER:
		opts->container = not_empty(state, "--container", arg);
		return 0;
	case 'd':
		target->duration_ns = option_duration_ns(state, "-d", arg);
		return 0;
	case 'F':
		opts->frequency_hz = option_number(state, "-F", arg, 1, MAX_FREQUENCY_HZ);
		return 0;
	case 'e':
		opts->event = not_empty(state, "-e", arg);
		return 0;
	case 'c':
		opts->period = option_number(state, "-c", arg, 1, INT64_MAX);
		return 0;
	case KEY_SOURCE:
		opts->source = parse_source(state, arg);
		return 0;
	case KEY_KERNEL:
		opts->kernel = true;
		return 0;
	case 'g':
		opts->callers = true;
		return 0;
	case KEY_MAX_OVERHEAD:
		opts->max_overhead = option_percent(state, "--max-overhead", arg) / 100;
		if (opts->max_overhead < 1e-4)
			usage_error(state, "--max-overhead must be at least 0.01%%");
		return 0;
	case ARGP_KEY_ARG:
		/* All that follows is the command's own. */
		opts->command = state->argv + state->next - 1;
		state->next = state->argc;
		return 0;
	case ARGP_KEY_END:
		check_combination(state, opts);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp target_argp = { .options = options, .parser = parse_option };

bool target_opts_has_target(const struct target_opts *opts)
{
	return count_targets(&opts->capture);
}

void target_opts_deinit(struct target_opts *opts)
{
	g_clear_pointer(&opts->capture.pids, g_array_unref);
}

int stop_signals_fd(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* Blocking it would undo nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);

	return fd < 0 ? log_error(-errno, "cannot watch for signals: %s", strerror(errno)) : fd;
}
