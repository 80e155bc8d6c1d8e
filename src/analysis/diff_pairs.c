#include "analysis/diff_pairs.h"

#include <inttypes.h>
#include <string.h>

/* Ways to pair, surest first. Each pairs only what those before it left. */
enum rule {
	SAME_CODE,
	SAME_LINES_AND_FILE,
	SAME_LINES, /* the two builds have different file names */
	SAME_NAME,  /* the parameters, or Rust's hash, changed the name in the symbol table */
	SAME_DEPTH, /* a loop whose line moved within its function */
	NR_RULES,
};

struct pairing {
	GHashTable *twins;	   /* a binary of the new profile -> the old one with its code */
	uint32_t *of_old, *of_new; /* each side's partner's index + 1, or 0 */
};

static const struct source_line *outermost(const struct source_line *line)
{
	while (line && line->caller)
		line = line->caller;
	return line;
}

/* Lines count from the function's first, so that an edit higher up in the file moves nothing. */
static void append_position(GString *key, const struct place *place, uint64_t address)
{
	const struct function *function = place->function;
	const struct source_line *first = outermost(binary_line(place->binary, function->address));
	const struct source_line *line = binary_line(place->binary, address);

	if (first && line)
		g_string_append_printf(key, " %d %s", (int)(outermost(line)->line - first->line),
				       line->inlined ?: "");
	else
		g_string_append_printf(key, " +%" PRIx64 "/%" PRIx64, address - function->address,
				       function->size);
}

/* NULL if the rule does not apply. */
static char *key_of(const struct pairing *pairing, const struct diff_side *side, enum rule rule)
{
	const struct place *place = &side->row.place;
	const char *name = place->function ? place->function->name : NULL;
	const char *core_type = side->row.core_type ?: "";

	if (rule == SAME_CODE)
		return g_strdup_printf("%p %" PRIx64 " %" PRIx64 " %s",
				       g_hash_table_lookup(pairing->twins, place->binary)
					       ?: (void *)place->binary,
				       place->address, side->end, core_type);
	if (!name || (rule == SAME_DEPTH && side->end))
		return NULL;

	GString *key = g_string_new(NULL);

	g_string_printf(key, "%s %u %s %s",
			rule < SAME_NAME ? place->function->link_name ?: name : name, side->depth,
			core_type,
			rule == SAME_LINES_AND_FILE ? basename(place->binary->path) : "");
	if (rule != SAME_DEPTH && (side->end || side->depth))
		append_position(key, place, place->address);
	if (side->end)
		append_position(key, place, side->end);
	return g_string_free(key, false);
}

/* The sides not yet paired, by their keys and hottest first. */
static GHashTable *queue_up(const struct pairing *pairing, const GArray *sides,
			    const uint32_t *partners, enum rule rule)
{
	GHashTable *queues = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)g_queue_free);

	for (uint32_t i = 0; i < sides->len; i++) {
		g_autofree char *key = partners[i] ? NULL : key_of(pairing, row_at(sides, i), rule);
		GQueue *queue = key ? g_hash_table_lookup(queues, key) : NULL;

		if (key && !queue)
			g_hash_table_insert(queues, g_steal_pointer(&key), queue = g_queue_new());
		if (queue)
			g_queue_push_tail(queue, GUINT_TO_POINTER(i));
	}
	return queues;
}

/* Where one line gave several blocks or loops, the hottest go together. */
static void pair_by(struct pairing *pairing, const GArray *old, const GArray *new, enum rule rule)
{
	g_autoptr(GHashTable) olds = queue_up(pairing, old, pairing->of_old, rule);
	g_autoptr(GHashTable) news = queue_up(pairing, new, pairing->of_new, rule);
	GHashTableIter iterator;
	void *key, *value;

	for (g_hash_table_iter_init(&iterator, news);
	     g_hash_table_iter_next(&iterator, &key, &value);) {
		GQueue *before = g_hash_table_lookup(olds, key), *after = value;

		if (!before || (rule == SAME_DEPTH && before->length + after->length > 2))
			continue;
		while (before->length && after->length) {
			uint32_t i = GPOINTER_TO_UINT(g_queue_pop_head(before));
			uint32_t j = GPOINTER_TO_UINT(g_queue_pop_head(after));

			pairing->of_old[i] = j + 1;
			pairing->of_new[j] = i + 1;
		}
	}
}

static gboolean same_code(const void *a, const void *b)
{
	return binary_same(a, b);
}

static GHashTable *find_twins(const struct profile *old, const struct profile *new)
{
	GHashTable *twins = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) known = g_hash_table_new((GHashFunc)binary_hash, same_code);

	for (uint32_t i = 0; i < old->binaries->len; i++)
		g_hash_table_add(known, old->binaries->pdata[i]);
	for (uint32_t i = 0; i < new->binaries->len; i++)
		g_hash_table_insert(twins, new->binaries->pdata[i],
				    g_hash_table_lookup(known, new->binaries->pdata[i]));
	return twins;
}

uint32_t *diff_pair(const struct profile *old_profile, const GArray *old,
		    const struct profile *new_profile, const GArray *new)
{
	g_autoptr(GHashTable) twins = find_twins(old_profile, new_profile);
	g_autofree uint32_t *of_old = g_new0(uint32_t, old->len + 1);
	struct pairing pairing = { twins, of_old, g_new0(uint32_t, new->len + 1) };

	for (int rule = 0; rule < NR_RULES; rule++)
		pair_by(&pairing, old, new, rule);
	return pairing.of_new;
}
