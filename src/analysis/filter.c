#include "analysis/filter.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/name.h"
#include "base/text.h"

#define MAX_WARNINGS 5
/* A longer list is a catalogue, most of which will never be sampled. */
#define MAX_CHECKED_SYMBOLS 100
#define MAX_SUGGESTIONS 3
#define SUGGESTION_WIDTH 100
#define MIN_PART 3

static bool listed(char *const *list, const char *name)
{
	return name && g_strv_contains((const char *const *)list, name);
}

/* Containers go by the first characters of their IDs, as their runtimes print them. */
static bool container_listed(char *const *list, const struct context *context)
{
	const char *id = context->container;
	bool is_id = id && !id[strspn(id, "0123456789abcdef")];

	for (char *const *name = list; is_id && *name; name++)
		if (g_str_has_prefix(id, *name))
			return true;
	return listed(list, id) || listed(list, context->pod);
}

static bool dso_listed(char *const *list, const struct binary *binary)
{
	return listed(list, binary->path) || listed(list, basename(binary->path));
}

static bool holds_address(const struct function *function, const char *name)
{
	guint64 address;

	return name[0] == '0' && name[1] == 'x' &&
	       g_ascii_string_to_unsigned(name + 2, 16, 0, G_MAXUINT64, &address, NULL) &&
	       address - function->address < function->size;
}

static bool has_symbol(char *const *list, GHashTable *set, const char *name)
{
	return set && name ? g_hash_table_contains(set, name) : listed(list, name);
}

static bool symbol_listed(char *const *list, GHashTable *set, const struct function *function)
{
	if (!function)
		return false;
	for (char *const *name = list; *name && (!set || g_str_has_prefix(*name, "0x")); name++)
		if (holds_address(function, *name))
			return true;
	if (has_symbol(list, set, function->name) || has_symbol(list, set, function->link_name))
		return true;
	if (!function->name || !strpbrk(function->name, "([<."))
		return false;

	/* As the tables print it, or as one would say it. */
	g_autofree char *plain = name_plain(function->name), *bare = name_bare(function->name);
	g_autoptr(GString) spoken = g_string_new(bare);

	g_string_replace(spoken, "<>", "", 0);
	return has_symbol(list, set, plain) || has_symbol(list, set, bare) ||
	       has_symbol(list, set, spoken->str);
}

bool filter_names_function(const char *name, const struct function *function)
{
	return symbol_listed((char *[]){ (char *)name, NULL }, NULL, function);
}

bool filter_passes_context(const struct filter *filter, const struct context *context)
{
	return (!filter->comms || listed(filter->comms, context->comm)) &&
	       (!filter->containers || container_listed(filter->containers, context));
}

bool filter_passes_place(const struct filter *filter, const struct place *place)
{
	return (!filter->dsos || dso_listed(filter->dsos, place->binary)) &&
	       (!filter->symbols ||
		symbol_listed(filter->symbols, filter->symbol_set, place->function));
}

/* One kind of thing that a list selects. */
struct subject {
	const char *option, *noun;
	bool (*listed)(char *const *list, const void *thing);
	char *(*name)(const void *thing); /* to suggest; may be NULL. The caller frees. */
};

static bool comm_is_listed(char *const *list, const void *context)
{
	return listed(list, ((const struct context *)context)->comm);
}

static char *comm_name(const void *context)
{
	return g_strdup(((const struct context *)context)->comm);
}

static bool container_is_listed(char *const *list, const void *context)
{
	return container_listed(list, context);
}

static char *container_name(const void *context)
{
	return g_strdup(((const struct context *)context)->container);
}

static bool dso_is_listed(char *const *list, const void *binary)
{
	return dso_listed(list, binary);
}

static char *dso_name(const void *thing)
{
	const struct binary *binary = thing;

	return binary->kind == BINARY_UNKNOWN ? NULL : g_strdup(basename(binary->path));
}

static bool symbol_is_listed(char *const *list, const void *function)
{
	return symbol_listed(list, NULL, function);
}

static char *symbol_name(const void *thing)
{
	const struct function *function = thing;

	return function->name ? name_bare(function->name) : NULL;
}

static const struct subject symbols = { "--symbols", "function", symbol_is_listed, symbol_name };

