#include "cli/report_opts.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "profile/collector.h"

enum {
	KEY_OUTPUT = 'o',
	KEY_VIEW = 0x320,
	KEY_FORMAT,
	KEY_TOP,
	KEY_SORT,
	KEY_PERCENT_LIMIT,
};

static const char *const formats[] = { "text", "json", "csv", "html", NULL };

static error_t parse_style(int key, char *arg, struct argp_state *state)
{
	struct report_style *style = state->input;

	switch (key) {
	case KEY_FORMAT:
		style->format = option_choice(state, "--format", arg, formats);
		return 0;
	case KEY_TOP:
		style->top = option_number(state, "--top", arg, 1, INT32_MAX);
		return 0;
	case KEY_SORT:
		style->sort = arg;
		return 0;
	case KEY_PERCENT_LIMIT:
		style->percent_limit = option_percent(state, "--percent-limit", arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option style_options[] = {
	{ "format", KEY_FORMAT, "FORMAT", 0, "text (the default), json, csv or, for a report, html",
	  0 },
	{ "top", KEY_TOP, "N", 0,
	  "Show N rows of each table. By default text shows a screenful, and JSON and CSV all", 0 },
	{ "sort", KEY_SORT, "KEY", 0, "Order rows by a JSON field, such as avg_cycles or trips",
	  0 },
	{ "percent-limit", KEY_PERCENT_LIMIT, "P", 0, "Leave out rows whose share is below P%", 0 },
	{ 0 },
};

const struct argp style_argp = { .options = style_options, .parser = parse_style };

void style_check_sort(const struct argp_state *state, const struct report_style *style,
		      const struct layout *(*layout_of)(enum view view))
{
	g_autoptr(GPtrArray) keys = g_ptr_array_new_null_terminated(1, NULL, true);

	if (!style->sort)
		return;
	for (int view = 0; view < NR_VIEWS; view++) {
		const struct field *fields = layout_of(view)->fields;

		if (!(style->views & VIEW_BIT(view)))
			continue;
		if (field_to_sort_by(fields, style->sort))
			return;
		for_each_field(field, fields)
			if (field->name && field_to_sort_by(fields, field->name) == field &&
			    !g_strv_contains((const char *const *)keys->pdata, field->name))
				g_ptr_array_add(keys, (void *)field->name);
	}
	option_choice(state, "--sort", style->sort, (const char *const *)keys->pdata);
}

unsigned int option_views(const struct argp_state *state, const char *list, unsigned int allowed)
{
	g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", -1);
	unsigned int views = 0;

	for (char **name = names; *name; name++) {
		int view = option_choice(state, "--view", g_strdelimit(g_strstrip(*name), "_", '-'),
					 view_names);

		views |= view == NR_VIEWS ? allowed : VIEW_BIT(view);
		if (views & ~allowed)
			usage_error(state, "this command has no view '%s'", view_names[view]);
	}
	return views;
}

/* Elsewhere -o names the report's file, and here that mistake would give a baffling one. */
static void check_save_path(const struct argp_state *state, const char *path)
{
	const char *suffix = strrchr(path, '.');

	if (!strcmp(path, "-"))
		usage_error(state, "-o needs a file, since the report goes to stdout");
	if (suffix && (g_strv_contains(formats, suffix + 1) || !strcmp(suffix, ".txt")))
		usage_error(state, "-o saves the profile, as FILE.cyc; for the report, use > %s",
			    path);
	if (file_check_writable(path))
		exit(EXIT_FAILURE);
}

static void finish(const struct argp_state *state, struct report_opts *opts)
{
	struct report_style *style = &opts->style;

	style->overview = !style->views;
	if (style->overview)
		style->views = VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS);
	style_check_sort(state, style, view_layout);

	opts->collect = analysis_collects(report_needs(style));
	opts->resolve.want = analysis_wants(report_needs(style)) | WANT_LINES | WANT_INLINES;
	if (opts->save_path) {
		check_save_path(state, opts->save_path);
		opts->collect = COLLECT_ALL;
	}
	if (opts->save_path || style->format == FORMAT_HTML)
		opts->resolve.want = WANT_ALL;
}

static error_t parse_report(int key, char *arg, struct argp_state *state)
{
	struct report_opts *opts = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &opts->style;
		state->child_inputs[1] = &opts->filter;
		state->child_inputs[2] = &opts->resolve;
		opts->arguments = state->argv;
		return 0;
	case KEY_VIEW:
		opts->style.views |= option_views(state, arg, VIEW_BIT(NR_VIEWS) - 1);
		return 0;
	case KEY_OUTPUT:
		opts->save_path = arg;
		return 0;
	case ARGP_KEY_SUCCESS:
		finish(state, opts);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option report_options[] = {
	{ "view", KEY_VIEW, "LIST", 0,
	  "Any of blocks, loops, cyc-hist, functions, branches and history, or all. The default is "
	  "blocks,loops",
	  0 },
	{ "output", KEY_OUTPUT, "FILE.cyc", 0, "Also save the profile, for any view later on", 0 },
	{ 0 },
};

const struct argp_child report_children[] = {
	{ .argp = &style_argp },
	{ .argp = &filter_argp },
	{ .argp = &binary_argp },
	{ 0 },
};

const struct argp report_argp = {
	.options = report_options,
	.parser = parse_report,
	.children = report_children,
};

void report_opts_deinit(struct report_opts *opts)
{
	filter_opts_deinit(&opts->filter);
	binary_opts_deinit(&opts->resolve);
}
