/* Saving, loading and merging, on seeded random profiles that fill every table of the schema. */
#include "profile/store.h"

#include <inttypes.h>
#include <string.h>

#include "base/arena.h"
#include "profile/store.pb-c.h"
#include "profile/store_message.h"
#include "support/script.h"
#include "support/unit.h"

#define NR_SEEDS 30
#define NR_NAMES 3

typedef struct profile profile_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)

static const char *const names[NR_NAMES] = { "a", "b", "\xff odd" };

static uint32_t below(GRand *random, uint32_t limit)
{
	return g_rand_int(random) % limit;
}

/* Few values, so that the keys of different profiles meet. */
static uint64_t random_key(GRand *random, const struct profile *profile,
			   const struct column *column)
{
	uint32_t nr_rows = profile->tables[column->refers_to].nr;

	switch (column->type) {
	case COLUMN_CONTEXT:
		return below(random, profile->contexts->len);
	case COLUMN_LOC:
		return loc_make(below(random, profile->binaries->len), -below(random, 2));
	case COLUMN_ROW:
		return 1 + below(random, nr_rows);
	case COLUMN_ROW_OR_NONE:
		return below(random, nr_rows + 1);
	default:
		return RUN_OLDEST + below(random, 2);
	}
}

static void add_random_row(GRand *random, struct profile *profile, enum table_id id)
{
	struct table *table = &profile->tables[id];
	const struct column *column = schema_of(id)->columns;
	uint64_t key[16];

	for (uint32_t word = 0; word < table->key_words; word++)
		key[word] = random_key(random, profile, column++);

	uint64_t *word = (uint64_t *)table_get(table, key, table->key_words) + table->key_words;

	for (; column->name; column++)
		for (uint32_t i = 0; i < column->words; i++)
			*word++ = column->type == COLUMN_MIN ? below(random, 100)
							     : 100 + ((uint64_t)g_rand_int(random)
								      << below(random, 20));
}

static struct profile *random_profile(uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct profile *profile = profile_new();
	uint32_t first = below(random, NR_NAMES);

	profile->title = g_strdup(names[first]);
	profile->start_ns = g_rand_int(random);
	profile->end_ns = profile->start_ns + g_rand_int(random);
	profile->samples = g_rand_int(random);
	profile->entries = g_rand_int(random);
	profile->cycles = g_rand_int(random);
	for (uint32_t i = 0; i < 2; i++) {
		const char *name = names[(first + i) % NR_NAMES];
		g_autoptr(binary_t) binary = binary_new(BINARY_FILE, name);
		struct context context = { .stream = { .source = below(random, 2),
						       .trigger = TRIGGER_OTHER,
						       .event = "event",
						       .ahead = i,
						       .filtered = !i },
					   .comm = name,
					   .container = i ? "container" : NULL,
					   .pod = i ? "pod" : "",
					   .core_type = i ? NULL : "core" };

		profile_add_binary(profile, binary);
		profile_add_context(profile, &context);
		profile_tally(profile, below(random, NR_TALLY_GROUPS), name, g_rand_int(random));
	}
	for (int id = 0; id < NR_TABLES; id++)
		for (uint32_t nr = 1 + below(random, 60); nr--;)
			add_random_row(random, profile, id);
	return profile;
}

static struct profile *unpack(GBytes *bytes)
{
	g_autofree char *fault = NULL;
	struct profile *profile =
		profile_unpack(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &fault);

	assert_true(!profile != !fault);
	return profile;
}

static struct profile *reloaded(const struct profile *profile, bool with_code)
{
	g_autoptr(GBytes) bytes = profile_pack(profile, with_code);
	struct profile *copy = unpack(bytes);

	assert_non_null(copy);
	return copy;
}

static const char *or_null(const char *text)
{
	return text ? text : "(null)";
}

/* A row's key with every index replaced by what it stands for. */
static void describe_key(GString *text, const struct profile *profile, enum table_id id,
			 uint32_t index)
{
	const uint64_t *word = table_row(&profile->tables[id], index);

	for (const struct column *column = schema_of(id)->columns;
	     column->name && column->type < COLUMN_SUM; column++, word++) {
		if (column->type == COLUMN_CONTEXT) {
			const struct context *context = profile_context(profile, *word);
			const struct stream *stream = &context->stream;

			g_string_append_printf(text, "%d %d %s %d %d %s %s %s %s,", stream->source,
					       stream->trigger, stream->event, stream->ahead,
					       stream->filtered, context->comm,
					       or_null(context->container), context->pod,
					       or_null(context->core_type));
		} else if (column->type == COLUMN_LOC) {
			g_string_append_printf(text, "%s+%" PRIx64 ",",
					       profile_binary(profile, *word)->path,
					       loc_offset(*word));
		} else if (column->type != COLUMN_NUMBER && *word) {
			describe_key(text, profile, column->refers_to, *word - 1);
		} else {
			g_string_append_printf(text, "%" PRIu64 ",", *word);
		}
	}
}

