#include "cli/command.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"

#define KEY_VERBOSE 'v'

/* The linker gathers every COMMAND() between these two. */
extern const struct command *const __start_commands[] __attribute__((weak));
extern const struct command *const __stop_commands[] __attribute__((weak));

#define for_each_command(entry)                                                                    \
	for (const struct command *const *entry = __start_commands; entry != __stop_commands;      \
	     entry++)

const struct command *command_find(const char *name)
{
	for_each_command(entry)
		if (!g_strcmp0((*entry)->name, name))
			return *entry;
	return NULL;
}

const char *command_nearest(const char *word)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for_each_command(entry)
		if ((*entry)->name)
			g_ptr_array_add(names, (void *)(*entry)->name);
	g_ptr_array_add(names, NULL);
	return text_nearest(word, (const char *const *)names->pdata);
}

void usage_error(const struct argp_state *state, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *message = g_strdup_vprintf(format, args);
	va_end(args);
	log_error(0, "%s (see '%s --help')", message, state->name);
	g_free(message);
	exit(EXIT_USAGE);
}

/* The long options of a parser and its children. */
static void list_options(const struct argp *argp, GPtrArray *names)
{
	for (const struct argp_option *option = argp->options;
	     option && (option->name || option->key || option->doc); option++)
		if (option->name)
			g_ptr_array_add(names, (void *)option->name);
	for (const struct argp_child *child = argp->children; child && child->argp; child++)
		list_options(child->argp, names);
}

static void suggest_option(const struct argp_state *state)
{
	const char *word = state->argv[MAX(state->next - 1, 0)];
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	if (!g_str_has_prefix(word, "--"))
		usage_error(state, "an option is unknown or lacks its value, near '%s'", word);
	list_options(state->root_argp, names);
	g_ptr_array_add(names, NULL);

	g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
	const char *nearest = text_nearest(name, (const char *const *)names->pdata);

	if (!nearest)
		usage_error(state, "unknown option --%s", name);
	if (!strcmp(nearest, name))
		usage_error(state, "--%s %s", name,
			    strchr(word, '=') ? "takes no value" : "needs a value");
	usage_error(state, "unknown option --%s; did you mean --%s?", name, nearest);
}

static void show_help(const struct argp_state *state)
{
	argp_help(state->root_argp, stdout, ARGP_HELP_STD_HELP, state->name);
	if (strchr(state->name, ' '))
		return;
	printf("\nOther commands, each with its own --help:\n");
	for_each_command(entry)
		if ((*entry)->name)
			printf("  cycbpf %-10s %s\n", (*entry)->name, (*entry)->summary);
}

static error_t parse_common(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case KEY_VERBOSE:
		log_set_verbose(true);
		return 0;
	case 'h':
		show_help(state);
		exit(EXIT_SUCCESS);
	case 'V':
		puts("cycbpf " CYCBPF_VERSION);
		exit(EXIT_SUCCESS);
	case ARGP_KEY_ARG:
		usage_error(state, "unexpected argument '%s'", arg);
	case ARGP_KEY_ERROR:
		suggest_option(state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

void command_parse(const struct argp *argp, int argc, char **argv, void *input)
{
	static const struct argp_option options[] = {
		{ "verbose", KEY_VERBOSE, NULL, 0,
		  "Say more on stderr, the BPF verifier's log included", 0 },
		{ "help", 'h', NULL, 0, "Show this help", 0 },
		{ "version", 'V', NULL, 0, "Show the version", 0 },
		{ 0 },
	};
	const struct argp common = { .options = options, .parser = parse_common };
	const struct argp_child children[] = { { .argp = argp },
					       { .argp = &common, .header = "", .group = -1 },
					       { 0 } };
	/* With no parser of its own, the root passes the input to its first child. */
	const struct argp root = { .children = children };

	argp_parse(&root, argc, argv, ARGP_IN_ORDER | ARGP_SILENT, NULL, input);
}

uint64_t option_number(const struct argp_state *state, const char *option, const char *value,
		       uint64_t min, uint64_t max)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(value, 10, min, max, &number, NULL))
		usage_error(state,
			    "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			    option, min, max, value);
	return number;
}

uint64_t option_duration_ns(const struct argp_state *state, const char *option, const char *value)
{
	uint64_t ns;

	if (text_to_duration(value, &ns))
		usage_error(state, "%s takes a duration such as 500ms, 10s, 2m or 1h, not '%s'",
			    option, value);
	return ns;
}

uint64_t option_size(const struct argp_state *state, const char *option, const char *value)
{
	uint64_t bytes;

	if (text_to_size(value, &bytes))
		usage_error(state, "%s takes a size such as 500M or 2G, not '%s'", option, value);
	return bytes;
}

double option_percent(const struct argp_state *state, const char *option, const char *value)
{
	char *end;
	double percent = g_ascii_strtod(value, &end);

	if (end == value || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		usage_error(state, "%s takes a percentage such as 0.5 or 1%%, not '%s'", option,
			    value);
	return percent;
}

int option_choice(const struct argp_state *state, const char *option, const char *value,
		  const char *const *choices)
{
	for (int i = 0; choices[i]; i++)
		if (!strcmp(value, choices[i]))
			return i;

	g_autofree char *all = g_strjoinv(", ", (char **)choices);
	const char *nearest = text_nearest(value, choices);

	if (nearest)
		usage_error(state, "%s has no '%s'; did you mean '%s'? It takes %s", option, value,
			    nearest, all);
	usage_error(state, "%s has no '%s'; it takes %s", option, value, all);
}
