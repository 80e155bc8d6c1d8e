/* cycbpf report */
#include <errno.h>
#include <sys/stat.h>

#include "base/log.h"
#include "cli/report_opts.h"
#include "input/input.h"

struct options {
	struct report_opts report;
	GPtrArray *paths;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct options *opts = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &opts->report;
		state->child_inputs[1] = &opts->report.since;
		return 0;
	case ARGP_KEY_ARG:
		g_ptr_array_add(opts->paths, arg);
		return 0;
	case ARGP_KEY_END:
		if (!opts->paths->len)
			usage_error(state, "name a recording to read, or - for stdin");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

/* A profile keeps sums, so the recording that it replaced could never be had back. */
static int check_inputs_survive(const struct report_opts *opts)
{
	struct stat output, input;

	if (!opts->save_path || g_str_has_suffix(opts->save_path, ".cyc") ||
	    stat(opts->save_path, &output))
		return 0;
	for (char **path = opts->inputs; *path; path++)
		if (!(g_str_equal(*path, "-") ? fstat(fileno(stdin), &input)
					      : stat(*path, &input)) &&
		    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
			return log_error(-EEXIST,
					 "-o would replace the recording %s; name a .cyc file",
					 opts->save_path);
	return 0;
}

static int run(int argc, char **argv)
{
	static const struct argp_child children[] = { { .argp = &report_argp },
						      { .argp = &since_argp },
						      { 0 } };
	static const struct argp argp = {
		.parser = parse,
		.args_doc = "FILE...",
		.doc = "Report on .cyc files, directories of them, perf.data or perf script text. "
		       "A FILE of - is stdin. Several are merged.\v"
		       "Examples:\n"
		       "  cycbpf report perf.data\n"
		       "  cycbpf report app.cyc --view branches --sort mispredicted\n"
		       "  cycbpf report app.cyc --symbols parse,lex --percentage relative\n"
		       "  cycbpf report --since 1h /var/lib/cycbpf\n"
		       "  cycbpf report app.cyc --format html > app.html",
		.children = children,
	};
	g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, NULL, true);
	struct options opts = { .paths = paths };
	struct profile *profile = NULL;

	command_parse(&argp, argc, argv, &opts);
	opts.report.inputs = (char **)paths->pdata;

	struct input_opts input = { opts.report.resolve, opts.report.collect,
				    opts.report.since.ns };
	int err = check_inputs_survive(&opts.report);

	if (!err)
		err = input_load(opts.report.inputs, &input, &profile);
	if (!err)
		err = report_profile(profile, &opts.report);
	profile_free(profile);
	report_opts_deinit(&opts.report);
	return err;
}

COMMAND(report, "report", "Report on saved profiles, perf.data or perf script text", run);
