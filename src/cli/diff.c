/* cycbpf diff */
#include "analysis/diff.h"
#include "cli/report_opts.h"
#include "input/input.h"
#include "output/changes.h"

#define KEY_VIEW 0x340
#define NR_SIDES 2

struct options {
	char *paths[NR_SIDES];
	struct report_style style;
	struct filter filter;
	struct resolve_opts resolve;
};

static void finish(const struct argp_state *state, struct options *opts)
{
	if (!opts->paths[NR_SIDES - 1])
		usage_error(state, "name two recordings: the old one, then the new");
	if (g_str_equal(opts->paths[0], "-") && g_str_equal(opts->paths[1], "-"))
		usage_error(state, "only one of the two can be stdin");
	if (opts->style.format == FORMAT_HTML)
		usage_error(state, "--format takes text, json or csv here");
	opts->style.overview = !opts->style.views;
	if (opts->style.overview)
		opts->style.views = DIFF_VIEWS;
	style_check_sort(state, &opts->style, changes_layout);
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct options *opts = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &opts->style;
		state->child_inputs[1] = &opts->filter;
		state->child_inputs[2] = &opts->resolve;
		return 0;
	case KEY_VIEW:
		opts->style.views |= option_views(state, arg, DIFF_VIEWS);
		return 0;
	case ARGP_KEY_ARG:
		if (state->arg_num >= NR_SIDES)
			return ARGP_ERR_UNKNOWN;
		opts->paths[state->arg_num] = arg;
		return 0;
	case ARGP_KEY_END:
		finish(state, opts);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

struct side {
	const struct options *opts;
	char *path;
	struct profile *profile;
	struct analysis *analysis;
	int err;
};

static void *read_side(void *data)
{
	struct side *side = data;
	struct input_opts input = { .resolve = side->opts->resolve,
				    .collect = analysis_collects(side->opts->style.views) };

	side->err = input_gather((char *[]){ side->path, NULL }, &input, &side->profile);
	return NULL;
}

static void *analyse_side(void *data)
{
	struct side *side = data;

	side->analysis = analysis_new(side->profile, &side->opts->filter, side->opts->style.views);
	return NULL;
}

static void run_on_both(GThreadFunc work, struct side *sides)
{
	GThread *thread = g_thread_new("diff", work, &sides[1]);

	work(&sides[0]);
	g_thread_join(thread);
}

static int compare(const struct options *opts)
{
	struct side sides[NR_SIDES] = { { .opts = opts, .path = opts->paths[0] },
					{ .opts = opts, .path = opts->paths[1] } };

	run_on_both(read_side, sides);

	int err = sides[0].err ? sides[0].err : sides[1].err;

	/* Resolving forks, and so is done while no other thread can hold a lock. */
	for (int i = 0; i < NR_SIDES && !err; i++) {
		err = profile_resolve(sides[i].profile, &opts->resolve);
		if (!err)
			err = report_check_profile(sides[i].profile, &opts->filter);
	}
	if (!err)
		run_on_both(analyse_side, sides);
	if (!err)
		changes_write(stdout, sides[0].analysis, sides[1].analysis, &opts->style);
	for (int i = 0; i < NR_SIDES; i++) {
		analysis_free(sides[i].analysis);
		profile_free(sides[i].profile);
	}
	return err;
}

static int run(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "view", KEY_VIEW, "LIST", 0, "Any of blocks, loops and functions; all by default",
		  0 },
		{ 0 },
	};
	static const struct argp argp = {
		.options = options,
		.parser = parse,
		.args_doc = "OLD NEW",
		.doc = "Show the blocks, loops and functions that changed between two recordings. "
		       "Across builds, they are paired by function and source line.\v"
		       "Examples:\n"
		       "  cycbpf diff before.cyc after.cyc\n"
		       "  cycbpf diff before.cyc after.cyc --view loops --sort cycles_change",
		.children = report_children,
	};
	struct options opts = { .resolve = { .want = WANT_ALL, .files_are_shared = true } };

	command_parse(&argp, argc, argv, &opts);

	int err = compare(&opts);

	filter_opts_deinit(&opts.filter);
	binary_opts_deinit(&opts.resolve);
	return err;
}

COMMAND(diff, "diff", "Show what changed between two profiles", run);
