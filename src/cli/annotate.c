/* cycbpf annotate */
#include <errno.h>

#include "base/log.h"
#include "cli/report_opts.h"
#include "input/input.h"
#include "output/data.h"
#include "output/listing.h"
#include "output/summary.h"

enum {
	KEY_FORMAT = 0x340,
	KEY_FULL
};

struct options {
	char *symbol;
	GPtrArray *paths;
	enum format format;
	bool full;
	struct filter filter;
	struct resolve_opts resolve;
	struct since since;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	static const char *const formats[] = { "text", "json", "csv", NULL };
	struct options *opts = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &opts->filter;
		state->child_inputs[1] = &opts->resolve;
		state->child_inputs[2] = &opts->since;
		return 0;
	case KEY_FORMAT:
		opts->format = option_choice(state, "--format", arg, formats);
		return 0;
	case KEY_FULL:
		opts->full = true;
		return 0;
	case ARGP_KEY_ARG:
		if (opts->symbol)
			g_ptr_array_add(opts->paths, arg);
		else
			opts->symbol = arg;
		return 0;
	case ARGP_KEY_END:
		if (!opts->paths->len)
			usage_error(state, "name a function, and then a recording to read");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static void write_annotations(const struct analysis *analysis, GPtrArray *annotations,
			      const struct options *opts)
{
	struct sheet sheet = { &annotation_layout, annotations, annotations->len };
	struct listing_opts listing = { analysis->share_of_time, !opts->full, NULL };
	struct terminal terminal = terminal_of(stdout);

	if (opts->format == FORMAT_JSON)
		json_write(stdout, summary_json(analysis), &sheet, 1);
	if (opts->format == FORMAT_CSV)
		csv_write(stdout, &sheet, 1);
	for (uint32_t i = 0; opts->format == FORMAT_TEXT && i < annotations->len; i++) {
		if (i)
			putchar('\n');
		listing_write(stdout, &terminal, annotations->pdata[i], &listing);
	}
}

/* Every function of that name, hottest first: overloads, and static functions of several files. */
static int annotate(const struct analysis *analysis, const struct options *opts)
{
	static const enum view views[] = { VIEW_FUNCTIONS, VIEW_BLOCKS, VIEW_BRANCHES };
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct annotator *annotator = annotator_new(analysis);
	GPtrArray *annotations = g_ptr_array_new_with_free_func((GDestroyNotify)annotation_free);
	int err = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
		for (uint32_t j = 0; j < analysis->rows[views[i]]->len; j++) {
			const struct row *row = row_at(analysis->rows[views[i]], j);

			if (g_hash_table_add(seen, (void *)row->place.function) &&
			    filter_names_function(opts->symbol, row->place.function))
				g_ptr_array_add(annotations,
						annotation_new(annotator, &row->place));
		}
	}
	if (annotations->len) {
		write_annotations(analysis, annotations, opts);
	} else {
		g_autofree char *near = filter_suggest_symbol(opts->symbol, analysis->profile);
		const struct filter *filter = &opts->filter;
		bool filtered =
			filter->comms || filter->containers || filter->dsos || filter->symbols;

		err = log_error(-ENOENT, "no sampled function%s is called '%s'%s",
				filtered ? " that the filters pass" : "", opts->symbol,
				*near ? near : "; 'cycbpf report --view functions' lists them");
	}
	g_ptr_array_unref(annotations);
	annotator_free(annotator);
	return err;
}

/* Only the function to be shown needs its lines, which take far longer to find than names. */
static int resolve_lines(struct profile *profile, const struct options *opts)
{
	g_autoptr(GArray) requests = profile_offsets(profile);
	struct resolve_opts resolve = opts->resolve;

	for (uint32_t i = 0; i < requests->len; i++) {
		struct resolve_request *request = row_at(requests, i);
		const struct function *previous = NULL;
		uint64_t *offsets = (uint64_t *)request->offsets;
		size_t nr = 0;

		for (size_t j = 0; j < request->nr_offsets; j++) {
			const struct function *function = binary_function(
				request->binary, binary_address(request->binary, offsets[j]));

			if (function != previous && filter_names_function(opts->symbol, function))
				offsets[nr++] = offsets[j];
			previous = function;
		}
		request->nr_offsets = nr;
	}
	resolve.want = WANT_ALL;
	return binaries_resolve((struct resolve_request *)requests->data, requests->len, &resolve);
}

static int analyse_and_annotate(const struct profile *profile, const struct options *opts)
{
	struct filter filter = opts->filter;
	char *symbols[] = { opts->symbol, NULL };

	/* Other functions need no rows, as long as leaving them out changes no share. */
	if (!filter.symbols && !filter.relative)
		filter.symbols = symbols;

	struct analysis *analysis = analysis_new(profile, &filter, ANNOTATE_VIEWS);
	int err = annotate(analysis, opts);

	analysis_free(analysis);
	return err;
}

static int run(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "format", KEY_FORMAT, "FORMAT", 0, "text (the default), json or csv", 0 },
		{ "full", KEY_FULL, NULL, 0, "Also list long stretches that were never seen to run",
		  0 },
		{ 0 },
	};
	static const struct argp_child children[] = {
		{ .argp = &filter_argp }, { .argp = &binary_argp }, { .argp = &since_argp }, { 0 }
	};
	static const struct argp argp = {
		.options = options,
		.parser = parse,
		.args_doc = "SYMBOL FILE...",
		.doc = "Show a function's source and instructions with their time, cycles and "
		       "loops. SYMBOL is its name, or any address in it.\v"
		       "Examples:\n"
		       "  cycbpf annotate selection_sort sort.cyc\n"
		       "  cycbpf annotate 0x4308 perf.data --dsos gzip",
		.children = children,
	};
	g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, NULL, true);
	struct options opts = { .paths = paths, .resolve.want = WANT_CODE };
	struct profile *profile = NULL;

	command_parse(&argp, argc, argv, &opts);

	struct input_opts input = { opts.resolve, analysis_collects(ANNOTATE_VIEWS),
				    opts.since.ns };
	int err = input_load((char **)paths->pdata, &input, &profile);

	if (!err)
		err = report_check_profile(profile, &opts.filter);
	if (!err)
		err = resolve_lines(profile, &opts);
	if (!err)
		err = analyse_and_annotate(profile, &opts);
	profile_free(profile);
	filter_opts_deinit(&opts.filter);
	binary_opts_deinit(&opts.resolve);
	return err;
}

COMMAND(annotate, "annotate", "Show a function's source and instructions with their costs", run);
