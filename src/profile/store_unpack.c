/* Later stages trust a profile, so all that the collector guarantees is checked here. */
#include <errno.h>
#include <string.h>

#include "base/arena.h"
#include "profile/store.pb-c.h"
#include "profile/store_message.h"

/* The most memory that a byte of message may unpack to. */
#define MAX_EXPANSION 16

/* Each of these functions returns NULL, or what is wrong for the caller to free. */
#define CORRUPT(...) g_strdup_printf("is corrupt: " __VA_ARGS__)
/* To pass over what is unknown would give sums that only look whole. */
#define NEWER(...) g_strdup_printf("is from a newer version of cycbpf: it has " __VA_ARGS__)

static char *unpack_totals(struct profile *profile, const Cyc__Profile *in)
{
	if (in->base.n_unknown_fields)
		return NEWER("a new kind of record");
	profile->title = g_strdup(in->title);
	profile->start_ns = in->start_ns;
	profile->end_ns = in->end_ns;
	profile->samples = in->samples;
	profile->entries = in->entries;
	profile->cycles = in->cycles;
	for (size_t i = 0; i < in->n_tallies; i++) {
		const Cyc__Tally *tally = in->tallies[i];

		if (tally->group >= NR_TALLY_GROUPS)
			return NEWER("a new kind of counter");
		profile_tally(profile, tally->group, tally->name, tally->count);
	}
	return NULL;
}

static char *unpack_binaries(struct profile *profile, const Cyc__Profile *in)
{
	for (size_t i = 0; i < in->n_binaries; i++) {
		g_autoptr(binary_t) binary = NULL;
		int err = binary_unpack(in->binaries[i].data, in->binaries[i].len, &binary);

		if (err == -ENOTSUP)
			return NEWER("a new kind of binary");
		if (err || profile_add_binary(profile, binary) != i + 1)
			return CORRUPT("binary %zu is malformed", i + 1);
	}
	return NULL;
}

static char *unpack_contexts(struct profile *profile, const Cyc__Profile *in)
{
	for (size_t i = 0; i < in->n_contexts; i++) {
		const Cyc__Context *packed = in->contexts[i];
		struct context context = {
			.stream = { .source = packed->source,
				    .trigger = packed->trigger,
				    .event = packed->event,
				    .ahead = packed->ahead,
				    .filtered = packed->filtered },
			.comm = packed->comm,
			.container = packed->container,
			.pod = packed->pod,
			.core_type = packed->core_type,
		};

		if (packed->base.n_unknown_fields || packed->source > SOURCE_CLOCK ||
		    packed->trigger > TRIGGER_OTHER)
			return NEWER("a new kind of sample");
		if (profile_add_context(profile, &context) != i)
			return CORRUPT("context %zu is malformed", i);
	}
	return NULL;
}

/* A table that refers to itself holds, so far, only the rows before this one. */
static bool key_is_sound(const struct profile *profile, const struct column *column,
			 const uint64_t *word)
{
	for (; column->name && column->type < COLUMN_SUM; column++, word++) {
		bool is_row = column->type == COLUMN_ROW || column->type == COLUMN_ROW_OR_NONE;

		if ((column->type == COLUMN_CONTEXT && *word >= profile->contexts->len) ||
		    (column->type == COLUMN_LOC && loc_binary(*word) >= profile->binaries->len) ||
		    (column->type == COLUMN_ROW && !*word) ||
		    (is_row && *word > profile->tables[column->refers_to].nr))
			return false;
	}
	return true;
}

static bool run_is_sound(const struct run_row *run)
{
	for (int i = 1; i < RUN_FIRSTS; i++)
		if (run->firsts[i] && !run->firsts[i - 1])
			return false;
	return run->count && run->flags < 2 * RUN_FILTERED && run->min_cycles <= run->max_cycles &&
	       ((run->flags & RUN_NOT_BLOCK) ||
		(run->start && loc_binary(run->start) == loc_binary(run->end) &&
		 run->end - run->start < MAX_BLOCK_BYTES));
}