static GPtrArray *sampled_functions(const struct profile *profile)
{
	g_autoptr(GArray) requests = profile_offsets(profile);
	GPtrArray *functions = g_ptr_array_new();
	const struct function *previous = NULL;

	for (uint32_t i = 0; i < requests->len; i++) {
		const struct resolve_request *request =
			&g_array_index(requests, struct resolve_request, i);

		for (size_t j = 0; j < request->nr_offsets; j++) {
			const struct function *function = binary_function(
				request->binary,
				binary_address(request->binary, request->offsets[j]));

			if (function && function != previous)
				g_ptr_array_add(functions, (void *)function);
			previous = function;
		}
	}
	return functions;
}

static void add_suggestion(GPtrArray *near, char *name)
{
	if (strlen(name) <= SUGGESTION_WIDTH && !listed((char **)near->pdata, name))
		g_ptr_array_add(near, name);
}

/* A mistyping, then names that hold the word, as `std::sort` holds `sort`; or else all, if few. */
static char *suggest(const struct subject *subject, const char *word, const GPtrArray *things)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(things->len + 1, g_free, true);
	g_autoptr(GPtrArray) near = g_ptr_array_new_null_terminated(1, NULL, true);

	for (uint32_t i = 0; i < things->len; i++) {
		char *name = subject->name(things->pdata[i]);

		if (name && strcmp(name, word) != 0)
			g_ptr_array_add(names, name);
		else
			g_free(name);
	}

	const char *nearest = text_nearest(word, (const char *const *)names->pdata);

	if (nearest)
		g_ptr_array_add(near, (void *)nearest);
	for (uint32_t i = 0; i < names->len && near->len < MAX_SUGGESTIONS; i++) {
		char *name = names->pdata[i];
		bool holds = strlen(word) >= MIN_PART && strcasestr(name, word);

		/* The kernel cuts a process's name short. */
		holds |= strlen(name) >= MIN_PART && g_str_has_prefix(word, name);
		if (holds)
			add_suggestion(near, name);
	}
	if (!near->len && names->len <= MAX_SUGGESTIONS)
		for (uint32_t i = 0; i < names->len; i++)
			add_suggestion(near, names->pdata[i]);

	g_autofree char *joined = g_strjoinv("' or '", (char **)near->pdata);

	return near->len ? g_strdup_printf("; did you mean '%s'?", joined) : g_strdup("");
}

char *filter_suggest_symbol(const char *name, const struct profile *profile)
{
	g_autoptr(GPtrArray) functions = sampled_functions(profile);

	return suggest(&symbols, name, functions);
}

static void check_list(const struct subject *subject, char *const *list, const GPtrArray *things)
{
	g_autoptr(GPtrArray) selected = g_ptr_array_new();
	unsigned int missing = 0;

	for (uint32_t i = 0; list && i < things->len; i++)
		if (subject->listed(list, things->pdata[i]))
			g_ptr_array_add(selected, things->pdata[i]);
	for (; list && *list; list++) {
		uint32_t i = 0;

		while (i < selected->len &&
		       !subject->listed((char *[]){ *list, NULL }, selected->pdata[i]))
			i++;
		if (i < selected->len)
			continue;
		if (missing++ == MAX_WARNINGS) {
			log_warning("%s: more names match nothing", subject->option);
			return;
		}

		g_autofree char *suggestion = suggest(subject, *list, things);

		log_warning("%s '%s' matches no sampled %s%s", subject->option, *list,
			    subject->noun, suggestion);
	}
}

void filter_check(const struct filter *filter, const struct profile *profile)
{
	static const struct subject comms = { "--comms", "process", comm_is_listed, comm_name };
	static const struct subject containers = { "--containers", "container", container_is_listed,
						   container_name };
	static const struct subject dsos = { "--dsos", "binary", dso_is_listed, dso_name };
	g_autoptr(GPtrArray) functions = filter->symbols ? sampled_functions(profile) : NULL;

	check_list(&comms, filter->comms, profile->contexts);
	check_list(&containers, filter->containers, profile->contexts);
	check_list(&dsos, filter->dsos, profile->binaries);
	if (!functions)
		return;
	if (g_strv_length(filter->symbols) <= MAX_CHECKED_SYMBOLS) {
		check_list(&symbols, filter->symbols, functions);
		return;
	}
	for (uint32_t i = 0; i < functions->len; i++)
		if (symbol_listed(filter->symbols, filter->symbol_set, functions->pdata[i]))
			return;
	log_warning("--symbols matches no sampled function");
}