static char *describe_row(const struct profile *profile, enum table_id id, uint32_t index)
{
	const uint64_t *word = table_row(&profile->tables[id], index);
	GString *text = g_string_new(schema_of(id)->name);

	describe_key(text, profile, id, index);
	for (const struct column *column = schema_of(id)->columns; column->name; column++)
		for (uint32_t i = 0; i < column->words; i++, word++)
			if (column->type >= COLUMN_SUM && column->type != COLUMN_FIRSTS)
				g_string_append_printf(text, " %" PRIu64, *word);
	return g_string_free(text, false);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* All of a profile but the order of its rows and their first values. */
static char *describe(const struct profile *profile)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(lines, g_strdup_printf("%s %lu %lu %lu %lu %lu", profile->title,
					       profile->start_ns, profile->end_ns, profile->samples,
					       profile->entries, profile->cycles));
	for (int group = 0; group < NR_TALLY_GROUPS; group++)
		for (int i = 0; i < NR_NAMES; i++)
			g_ptr_array_add(lines,
					g_strdup_printf("%d %d %lu", group, i,
							profile_tallied(profile, group, names[i])));
	for (int id = 0; id < NR_TABLES; id++)
		for (uint32_t i = 0; i < profile->tables[id].nr; i++)
			g_ptr_array_add(lines, describe_row(profile, id, i));
	g_ptr_array_sort(lines, compare_lines);
	g_ptr_array_add(lines, NULL);
	return g_strjoinv("\n", (char **)lines->pdata);
}

static void assert_alike(const struct profile *a, const struct profile *b)
{
	g_autofree char *a_text = describe(a);
	g_autofree char *b_text = describe(b);

	assert_string_equal(a_text, b_text);
}

static void saving_and_loading_changes_nothing(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 0; seed < NR_SEEDS; seed++) {
		g_autoptr(profile_t) profile = random_profile(seed);
		g_autoptr(profile_t) copy = reloaded(profile, true);

		assert_alike(profile, copy);
		for (int id = 0; id < NR_TABLES; id++) {
			const struct table *table = &profile->tables[id];

			assert_memory_equal(table->rows, copy->tables[id].rows,
					    sizeof(uint64_t) * table->words * table->nr);
		}
	}
}

/* Takes over both, and passes the sum through a file's message, as a fleet would. */
static struct profile *sum(struct profile *a, struct profile *b)
{
	g_autoptr(profile_t) into = a;
	g_autoptr(profile_t) from = b;

	profile_merge(into, from);
	return reloaded(into, true);
}

static void merging_is_associative_and_commutative(void **state G_GNUC_UNUSED)
{
	for (uint32_t a = 0, b = 1, c = 2; a < NR_SEEDS; a++, b++, c++) {
		g_autoptr(profile_t) left =
			sum(sum(random_profile(a), random_profile(b)), random_profile(c));
		g_autoptr(profile_t) right =
			sum(random_profile(a), sum(random_profile(b), random_profile(c)));
		g_autoptr(profile_t) turned =
			sum(sum(random_profile(c), random_profile(a)), random_profile(b));

		assert_alike(left, right);
		assert_alike(left, turned);
	}
}

static const struct function *sampled_function(const struct profile *profile)
{
	const struct run_row *run = table_row(&profile->tables[TABLE_RUNS], 0);

	return binary_function(profile_binary(profile, run->end),
			       profile_address(profile, run->end));
}

static void code_is_left_out_on_request_and_can_be_added_later(void **state G_GNUC_UNUSED)
{
	g_autoptr(profile_t) profile = script_profile("map self; block ?..f+32:10");
	g_autoptr(profile_t) whole = reloaded(profile, true);
	g_autoptr(profile_t) bare = reloaded(profile, false);
	const struct function *original = sampled_function(profile);

	assert_memory_equal(sampled_function(whole)->code, original->code, original->size);
	assert_string_equal(sampled_function(bare)->name, "f");
	assert_null(sampled_function(bare)->code);
	assert_int_equal(profile_resolve(bare, &(struct resolve_opts){ .want = WANT_ALL }), 0);
	assert_memory_equal(sampled_function(bare)->code, original->code, original->size);
}

static Cyc__Table *table_named(const Cyc__Profile *message, const char *name)
{
	Cyc__Table **table = message->tables;

	while (strcmp((*table)->name, name) != 0)
		table++;
	return *table;
}

static Cyc__Column *column_named(const Cyc__Profile *message, const char *table, const char *name)
{
	Cyc__Column **column = table_named(message, table)->columns;

	while (strcmp((*column)->name, name) != 0)
		column++;
	return *column;
}

/* The message of a profile after change() has had its way with it. */
static GBytes *changed(void (*change)(Cyc__Profile *message, int how), int how)
{
	g_autoptr(profile_t) profile = random_profile(1);
	g_autoptr(GBytes) bytes = profile_pack(profile, true);
	Cyc__Profile *message =
		cyc__profile__unpack(NULL, g_bytes_get_size(bytes), g_bytes_get_data(bytes, NULL));

	change(message, how);

	GBytes *edited = message_pack(&message->base);

	cyc__profile__free_unpacked(message, NULL);
	return edited;
}

