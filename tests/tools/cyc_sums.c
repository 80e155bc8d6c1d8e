/*
 * Prints all that a .cyc file loads as, and the numbers that give it its meaning, as lines of a
 * name and a value. A later release may add lines and raise caps, but must print all the old ones.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "profile/counter_rows.h"
#include "profile/store.h"

#define NUMBER(name) printf("%s %d\n", #name, (int)(name))
#define TEXT(name) printf("%s %s\n", #name, name)

static void print_meanings(void)
{
	NUMBER(SOURCE_FILE), NUMBER(SOURCE_SNAPSHOT), NUMBER(SOURCE_RECORDS);
	NUMBER(SOURCE_LOOKAHEAD), NUMBER(SOURCE_CLOCK);
	NUMBER(TRIGGER_UNKNOWN), NUMBER(TRIGGER_CLOCK), NUMBER(TRIGGER_CYCLES);
	NUMBER(TRIGGER_TAKEN_BRANCHES), NUMBER(TRIGGER_BRANCHES), NUMBER(TRIGGER_INSTRUCTIONS);
	NUMBER(TRIGGER_OTHER);
	NUMBER(TALLY_LOST), NUMBER(TALLY_DISCARDED), NUMBER(TALLY_WINDOW_END);
	NUMBER(TALLY_DROPPED), NUMBER(TALLY_TIME);
	TEXT(TIME_ELAPSED), TEXT(TIME_USER), TEXT(TIME_KERNEL), TEXT(TIME_UNSAMPLED);
	TEXT(TIME_OVERHEAD), TEXT(TIME_CLOCK_NS), TEXT(TIME_CLOCK_CYCLES);
	NUMBER(RUN_TIMED), NUMBER(RUN_SAMPLE_UNTIMED), NUMBER(RUN_OLDEST), NUMBER(RUN_DOUBLED);
	NUMBER(RUN_INTERRUPTED), NUMBER(RUN_IMPOSSIBLE), NUMBER(RUN_FILTERED);
	NUMBER(LOC_OFFSET_BITS), NUMBER(FIRST_CYCLES_BITS), NUMBER(MAX_BLOCK_BYTES);
	NUMBER(TRIPS_LEFT), NUMBER(TRIPS_VISIT), NUMBER(TRIPS_LEFT_AT_PROBE);
	NUMBER(LAP_FORWARD), NUMBER(LAP_BACKWARD), NUMBER(LAP_UNSEEN), NUMBER(LAP_CONFIRMED);
	NUMBER(LAP_REFUTED), NUMBER(LAP_RESET), NUMBER(INNER_VISITS), NUMBER(INNER_PASSES);
	NUMBER(BINARY_FILE), NUMBER(BINARY_VDSO), NUMBER(BINARY_KERNEL), NUMBER(BINARY_ANON);
	NUMBER(ARCH_X86_64), NUMBER(ARCH_X86_32), NUMBER(ARCH_ARM64);
	NUMBER(WANT_LINES), NUMBER(WANT_INLINES), NUMBER(WANT_CODE);
}

static void print_totals(const struct profile *profile)
{
	printf("title %s\ntime %" PRIu64 " %" PRIu64 "\n", profile->title, profile->start_ns,
	       profile->end_ns);
	printf("samples %" PRIu64 "\nentries %" PRIu64 "\ncycles %" PRIu64 "\n", profile->samples,
	       profile->entries, profile->cycles);
	for (int group = 0; group < NR_TALLY_GROUPS; group++)
		for (GTreeNode *node = g_tree_node_first(profile->tallies[group]); node;
		     node = g_tree_node_next(node))
			printf("tally %d %s %" PRIu64 "\n", group, (char *)g_tree_node_key(node),
			       *(uint64_t *)g_tree_node_value(node));
	for (uint32_t i = 0; i < profile->contexts->len; i++) {
		const struct context *context = profile_context(profile, i);
		const struct stream *stream = &context->stream;

		printf("context %u %d %d %s %d %d %s %s %s %s\n", i, stream->source,
		       stream->trigger, stream->event ?: "-", stream->ahead, stream->filtered,
		       context->comm ?: "-", context->container ?: "-", context->pod ?: "-",
		       context->core_type ?: "-");
	}
}

static void print_function(const struct binary *binary, const struct function *function)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	for (uint64_t at = 0; at < function->size; at++)
		for (const struct source_line *line = binary_line(binary, function->address + at);
		     line; line = line->caller)
			g_string_append_printf(lines, "%" PRIu64 " %s %u %s\n", at, line->file,
					       line->line, line->inlined ?: "-");
	printf("function %s %#" PRIx64 " %" PRIu64 " code %08lx lines %08lx\n",
	       function->name ?: "-", function->address, function->size,
	       crc32_z(0, function->code, function->size),
	       crc32_z(0, (uint8_t *)lines->str, lines->len));
}

static void print_binary(const struct resolve_request *request)
{
	const struct binary *binary = request->binary;
	g_autofree char *id = build_id_text(&binary->build_id);
	const struct function *last = NULL;

	printf("binary %s %d %d %s\n", binary->path, binary->kind, binary->arch, *id ? id : "-");
	for (size_t i = 0; i < request->nr_offsets; i++) {
		const struct function *function =
			binary_function(binary, binary_address(binary, request->offsets[i]));

		if (function && function != last)
			print_function(binary, function);
		last = function;
	}
}

static void print_table(const struct schema *schema, const struct table *table)
{
	uint32_t word = 0;

	printf("cap %s %u\nrows %s %u\n", schema->name, schema->cap, schema->name, table->nr);
	for (const struct column *column = schema->columns; column->name; column++) {
		printf("column %s %s %s", schema->name, column->name,
		       word < table->key_words ? "key" : "value");
		for (uint32_t end = word + column->words; word < end; word++) {
			uint64_t sum = 0;

			for (uint32_t i = 0; i < table->nr; i++)
				sum += ((const uint64_t *)table_row(table, i))[word];
			printf(" %" PRIu64, sum);
		}
		printf("\n");
	}
}

int main(int argc, char **argv)
{
	g_autofree char *data = NULL;
	struct profile *profile;
	size_t size;

	if (argc != 2 || !g_file_get_contents(argv[1], &data, &size, NULL))
		errx(2, "usage: cyc_sums FILE.cyc");
	if (store_load(argv[1], (uint8_t *)data, size, &profile))
		return 1;

	g_autoptr(GArray) requests = profile_offsets(profile);

	print_meanings();
	print_totals(profile);
	for (uint32_t i = 1; i < requests->len; i++)
		print_binary(&g_array_index(requests, struct resolve_request, i));
	for (int id = 0; id < NR_TABLES; id++)
		print_table(schema_of(id), &profile->tables[id]);
	profile_free(profile);
	return 0;
}
