#include "analysis/diff_pairs.h"

#include <stdio.h>
#include <string.h>

#include "analysis/own_line.h"
#include "base/name.h"

/* Ways to know a function again, surest first. Each pairs only what those before it left. */
enum naming {
	SAME_CODE,
	SAME_SYMBOL_AND_FILE,
	SAME_SYMBOL, /* the two builds have different file names */
	SAME_NAME,   /* parameters, a hash or a clone's suffix changed the symbol */
	NR_NAMINGS,
};

/* Likewise, ways to know a block or loop within a function of another build. */
enum placing {
	SAME_OFFSETS, /* the function kept its size, whatever became of its lines */
	SAME_LINES,   /* it ends on the same line, so nothing in it has moved */
	FROM_FIRST_LINE,
	FROM_LAST_LINE,
	SAME_DEPTH, /* a loop that is the only one left at its depth */
	NR_PLACINGS,
};

struct pairing {
	GHashTable *twins;	   /* a binary of the new profile -> the old one with its code */
	GHashTable *last_lines;	   /* by function */
	GStringChunk *strings;	   /* so that equal names have equal addresses */
	uint32_t *of_old, *of_new; /* each side's partner's index + 1, or 0 */
	uint32_t nr_pairs;
	enum naming naming;
	enum placing placing;
};

/* An address, an offset, or a line and the inlined function that it is in. */
struct position {
	uint64_t number, inlined;
};

#define KEY_WORDS 9
#define MAX_SEARCH_BYTES (1 << 20)

union key {
	struct {
		uint64_t binary, function, core_type, depth, size;
		struct position start, end;
	};
	uint64_t words[KEY_WORDS];
};

/* The unpaired sides with one key. */
struct group {
	union key key;

	uint64_t next_old; /* index + 1 of the hottest that is left */
	uint64_t nr_sides; /* old and new */
};

static uint64_t intern(const struct pairing *pairing, const char *text)
{
	return text ? (uintptr_t)g_string_chunk_insert_const(pairing->strings, text) : 0;
}

/* The line in the function itself, which may have inlined the code. 0 if unknown. */
static uint32_t outermost(const struct source_line *line)
{
	while (line && line->caller)
		line = line->caller;
	return line ? line->line : 0;
}

static uint32_t last_line(const struct pairing *pairing, const struct place *place)
{
	const struct function *function = place->function;
	uint32_t last = GPOINTER_TO_UINT(g_hash_table_lookup(pairing->last_lines, function));

	if (last)
		return last;
	for (uint64_t i = 0; i < MIN(function->size, MAX_SEARCH_BYTES); i++) {
		uint32_t line = outermost(binary_line(place->binary, function->address + i));

		last = MAX(last, line);
	}
	g_hash_table_insert(pairing->last_lines, (void *)function, GUINT_TO_POINTER(MAX(last, 1)));
	return MAX(last, 1);
}

static bool key_by_lines(const struct pairing *pairing, const struct diff_side *side,
			 union key *key)
{
	const struct place *place = &side->row.place;
	const struct binary *binary = place->binary;
	const struct source_line *start =
		side->end ? binary_line(binary, place->address)
			  : loop_line(binary, place->address, side->loop_last);
	const struct source_line *end = side->end ? binary_line(binary, side->end) : start;

	if (!start || !end)
		return false;

	uint32_t origin = pairing->placing == FROM_FIRST_LINE
				  ? outermost(binary_line(binary, place->function->address))
				  : last_line(pairing, place);

	key->size = pairing->placing == SAME_LINES ? origin : 0;
	key->start =
		(struct position){ outermost(start) - origin, intern(pairing, start->inlined) };
	key->end = (struct position){ outermost(end) - origin, intern(pairing, end->inlined) };
	return true;
}

/* Returns whether the placing applies. A function has no place, and so goes by its depth of 0. */
static bool key_by_place(const struct pairing *pairing, const struct diff_side *side,
			 union key *key)
{
	const struct function *function = side->row.place.function;

