#include "analysis/filter.h"

#include <string.h>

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

/* A C++ function also goes by its name without the parameters, which is how perf prints it. */
static bool symbol_listed(char *const *list, const struct function *function)
{
	if (!function || !function->name)
		return false;
	for (char *const *name = list; *name; name++) {
		size_t length = strlen(*name);

		if (!strncmp(function->name, *name, length) &&
		    (!function->name[length] || function->name[length] == '('))
			return true;
	}
	return listed(list, function->link_name);
}

bool filter_passes_context(const struct filter *filter, const struct context *context)
{
	return (!filter->comms || listed(filter->comms, context->comm)) &&
	       (!filter->containers || container_listed(filter->containers, context));
}

bool filter_passes_place(const struct filter *filter, const struct place *place)
{
	const char *path = place->binary->path;

	if (filter->dsos && !listed(filter->dsos, path) && !listed(filter->dsos, basename(path)))
		return false;
	return !filter->symbols || symbol_listed(filter->symbols, place->function);
}
