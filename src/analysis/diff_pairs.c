#include "analysis/diff_pairs.h"

#include <stdio.h>
#include <string.h>

/* Ways to pair, surest first. Each pairs only what those before it left. */
enum rule {
	SAME_CODE,
	SAME_OFFSETS, /* in a function that kept its size, whatever became of its lines */
	SAME_LINES_AND_FILE,
	SAME_LINES, /* the two builds have different file names */
	SAME_NAME,  /* the parameters, or Rust's hash, changed the name in the symbol table */
	SAME_DEPTH, /* a loop whose line moved within its function */
	NR_RULES,
};

struct pairing {
	GHashTable *twins;	   /* a binary of the new profile -> the old one with its code */
	GStringChunk *strings;	   /* so that equal names have equal addresses */
	uint32_t *of_old, *of_new; /* each side's partner's index + 1, or 0 */
};

/* An address, an offset, or a line and the inlined function that it is in. */
struct position {
	uint64_t number, inlined;
};

#define KEY_WORDS 9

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

static const struct source_line *outermost(const struct source_line *line)
{
	while (line->caller)
		line = line->caller;
	return line;
}

/* Lines count from the function's first, so that an edit higher up in the file moves nothing. */
static bool find_line(const struct pairing *pairing, const struct place *place, uint64_t address,
		      struct position *position)
{
	const struct source_line *first = binary_line(place->binary, place->function->address);
	const struct source_line *line = binary_line(place->binary, address);

	if (first && line)
		*position = (struct position){ outermost(line)->line - outermost(first)->line,
					       intern(pairing, line->inlined) };
	return first && line;
}

/* Returns whether the rule applies. */
static bool make_key(const struct pairing *pairing, const struct diff_side *side, enum rule rule,
		     union key *key)
{
	const struct place *place = &side->row.place;
	const struct function *function = place->function;

	*key = (union key){ .core_type = intern(pairing, side->row.core_type) };
	if (rule == SAME_CODE) {
		const void *twin = g_hash_table_lookup(pairing->twins, place->binary);

		key->binary = (uintptr_t)(twin ? twin : place->binary);
		key->start.number = place->address;
		key->end.number = side->end;
		return true;
	}
	if (!function || !function->name)
		return false;
	key->function =
		intern(pairing, rule < SAME_NAME && function->link_name ? function->link_name
									: function->name);
	key->depth = side->depth;
	if (rule == SAME_OFFSETS) {
		key->size = function->size;
		key->start.number = place->address - function->address;
		key->end.number = side->end ? side->end - function->address : 0;
		return side->end || side->depth;
	}
	if (rule == SAME_LINES_AND_FILE)
		key->binary = intern(pairing, basename(place->binary->path));
	if (rule == SAME_DEPTH || !(side->end || side->depth))
		return !side->end;
	return find_line(pairing, place, place->address, &key->start) &&
	       (!side->end || find_line(pairing, place, side->end, &key->end));
}

/* Where one line gave several blocks or loops, the hottest go together. */
static void pair_by(struct pairing *pairing, const GArray *old, const GArray *new, enum rule rule)
{
	g_autofree uint32_t *colder = g_new(uint32_t, old->len + 1);
	g_autofree struct group **group_of = g_new0(struct group *, new->len + 1);
	struct table groups;
	union key key;

	table_init(&groups, KEY_WORDS, TABLE_WORDS(struct group), TABLE_NO_CAP);
	for (uint32_t i = old->len; i--;) {
		if (pairing->of_old[i] || !make_key(pairing, row_at(old, i), rule, &key))
			continue;

		struct group *group = table_get(&groups, key.words, KEY_WORDS);

		colder[i] = group->next_old;
		group->next_old = i + 1;
		group->nr_sides++;
	}
	for (uint32_t j = 0; j < new->len &&groups.nr; j++) {
		if (!pairing->of_new[j] && make_key(pairing, row_at(new, j), rule, &key))
			group_of[j] = table_find(&groups, key.words, KEY_WORDS);
		if (group_of[j])
			group_of[j]->nr_sides++;
	}
	for (uint32_t j = 0; j < new->len; j++) {
		struct group *group = group_of[j];

		if (!group || !group->next_old || (rule == SAME_DEPTH && group->nr_sides > 2))
			continue;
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
	struct pairing pairing = { twins, g_string_chunk_new(BUFSIZ), of_old,
				   g_new0(uint32_t, new->len + 1) };

	for (int rule = 0; rule < NR_RULES; rule++)
		pair_by(&pairing, old, new, rule);
	g_string_chunk_free(pairing.strings);
	return pairing.of_new;
}
