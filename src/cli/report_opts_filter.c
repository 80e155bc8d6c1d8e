/* The options that select rows and profiles, and those that find binaries. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/lines.h"
#include "base/log.h"
#include "cli/report_opts.h"
#include "cli/report_opts_config.h"

#define FILE_PREFIX "file://"
#define MAX_LIST_BYTES (16 << 20)

enum {
	KEY_SYMBOLS = 'S',
	KEY_COMMS = 0x300,
	KEY_CONTAINERS,
	KEY_DSOS,
	KEY_PERCENTAGE,
	KEY_BINARY,
	KEY_SYMFS,
	KEY_SINCE,
};

static void add_file(GPtrArray *names, const char *option, const char *path)
{
	g_auto(GStrv) lines = NULL;
	int err = lines_read(path, MAX_LIST_BYTES, &lines);

	if (err)
		exit(log_error(EXIT_FAILURE, "%s: cannot read %s: %s", option, path,
			       lines_strerror(err)));
	for (char **line = lines; *line; line++)
		if (*g_strstrip(*line) && **line != '#')
			g_ptr_array_add(names, g_strdup(*line));
}

/* The ", " between a C++ function's template arguments belongs to its name. */
static size_t item_length(const char *list)
{
	const char *at = list;

	for (int depth = 0; *at && (*at != ',' || (depth > 0 && at[1] == ' ')); at++)
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
	return at - list;
}

static void parse_list(const struct argp_state *state, const char *option, const char *list,
		       char ***out)
{
	GPtrArray *names = g_ptr_array_new();

	for (const char *at = list; *at; at += *at == ',') {
		g_autofree char *item = g_strndup(at, item_length(at));

		at += strlen(item);
		if (g_str_has_prefix(item, FILE_PREFIX))
			add_file(names, option, item + strlen(FILE_PREFIX));
		else if (*item)
			g_ptr_array_add(names, g_steal_pointer(&item));
	}
	g_ptr_array_add(names, NULL);
	g_strfreev(*out);
	*out = (char **)g_ptr_array_free(names, false);
	if (!**out)
		usage_error(state, "%s has no names in '%s'", option, list);
}

static void index_symbols(struct filter *filter)
{
	char **next_address = filter->symbols;

	filter->symbol_set = g_hash_table_new(g_str_hash, g_str_equal);
	for (char **at = filter->symbols; *at; at++) {
		char *name = *at;

		g_hash_table_add(filter->symbol_set, name);
		if (g_str_has_prefix(name, "0x")) {
			*at = *next_address;
			*next_address++ = name;
		}
	}
}

static error_t parse_filter(int key, char *arg, struct argp_state *state)
{
	static const char *const percentages[] = { "absolute", "relative", NULL };
	struct filter *filter = state->input;

	switch (key) {
	case KEY_COMMS:
		parse_list(state, "--comms", arg, &filter->comms);
		filter->comms_option = arg;
		return 0;
	case KEY_CONTAINERS:
		parse_list(state, "--containers", arg, &filter->containers);
		filter->containers_option = arg;
		return 0;
	case KEY_DSOS:
		parse_list(state, "--dsos", arg, &filter->dsos);
		return 0;
	case KEY_SYMBOLS:
		parse_list(state, "--symbols", arg, &filter->symbols);
		return 0;
	case KEY_PERCENTAGE:
		filter->relative = option_choice(state, "--percentage", arg, percentages);
		state->hook = arg;
		return 0;
	case ARGP_KEY_END:
		if (filter->symbols)
			index_symbols(filter);
		if (!state->hook && perf_config_percentage(&filter->relative))
			exit(EXIT_FAILURE);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option filter_options[] = {
	{ "comms", KEY_COMMS, "LIST", 0,
	  "Only these processes. A LIST is names with commas between; file://PATH adds a file's "
	  "lines",
	  0 },
	{ "containers", KEY_CONTAINERS, "LIST", 0, "Only these containers, pods or units", 0 },
	{ "dsos", KEY_DSOS, "LIST", 0, "Only these binaries, by name or path", 0 },
	{ "symbols", KEY_SYMBOLS, "LIST", 0, "Only these functions", 0 },
	{ "percentage", KEY_PERCENTAGE, "HOW", 0,
	  "Shares of everything (absolute), or of what the filters pass (relative). The default "
	  "is perf's hist.percentage, or else absolute",
	  0 },
	{ 0 },
};

const struct argp filter_argp = { .options = filter_options, .parser = parse_filter };

void filter_opts_deinit(struct filter *filter)
{
	g_strfreev(filter->comms);
	g_strfreev(filter->containers);
	g_strfreev(filter->dsos);
	g_strfreev(filter->symbols);
	g_clear_pointer(&filter->symbol_set, g_hash_table_unref);
}

static error_t parse_since(int key, char *arg, struct argp_state *state)
{
	struct since *since = state->input;

	if (key != KEY_SINCE)
		return ARGP_ERR_UNKNOWN;

	uint64_t now_ns = clock_ns(CLOCK_REALTIME);
	uint64_t age_ns = option_duration_ns(state, "--since", arg);

	*since = (struct since){ now_ns - MIN(age_ns, now_ns), arg };
	return 0;
}

static const struct argp_option since_options[] = {
	{ "since", KEY_SINCE, "DURATION", 0, "Only profiles from the last 30m, 2h, 7d and so on",
	  0 },
	{ 0 },
};

const struct argp since_argp = { .options = since_options, .parser = parse_since };

static error_t parse_binary(int key, char *arg, struct argp_state *state)
{
	struct resolve_opts *opts = state->input;
	unsigned int nr = opts->files ? g_strv_length(opts->files) : 0;

	switch (key) {
	case KEY_BINARY:
		opts->files = g_renew(char *, opts->files, nr + 2);
		opts->files[nr] = arg;
		opts->files[nr + 1] = NULL;
		return 0;
	case KEY_SYMFS:
		opts->symfs = arg;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option binary_options[] = {
	{ "binary", KEY_BINARY, "FILE", 0,
	  "A binary to take symbols from, matched by build ID or else by name; may be repeated",
	  0 },
	{ "symfs", KEY_SYMFS, "DIR", 0, "Look for binaries under this root directory", 0 },
	{ 0 },
};

const struct argp binary_argp = { .options = binary_options, .parser = parse_binary };

void binary_opts_deinit(struct resolve_opts *opts)
{
	g_free(opts->files);
}