/* The word of a row that a saved column holds, or -1. */
static int find_word(const struct schema *schema, const Cyc__Column *packed)
{
	for (const struct column *column = schema->columns; column->name; column++)
		if (!strcmp(column->name, packed->name) && packed->word < column->words)
			return schema_word(schema, column->name) + (int)packed->word;
	return -1;
}

static char *find_columns(const struct schema *schema, const Cyc__Table *in, const int64_t **values)
{
	for (size_t i = 0; i < in->n_columns; i++) {
		const Cyc__Column *packed = in->columns[i];
		int word = find_word(schema, packed);

		if (word < 0)
			return NEWER("a column %.40s in the %s", packed->name, schema->name);
		if (packed->n_values != in->rows)
			return CORRUPT("the table of %s is ragged", schema->name);
		values[word] = packed->values;
	}
	return NULL;
}

static char *unpack_table(struct profile *profile, enum table_id id, const Cyc__Table *in)
{
	const struct schema *schema = schema_of(id);
	struct table *table = &profile->tables[id];
	g_autofree const int64_t **values = g_new0(const int64_t *, table->words);
	g_autofree uint64_t *key = g_new0(uint64_t, table->key_words);
	char *fault = find_columns(schema, in, values);

	if (fault)
		return fault;
	if (table->nr)
		return CORRUPT("it has two tables of %s", schema->name);
	if (in->rows > schema->cap)
		return g_strdup_printf("has more than the limit of %u %s", schema->cap,
				       schema->name);
	for (uint32_t i = 0; i < in->rows; i++) {
		uint64_t *row = NULL;

		for (uint32_t word = 0; word < table->key_words; word++)
			key[word] += values[word] ? values[word][i] : 0;
		if (key_is_sound(profile, schema->columns, key))
			row = table_get(table, key, table->key_words);
		for (uint32_t word = table->key_words; row && word < table->words; word++)
			row[word] = values[word] ? values[word][i] : 0;
		if (table->nr != i + 1 || (id == TABLE_RUNS && !run_is_sound((void *)row)))
			return CORRUPT("row %u of the %s is malformed", i + 1, schema->name);
	}
	return NULL;
}

static bool is_known(const Cyc__Table *in)
{
	for (int id = 0; id < NR_TABLES; id++)
		if (!strcmp(in->name, schema_of(id)->name))
			return true;
	return false;
}

/* In the schema's order, whatever the file's, since a table may refer to those before it. */
static char *unpack_tables(struct profile *profile, const Cyc__Profile *in)
{
	char *fault = NULL;

	for (size_t i = 0; i < in->n_tables; i++)
		if (!is_known(in->tables[i]))
			return NEWER("a table of %.40s", in->tables[i]->name);
	for (int id = 0; id < NR_TABLES; id++)
		for (size_t i = 0; i < in->n_tables && !fault; i++)
			if (!strcmp(in->tables[i]->name, schema_of(id)->name))
				fault = unpack_table(profile, id, in->tables[i]);
	return fault;
}

struct profile *profile_unpack(const uint8_t *data, size_t size, char **fault)
{
	static char *(*const steps[])(struct profile *,
				      const Cyc__Profile *) = { unpack_totals, unpack_binaries,
								unpack_contexts, unpack_tables };
	struct profile *profile = profile_new();
	struct arena arena;

	arena_init(&arena, (size + 1024) * MAX_EXPANSION);

	const Cyc__Profile *in = cyc__profile__unpack(&arena.allocator, size, data);

	*fault = in ? NULL : CORRUPT("it does not hold a profile");
	for (size_t i = 0; in && i < G_N_ELEMENTS(steps) && !*fault; i++)
		*fault = steps[i](profile, in);
	arena_deinit(&arena);
	if (*fault)
		g_clear_pointer(&profile, profile_free);
	return profile;
}
