#include <string.h>

#include "base/arena.h"
#include "profile/store.pb-c.h"
#include "profile/store_message.h"

static void pack_tallies(struct arena *arena, const struct profile *profile, Cyc__Profile *out)
{
	size_t nr = 0;

	for (int group = 0; group < NR_TALLY_GROUPS; group++)
		nr += g_tree_nnodes(profile->tallies[group]);
	out->tallies = ARENA_NEW(arena, Cyc__Tally *, nr);
	for (int group = 0; group < NR_TALLY_GROUPS; group++) {
		for (GTreeNode *node = g_tree_node_first(profile->tallies[group]); node;
		     node = g_tree_node_next(node)) {
			Cyc__Tally *tally = ARENA_NEW(arena, Cyc__Tally, 1);

			cyc__tally__init(tally);
			tally->group = group;
			tally->name = g_tree_node_key(node);
			tally->count = *(uint64_t *)g_tree_node_value(node);
			out->tallies[out->n_tallies++] = tally;
		}
	}
}

static Cyc__Context *pack_context(struct arena *arena, const struct context *context)
{
	Cyc__Context *out = ARENA_NEW(arena, Cyc__Context, 1);

	cyc__context__init(out);
	out->source = context->stream.source;
	out->trigger = context->stream.trigger;
	out->event = (char *)context->stream.event;
	out->ahead = context->stream.ahead;
	out->filtered = context->stream.filtered;
	out->comm = (char *)context->comm;
	out->container = (char *)context->container;
	out->pod = (char *)context->pod;
	out->core_type = (char *)context->core_type;
	return out;
}

/* As protobuf writes a sint64: the sign in the lowest bit, then seven bits to a byte. */
static void put_value(GString *column, uint64_t value)
{
	for (value = value << 1 ^ -(value >> 63); value >= 0x80; value >>= 7)
		g_string_append_c(column, (char)(value | 0x80));
	g_string_append_c(column, (char)value);
}

/* The values of each word of the rows, with none for a word that is always 0. */
static ProtobufCBinaryData *transpose(struct arena *arena, const struct table *table)
{
	ProtobufCBinaryData *values = ARENA_NEW(arena, ProtobufCBinaryData, table->words);
	g_autofree uint64_t *any = g_new0(uint64_t, table->words);
	g_autofree GString **columns = g_new(GString *, table->words);

	for (uint32_t word = 0; word < table->words; word++)
		columns[word] = g_string_sized_new(table->nr);
	for (uint32_t i = 0; i < table->nr; i++) {
		const uint64_t *row = table_row(table, i);

		for (uint32_t word = 0; word < table->words; word++) {
			uint64_t base =
				i && word < table->key_words ? (row - table->words)[word] : 0;

			any[word] |= row[word];
			put_value(columns[word], row[word] - base);
		}
	}
	for (uint32_t word = 0; word < table->words; word++) {
		size_t size = any[word] ? columns[word]->len : 0;

		values[word] = (ProtobufCBinaryData){ size, arena_alloc(arena, size) };
		if (size)
			memcpy(values[word].data, columns[word]->str, size);
		g_string_free(columns[word], true);
	}
	return values;
}

static Cyc__Table *pack_table(struct arena *arena, const struct schema *schema,
			      const struct table *table)
{
	Cyc__Table *out = ARENA_NEW(arena, Cyc__Table, 1);
	const ProtobufCBinaryData *values = transpose(arena, table);

	cyc__table__init(out);
	out->name = (char *)schema->name;
	out->rows = table->nr;
	out->columns = ARENA_NEW(arena, Cyc__Column *, table->words);
	for (const struct column *column = schema->columns; column->name; column++) {
		for (uint32_t word = 0; word < column->words; word++, values++) {
			if (!values->len)
				continue;

			Cyc__Column *packed = ARENA_NEW(arena, Cyc__Column, 1);

			cyc__column__init(packed);
			packed->name = (char *)column->name;
			packed->word = word;
			packed->values = *values;
			out->columns[out->n_columns++] = packed;
		}
	}
	return out;
}

/* Returns the packed binaries, to which the message only points. */
static GPtrArray *pack_binaries(struct arena *arena, const struct profile *profile, bool with_code,
				Cyc__Profile *out)
{
	GPtrArray *packed = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	g_autoptr(GArray) requests = profile_offsets(profile);

	out->binaries = ARENA_NEW(arena, ProtobufCBinaryData, requests->len);
	for (uint32_t i = 1; i < requests->len; i++) {
		GBytes *bytes =
			binary_pack(&g_array_index(requests, struct resolve_request, i), with_code);
		ProtobufCBinaryData *data = &out->binaries[out->n_binaries++];

		data->data = (uint8_t *)g_bytes_get_data(bytes, &data->len);
		g_ptr_array_add(packed, bytes);
	}
	return packed;
}

GBytes *profile_pack(const struct profile *profile, bool with_code)
{
	Cyc__Profile out = CYC__PROFILE__INIT;
	Cyc__Table *tables[NR_TABLES];
	struct arena arena;

	arena_init(&arena, 0);
	out.title = profile->title;
	out.start_ns = profile->start_ns;
	out.end_ns = profile->end_ns;
	out.samples = profile->samples;
	out.entries = profile->entries;
	out.cycles = profile->cycles;
	pack_tallies(&arena, profile, &out);
	out.contexts = ARENA_NEW(&arena, Cyc__Context *, profile->contexts->len);
	for (uint32_t i = 0; i < profile->contexts->len; i++)
		out.contexts[out.n_contexts++] = pack_context(&arena, profile_context(profile, i));
	out.tables = tables;
	for (int id = 0; id < NR_TABLES; id++)
		if (profile->tables[id].nr)
			tables[out.n_tables++] =
				pack_table(&arena, schema_of(id), &profile->tables[id]);

	G_GNUC_UNUSED g_autoptr(GPtrArray) binaries =
		pack_binaries(&arena, profile, with_code, &out);
	GBytes *bytes = message_pack(&out.base);

	arena_deinit(&arena);
	return bytes;
}
