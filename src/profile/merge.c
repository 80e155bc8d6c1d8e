/* Adds one profile to another, table by table as the schema describes them. */
#include "profile/profile.h"

#define MAX_KEY_WORDS 8
/* Rows are looked up this many at a time, so that their cache misses overlap. */
#define BATCH 32

/* Where each index of the source profile lands. Rows are index + 1, and 0 if dropped. */
struct merge {
	struct profile *into;
	uint32_t *binaries, *contexts, *rows[NR_TABLES];
};

static gboolean same_code(const void *a, const void *b)
{
	return binary_same(a, b);
}

static unsigned int hash_code(const void *binary)
{
	return binary_hash(binary);
}

static uint32_t *pair_binaries(struct profile *into, const struct profile *from)
{
	g_autoptr(GHashTable) known = g_hash_table_new(hash_code, same_code);
	uint32_t *indexes = g_new0(uint32_t, from->binaries->len);

	for (uint32_t i = 1; i < into->binaries->len; i++)
		g_hash_table_add(known, into->binaries->pdata[i]);
	for (uint32_t i = 1; i < from->binaries->len; i++) {
		struct binary *binary = from->binaries->pdata[i];
		struct binary *twin = g_hash_table_lookup(known, binary);

		if (!twin)
			g_hash_table_add(known, binary);
		else if (twin != binary)
			binary_absorb(twin, binary);
		indexes[i] = profile_add_binary(into, twin ? twin : binary);
	}
	return indexes;
}

/* Returns false if the key refers to a row that was dropped. */
static bool translate_key(const struct merge *merge, const struct column *column,
			  const uint64_t *word, uint64_t *key)
{
	for (; column->name && column->type < COLUMN_SUM; column++, word++, key++) {
		*key = *word;
		if (column->type == COLUMN_CONTEXT) {
			*key = merge->contexts[*word];
		} else if (column->type == COLUMN_LOC) {
			*key = loc_make(merge->binaries[loc_binary(*word)], *word);
		} else if (column->type != COLUMN_NUMBER && *word) {
			*key = merge->rows[column->refers_to][*word - 1];
			if (!*key)
				return false;
		}
	}
	return true;
}

/* The other profile's entries count as arriving after all of ours. */
static void append_firsts(const struct merge *merge, uint64_t *into, const uint64_t *from,
			  uint32_t words)
{
	for (uint32_t i = 0; i < words && *from; i++)
		if (!into[i])
			into[i] = *from++ + (merge->into->entries << FIRST_CYCLES_BITS);
}

static void add_values(const struct merge *merge, const struct column *column, uint64_t *into,
		       const uint64_t *from)
{
	for (; column->name; into += column->words, from += column->words, column++) {
		if (column->type == COLUMN_SUM)
			for (uint32_t i = 0; i < column->words; i++)
				into[i] += from[i];
		else if (column->type == COLUMN_MIN && *from && (!*into || *from < *into))
			*into = *from;
		else if (column->type == COLUMN_MAX)
			*into = MAX(*into, *from);
		else if (column->type == COLUMN_FIRSTS)
			append_firsts(merge, into, from, column->words);
	}
}

static bool refers_to_itself(enum table_id id)
{
	for (const struct column *column = schema_of(id)->columns; column->name; column++)
		if (column->type == COLUMN_ROW_OR_NONE && column->refers_to == id)
			return true;
	return false;
}

static void merge_table(struct merge *merge, enum table_id id, const struct table *from)
{
	const struct schema *schema = schema_of(id);
	struct table *into = &merge->into->tables[id];
	const struct column *values = schema->columns + into->key_words;
	int count_word = schema_word(schema, "count");
	uint64_t keys[BATCH][MAX_KEY_WORDS] = { 0 }, dropped = 0;
	bool kept[BATCH];

	merge->rows[id] = g_new0(uint32_t, from->nr);
	for (uint32_t first = 0, batch = refers_to_itself(id) ? 1 : BATCH; first < from->nr;
	     first += batch) {
		uint32_t nr = MIN(batch, from->nr - first);

		for (uint32_t i = 0; i < nr; i++) {
			kept[i] = translate_key(merge, schema->columns, table_row(from, first + i),
						keys[i]);
			if (kept[i])
				__builtin_prefetch(
					&into->slots[table_hash(keys[i], into->key_words) &
						     into->mask]);
		}
		for (uint32_t i = 0; i < nr; i++) {
			const uint64_t *source = table_row(from, first + i);
			uint64_t *row = kept[i] ? table_get(into, keys[i], into->key_words) : NULL;

			if (row) {
				add_values(merge, values, row + into->key_words,
					   source + into->key_words);
				merge->rows[id][first + i] = table_index(into, row) + 1;
			} else if (count_word >= 0) {
				dropped += source[count_word];
			}
		}
	}
	profile_tally(merge->into, TALLY_DROPPED, schema->name, dropped);
}

static void merge_totals(struct profile *into, const struct profile *from)
{
	if (!into->title) {
		into->title = g_strdup(from->title);
	} else if (g_strcmp0(into->title, from->title)) {
		g_free(into->title);
		into->title = g_strdup("merged profiles");
	}
	if (from->start_ns && (!into->start_ns || from->start_ns < into->start_ns))
		into->start_ns = from->start_ns;
	into->end_ns = MAX(into->end_ns, from->end_ns);
	into->samples += from->samples;
	into->entries += from->entries;
	into->cycles += from->cycles;
	for (int group = 0; group < NR_TALLY_GROUPS; group++)
		for (GTreeNode *node = g_tree_node_first(from->tallies[group]); node;
		     node = g_tree_node_next(node))
			profile_tally(into, group, g_tree_node_key(node),
				      *(uint64_t *)g_tree_node_value(node));
}

void profile_merge(struct profile *into, const struct profile *from)
{
	struct merge merge = {
		.into = into,
		.binaries = pair_binaries(into, from),
		.contexts = g_new(uint32_t, from->contexts->len),
	};

	for (uint32_t i = 0; i < from->contexts->len; i++)
		merge.contexts[i] = profile_add_context(into, profile_context(from, i));
	for (int id = 0; id < NR_TABLES; id++)
		merge_table(&merge, id, &from->tables[id]);
	merge_totals(into, from);

	for (int id = 0; id < NR_TABLES; id++)
		g_free(merge.rows[id]);
	g_free(merge.contexts);
	g_free(merge.binaries);
}

void profile_join_binaries(struct profile *profile)
{
	g_autoptr(GHashTable) distinct = g_hash_table_new(hash_code, same_code);

	for (uint32_t i = 0; i < profile->binaries->len; i++)
		g_hash_table_add(distinct, profile->binaries->pdata[i]);
	if (g_hash_table_size(distinct) == profile->binaries->len)
		return;

	struct profile *joined = profile_new(), old = *profile;

	profile_merge(joined, profile);
	*profile = *joined;
	*joined = old;
	profile_free(joined);
}
