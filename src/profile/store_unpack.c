/* Later stages trust a profile, so all that the collector guarantees is checked here. */
#include <errno.h>
#include <string.h>

#include "base/arena.h"
#include "profile/store.pb-c.h"
#include "profile/store_message.h"

/* The most memory that a byte of message may unpack to. */
#define MAX_EXPANSION 16
/* Rows are decoded this many at a time, so that their cache misses overlap. */
#define BATCH 32U
/* Far above any real total, and low enough to come back from a double. */
#define MAX_COUNT (1ULL << 62)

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

static char *find_columns(const struct schema *schema, const Cyc__Table *in,
			  const uint8_t **columns)
{
	for (size_t i = 0; i < in->n_columns; i++) {
		const ProtobufCBinaryData *bytes = &in->columns[i]->values;
		int word = find_word(schema, in->columns[i]);
		size_t nr = 0;

		if (word < 0)
			return NEWER("a column %.40s in the %s", in->columns[i]->name,
				     schema->name);
		/* The last byte of each value, and no other, is below 0x80. */
		for (size_t at = 0; at < bytes->len; at++)
			nr += bytes->data[at] < 0x80;
		if (nr != in->rows)
			return CORRUPT("the table of %s is ragged", schema->name);
		columns[word] = bytes->data;
	}
	return NULL;
}

/* Decodes a column's next values into one word of each row, and returns where the rest begin. */
static const uint8_t *take_values(const uint8_t *at, uint64_t *word, uint32_t nr, uint32_t words)
{
	for (; nr--; word += words) {
		uint64_t value = *at & 0x7f;

		for (unsigned int shift = 7; *at++ >= 0x80; shift += 7)
			value |= (uint64_t)(*at & 0x7f) << shift % 64;
		*word = value >> 1 ^ -(value & 1);
	}
	return at;
}

/* last_key is that of the row before these, and becomes that of the last of them. */
static void take_rows(const struct table *table, const uint8_t **columns, uint64_t *last_key,
		      uint64_t *rows, uint32_t nr)
{
	for (uint32_t word = 0; word < table->words; word++)
		if (columns[word])
			columns[word] = take_values(columns[word], rows + word, nr, table->words);
	for (; nr--; rows += table->words) {
		for (uint32_t word = 0; word < table->key_words; word++)
			rows[word] = last_key[word] += rows[word];
		__builtin_prefetch(&table->slots[table_hash(rows, table->key_words) & table->mask]);
	}
}

static bool add_row(struct profile *profile, enum table_id id, const uint64_t *row)
{
	struct table *table = &profile->tables[id];

	if (!key_is_sound(profile, schema_of(id)->columns, row) ||
	    (id == TABLE_RUNS && !run_is_sound((const struct run_row *)row)) ||
	    table_find(table, row, table->key_words))
		return false;
	memcpy(table_add(table, row), row, table->words * sizeof(*row));
	return true;
}

static bool counts_are_sound(const struct schema *schema, const struct table *table)
{
	int word = schema_word(schema, "count");
	uint64_t total = 0;

	for (uint32_t i = 0; word >= 0 && i < table->nr && total < MAX_COUNT; i++)
		total += MIN(((const uint64_t *)table_row(table, i))[word], MAX_COUNT);
	return total < MAX_COUNT;
}

static char *unpack_table(struct profile *profile, enum table_id id, const Cyc__Table *in)
{
	const struct schema *schema = schema_of(id);
	struct table *table = &profile->tables[id];

	if (table->nr)
		return CORRUPT("it has two tables of %s", schema->name);
	if (in->rows > schema->cap)
		return g_strdup_printf("has more than the limit of %u %s", schema->cap,
				       schema->name);

	g_autofree const uint8_t **columns = g_new0(const uint8_t *, table->words);
	g_autofree uint64_t *rows = g_new0(uint64_t, (size_t)BATCH * table->words);
	g_autofree uint64_t *last_key = g_new0(uint64_t, table->key_words);
	char *fault = find_columns(schema, in, columns);

	if (fault)
		return fault;
	table_reserve(table, in->n_columns ? in->rows : 0);
	for (uint32_t i = 0; i < in->rows; i++) {
		if (i % BATCH == 0)
			take_rows(table, columns, last_key, rows, MIN(BATCH, in->rows - i));
		if (!add_row(profile, id, rows + (size_t)(i % BATCH) * table->words))
			return CORRUPT("row %u of the %s is malformed", i + 1, schema->name);
	}
	if (!counts_are_sound(schema, table))
		return CORRUPT("the counts of the %s are impossible", schema->name);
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