static void assert_refused(void (*change)(Cyc__Profile *message, int how), int how, const char *why)
{
	g_autoptr(GBytes) bytes = changed(change, how);
	g_autofree char *fault = NULL;

	assert_null(profile_unpack(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &fault));
	if (!g_str_has_prefix(fault, why))
		fail_msg("change %d: %s", how, fault);
}

/* As if the file were from before the last table, and the last column of the samples. */
static void make_older(Cyc__Profile *message, int how G_GNUC_UNUSED)
{
	Cyc__Table *samples = table_named(message, "samples");

	cyc__table__free_unpacked(message->tables[--message->n_tables], NULL);
	cyc__column__free_unpacked(samples->columns[--samples->n_columns], NULL);
}

static void absent_tables_are_empty_and_absent_columns_zero(void **state G_GNUC_UNUSED)
{
	g_autoptr(GBytes) bytes = changed(make_older, 0);
	g_autoptr(profile_t) profile = unpack(bytes);
	const struct table *samples = &profile->tables[TABLE_SAMPLES];

	assert_int_equal(profile->tables[NR_TABLES - 1].nr, 0);
	assert_int_equal(samples->rows[samples->words - 1], 0);
	assert_int_not_equal(samples->rows[samples->words - 2], 0);
}

#define NR_NOVELTIES 7

static void make_newer(Cyc__Profile *message, int how)
{
	message->contexts[0]->source += how == 0 ? 100 : 0;
	message->contexts[0]->trigger += how == 1 ? 100 : 0;
	message->tallies[0]->group += how == 2 ? 100 : 0;
	message->binaries[0].data[1] += how == 3 ? 100 : 0; /* its kind */
	column_named(message, "runs", "histogram")->word += how == 4 ? 100 : 0;
	column_named(message, "runs", "weight")->name[0] += how == 5;
	table_named(message, "paths")->name[0] += how == 6;
}

static void what_is_unknown_is_never_passed_over(void **state G_GNUC_UNUSED)
{
	for (int how = 0; how < NR_NOVELTIES; how++)
		assert_refused(make_newer, how, "is from a newer version");
}

static const struct {
	const char *table, *column;
	int64_t value;
} bad_values[] = {
	{ "runs", "context", 2 },     { "runs", "start", 3LL << LOC_OFFSET_BITS },
	{ "runs", "flags", 1 << 20 }, { "runs", "flags", 0 },
	{ "runs", "count", 0 },	      { "runs", "firsts", 0 },
	{ "runs", "min_cycles", -1 }, { "pairs", "run", 0 },
	{ "pairs", "run", 1000 },     { "frames", "caller", 1 },
	{ "stacks", "frame", -1 },    { "samples", "count", -1 },
};

/* Writes the value in ten bytes, which is more than most need. */
static void set_value(Cyc__Column *column, uint32_t row, int64_t value)
{
	GByteArray *bytes = g_byte_array_new();
	uint64_t bits = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);

	for (size_t at = 0; at < column->values.len; at++) {
		const uint8_t *byte = &column->values.data[at];

		if (row)
			g_byte_array_append(bytes, byte, 1);
		if (*byte < 0x80 && !row--)
			for (int i = 0; i < 10; i++, bits >>= 7)
				g_byte_array_append(bytes,
						    &(uint8_t){ (bits & 0x7f) | (i < 9) << 7 }, 1);
	}
	free(column->values.data);
	column->values.len = bytes->len;
	column->values.data = g_byte_array_free(bytes, false);
}

static void set_bad_value(Cyc__Profile *message, int how)
{
	set_value(column_named(message, bad_values[how].table, bad_values[how].column), 0,
		  bad_values[how].value);
}

#define NR_BAD_SHAPES 3

static void set_bad_shape(Cyc__Profile *message, int how)
{
	Cyc__Table *runs = table_named(message, "runs");

	message->binaries[0].len -= how == 0;
	runs->rows += how == 1;
	for (size_t i = 0; how == 2 && i < runs->n_columns; i++)
		set_value(runs->columns[i], 1, 0);
}

static void unsound_profiles_are_refused(void **state G_GNUC_UNUSED)
{
	for (int how = 0; how < (int)G_N_ELEMENTS(bad_values); how++)
		assert_refused(set_bad_value, how, "is corrupt");
	for (int how = 0; how < NR_BAD_SHAPES; how++)
		assert_refused(set_bad_shape, how, "is corrupt");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saving_and_loading_changes_nothing),
		cmocka_unit_test(merging_is_associative_and_commutative),
		cmocka_unit_test(code_is_left_out_on_request_and_can_be_added_later),
		cmocka_unit_test(absent_tables_are_empty_and_absent_columns_zero),
		cmocka_unit_test(what_is_unknown_is_never_passed_over),
		cmocka_unit_test(unsound_profiles_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