	key->depth = side->depth;
	if (pairing->placing == SAME_DEPTH || !(side->end || side->depth))
		return pairing->placing == SAME_DEPTH && !side->end;
	if (pairing->placing != SAME_OFFSETS)
		return key_by_lines(pairing, side, key);
	key->size = function->size;
	key->start.number = side->row.place.address - function->address;
	key->end.number = side->end ? side->end - function->address : 0;
	return true;
}

/* Returns whether the side can be paired in the present way. */
static bool make_key(const struct pairing *pairing, const struct diff_side *side, union key *key)
{
	const struct place *place = &side->row.place;
	const struct function *function = place->function;

	*key = (union key){ .core_type = intern(pairing, side->row.core_type) };
	if (pairing->naming == SAME_CODE) {
		const void *twin = g_hash_table_lookup(pairing->twins, place->binary);

		key->binary = (uintptr_t)(twin ? twin : place->binary);
		key->start.number = place->address;
		key->end.number = side->end;
		return true;
	}
	if (!function || !function->name || !key_by_place(pairing, side, key))
		return false;

	g_autofree char *bare = pairing->naming == SAME_NAME ? name_bare(function->name) : NULL;

	key->function = intern(pairing, bare ?: function->link_name ?: function->name);
	if (pairing->naming == SAME_SYMBOL_AND_FILE)
		key->binary = intern(pairing, basename(place->binary->path));
	return true;
}

/* Where one line gave several blocks or loops, the hottest go together. */
static void pair_by(struct pairing *pairing, const GArray *old, const GArray *new)
{
	if (pairing->nr_pairs == MIN(old->len, new->len))
		return;

	g_autofree uint32_t *colder = g_new(uint32_t, old->len + 1);
	g_autofree struct group **group_of = g_new0(struct group *, new->len + 1);
	struct table groups;
	union key key;

	table_init(&groups, KEY_WORDS, TABLE_WORDS(struct group), TABLE_NO_CAP);
	for (uint32_t i = old->len; i--;) {
		if (pairing->of_old[i] || !make_key(pairing, row_at(old, i), &key))
			continue;

		struct group *group = table_get(&groups, key.words, KEY_WORDS);

		colder[i] = group->next_old;
		group->next_old = i + 1;
		group->nr_sides++;
	}
	for (uint32_t j = 0; j < new->len &&groups.nr; j++) {
		if (!pairing->of_new[j] && make_key(pairing, row_at(new, j), &key))
			group_of[j] = table_find(&groups, key.words, KEY_WORDS);
		if (group_of[j])
			group_of[j]->nr_sides++;
	}
	for (uint32_t j = 0; j < new->len; j++) {
		struct group *group = group_of[j];

		if (!group || !group->next_old ||
		    (pairing->placing == SAME_DEPTH && group->key.depth && group->nr_sides > 2))
			continue;
		pairing->nr_pairs++;
		pairing->of_new[j] = group->next_old;
		pairing->of_old[group->next_old - 1] = j + 1;
		group->next_old = colder[group->next_old - 1];
	}
	table_deinit(&groups);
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
	g_autoptr(GHashTable) last_lines = g_hash_table_new(NULL, NULL);
	struct pairing pairing = {
		.twins = twins,
		.last_lines = last_lines,
		.strings = g_string_chunk_new(BUFSIZ),
		.of_old = of_old,
		.of_new = g_new0(uint32_t, new->len + 1),
	};

	pair_by(&pairing, old, new);
	for (pairing.naming = SAME_SYMBOL_AND_FILE; pairing.naming < NR_NAMINGS; pairing.naming++)
		for (pairing.placing = 0; pairing.placing < NR_PLACINGS; pairing.placing++)
			pair_by(&pairing, old, new);
	g_string_chunk_free(pairing.strings);
	return pairing.of_new;
}
