#include "profile/profile.h"

#include <string.h>

static unsigned int context_hash(const void *key)
{
	const struct context *context = key;

	return table_hash(TABLE_KEY((uintptr_t)context->comm, (uintptr_t)context->container,
				    (uintptr_t)context->stream.event));
}

/* The profile holds each string once, so pointers can be compared. */
static gboolean context_equal(const void *left, const void *right)
{
	const struct context *a = left, *b = right;

	return a->stream.source == b->stream.source && a->stream.trigger == b->stream.trigger &&
	       a->stream.event == b->stream.event && a->stream.ahead == b->stream.ahead &&
	       a->stream.filtered == b->stream.filtered && a->comm == b->comm &&
	       a->container == b->container && a->pod == b->pod && a->core_type == b->core_type;
}

static int compare_names(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

static void init_table(struct table *table, const struct schema *schema)
{
	uint32_t key_words = 0, words = 0;

	for (const struct column *column = schema->columns; column->name; column++) {
		words += column->words;
		if (column->type < COLUMN_SUM)
			key_words = words;
	}
	table_init(table, key_words, words, schema->cap);
}

struct profile *profile_new(void)
{
	struct profile *profile = g_new0(struct profile, 1);
	struct binary *unmapped = binary_new(BINARY_UNKNOWN, "[unknown]");

	for (int group = 0; group < NR_TALLY_GROUPS; group++)
		profile->tallies[group] = g_tree_new_full(compare_names, NULL, g_free, g_free);
	for (int id = 0; id < NR_TABLES; id++)
		init_table(&profile->tables[id], schema_of(id));
	profile->binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_unref);
	profile->contexts = g_ptr_array_new_with_free_func(g_free);
	profile->binary_indexes = g_hash_table_new(NULL, NULL);
	profile->context_indexes = g_hash_table_new(context_hash, context_equal);
	profile->strings = g_string_chunk_new(1024);
	g_ptr_array_add(profile->binaries, unmapped);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	for (int group = 0; group < NR_TALLY_GROUPS; group++)
		g_tree_unref(profile->tallies[group]);
	for (int id = 0; id < NR_TABLES; id++)
		table_deinit(&profile->tables[id]);
	g_ptr_array_unref(profile->binaries);
	g_ptr_array_unref(profile->contexts);
	g_hash_table_unref(profile->binary_indexes);
	g_hash_table_unref(profile->context_indexes);
	g_string_chunk_free(profile->strings);
	g_free(profile->title);
	g_free(profile);
}

uint32_t profile_add_binary(struct profile *profile, struct binary *binary)
{
	uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(profile->binary_indexes, binary));

	if (index || binary->kind == BINARY_UNKNOWN)
		return index;
	if (profile->binaries->len == PROFILE_MAX_BINARIES) {
		profile_tally(profile, TALLY_DROPPED, "binaries", 1);
		return 0;
	}
	index = profile->binaries->len;
	g_ptr_array_add(profile->binaries, binary_ref(binary));
	g_hash_table_insert(profile->binary_indexes, binary, GUINT_TO_POINTER(index));
	return index;
}

static const char *intern(struct profile *profile, const char *text)
{
	return text ? g_string_chunk_insert_const(profile->strings, text) : NULL;
}

uint32_t profile_add_context(struct profile *profile, const struct context *context)
{
	struct context own = *context;
	void *index;

	own.stream.event = intern(profile, own.stream.event);
	own.comm = intern(profile, own.comm);
	own.container = intern(profile, own.container);
	own.pod = intern(profile, own.pod);
	own.core_type = intern(profile, own.core_type);
	if (!g_hash_table_lookup_extended(profile->context_indexes, &own, NULL, &index)) {
		struct context *copy = g_memdup2(&own, sizeof(own));

		index = GUINT_TO_POINTER(profile->contexts->len);
		g_ptr_array_add(profile->contexts, copy);
		g_hash_table_insert(profile->context_indexes, copy, index);
	}
	return GPOINTER_TO_UINT(index);
}

void profile_tally(struct profile *profile, enum tally_group group, const char *name, uint64_t n)
{
	uint64_t *count = g_tree_lookup(profile->tallies[group], name);

	if (count)
		*count += n;
	else if (n)
		g_tree_insert(profile->tallies[group], g_strdup(name), g_memdup2(&n, sizeof(n)));
}

uint64_t profile_tallied(const struct profile *profile, enum tally_group group, const char *name)
{
	uint64_t sum = 0;

	for (GTreeNode *node = g_tree_node_first(profile->tallies[group]); node;
	     node = g_tree_node_next(node))
		if (!name || !strcmp(name, g_tree_node_key(node)))
			sum += *(uint64_t *)g_tree_node_value(node);
	return sum;
}

const char *source_name(enum source source)
{
	static const char *const names[] = { "file", "snapshot", "records", "lookahead", "clock" };

	return names[source];
}
