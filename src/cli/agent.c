/* cycbpf agent: always-on sampling. */
#include "agent/agent.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/target_opts.h"

#define MIN_EVERY_NS (100 * NS_PER_MS)
#define MAX_NAME_BYTES 200
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

enum {
	KEY_DIR = 0x100,
	KEY_EVERY,
	KEY_MAX_SIZE,
	KEY_MAX_AGE,
	KEY_NAME,
	KEY_SAVE_CODE,
	KEY_NO_CALLERS,
	KEY_LISTEN,
	KEY_TOKEN_FILE,
};

struct command_opts {
	struct agent_opts agent;
	struct target_opts target;
	bool no_callers;
};

static const struct argp_option options[] = {
	{ "dir", KEY_DIR, "DIR", 0, "Write one .cyc file here for each interval", 0 },
	{ "every", KEY_EVERY, "DURATION", 0, "The length of an interval (default: 60s)", 0 },
	{ "max-size", KEY_MAX_SIZE, "SIZE", 0, "Delete the oldest files beyond this (default: 1G)",
	  0 },
	{ "max-age", KEY_MAX_AGE, "DURATION", 0, "Delete files older than this (default: 7d)", 0 },
	{ "name", KEY_NAME, "NAME", 0, "What ends each file's name (default: the host's name)", 0 },
	{ "save-code", KEY_SAVE_CODE, NULL, 0, "Put the sampled functions' code in the files", 0 },
	{ "no-callers", KEY_NO_CALLERS, NULL, 0, "Do not record call stacks", 0 },
	{ "listen", KEY_LISTEN, "[ADDR:]PORT", 0,
	  "Serve /metrics, /healthz and /debug/pprof/profile; a bare port is on loopback", 0 },
	{ "token-file", KEY_TOKEN_FILE, "FILE", 0,
	  "Require the bearer token in this file; needed beyond loopback", 0 },
	{ 0 },
};

static void check_options(const struct argp_state *state, const struct agent_opts *opts)
{
	const char *name = opts->archive.name;

	if (!opts->archive.dir || !*opts->archive.dir)
		usage_error(state, "say where to write with --dir DIR");
	if (opts->every_ns < MIN_EVERY_NS)
		usage_error(state, "--every takes at least 100ms");
	if (!opts->archive.max_bytes)
		usage_error(state, "--max-size takes a size above 0");
	if (!*name || name[strspn(name, NAME_CHARACTERS)] || strlen(name) > MAX_NAME_BYTES)
		usage_error(state,
			    "--name takes up to %d letters, digits, '.', '_' and '-', not '%s'",
			    MAX_NAME_BYTES, name);
	if (opts->token_path && !opts->listen)
		usage_error(state, "--token-file has no effect without --listen");
	if (opts->listen && !opts->token_path && !endpoint_is_loopback(&opts->endpoint))
		usage_error(state, "profiles describe other people's code, so listening beyond "
				   "loopback needs a bearer token: add --token-file FILE");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct command_opts *all = state->input;
	struct agent_opts *opts = &all->agent;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &all->target;
		return 0;
	case KEY_DIR:
		opts->archive.dir = arg;
		return 0;
	case KEY_EVERY:
		opts->every_ns = option_duration_ns(state, "--every", arg);
		return 0;
	case KEY_MAX_SIZE:
		opts->archive.max_bytes = option_size(state, "--max-size", arg);
		return 0;
	case KEY_MAX_AGE:
		opts->archive.max_age_ns = option_duration_ns(state, "--max-age", arg);
		return 0;
	case KEY_NAME:
		opts->archive.name = arg;
		return 0;
	case KEY_SAVE_CODE:
		opts->archive.with_code = true;
		return 0;
	case KEY_NO_CALLERS:
		all->no_callers = true;
		return 0;
	case KEY_LISTEN:
		if (endpoint_parse(arg, &opts->endpoint))
			usage_error(state,
				    "--listen takes a port, or an address and a port such as "
				    "127.0.0.1:9464 or [::1]:9464, not '%s'",
				    arg);
		opts->listen = true;
		return 0;
	case KEY_TOKEN_FILE:
		opts->token_path = arg;
		return 0;
	case ARGP_KEY_END:
		check_options(state, opts);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int run_agent(int argc, char **argv)
{
	const struct argp_child children[] = { { .argp = &target_argp }, { 0 } };
	const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "--dir DIR [TARGET]",
		.doc = "Sample all the time, and keep a profile of each interval. With no target, "
		       "sample the whole host.\v"
		       "Examples:\n"
		       "  cycbpf agent --dir /var/lib/cycbpf --listen 9464\n"
		       "  cycbpf agent --dir web --cgroup /system.slice/nginx.service --max-age "
		       "24h\n"
		       "  cycbpf report --since 1h /var/lib/cycbpf",
		.children = children,
	};
	g_autofree char *host = g_strcanon(g_strdup(g_get_host_name()), NAME_CHARACTERS, '_');
	struct command_opts opts = { .agent = {
					     .every_ns = 60 * NS_PER_S,
					     .archive = { .name = host,
							  .max_bytes = 1ULL << 30,
							  .max_age_ns = NS_PER_S * 7 * 24 * 3600 },
				     } };
	struct capture_opts *capture = &opts.target.capture;

	command_parse(&argp, argc, argv, &opts);
	capture->all |= !target_opts_has_target(&opts.target);
	capture->callers = !opts.no_callers;
	capture->collect = COLLECT_PAIRS;
	opts.agent.duration_ns = opts.target.duration_ns;

	int stop_fd = stop_signals_fd();
	int err = stop_fd < 0 ? stop_fd : agent_run(&opts.agent, capture, stop_fd);

	if (stop_fd >= 0)
		close(stop_fd);
	target_opts_deinit(&opts.target);
	return err;
}

COMMAND(agent, "agent", "Sample all the time, for files and for Prometheus", run_agent);
