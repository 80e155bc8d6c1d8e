#include "output/html/pack.h"

#include <json.h>
#include <math.h>
#include <string.h>

#include "base/name.h"
#include "base/table.h"
#include "base/text.h"
#include "output/scalar.h"
#include "output/sheet.h"
#include "profile/rows.h"

#define SHORT_NAME_WIDTH 64
#define FLUSH_BYTES 65536

struct place_row {
	const struct binary *binary;
	const struct function *function;

	uint64_t base;
};

struct packer {
	FILE *out;
	GString *json;
	struct table places;
	GPtrArray *strings;
	GHashTable *string_indexes;
};

struct packer *packer_new(FILE *out)
{
	struct packer *packer = g_new0(struct packer, 1);

	packer->out = out;
	packer->json = g_string_new("{");
	table_init(&packer->places, 2, TABLE_WORDS(struct place_row), TABLE_NO_CAP);
	packer->strings = g_ptr_array_new_with_free_func(g_free);
	packer->string_indexes = g_hash_table_new(g_str_hash, g_str_equal);
	return packer;
}

static void flush(struct packer *packer)
{
	fwrite(packer->json->str, 1, packer->json->len, packer->out);
	g_string_truncate(packer->json, 0);
}

/* Every item is written with a comma after it, and the last one's gives way to the bracket. */
static void close_list(GString *json, char bracket)
{
	if (json->len && json->str[json->len - 1] == ',')
		g_string_truncate(json, json->len - 1);
	g_string_append_c(json, bracket);
	g_string_append_c(json, ',');
}

/* No '<' is left, so that no text can end the element or open a comment in it. */
static void put_quoted(GString *json, const char *text)
{
	g_autofree char *printable = text_printable(text);
	struct json_object *string = json_object_new_string(printable);

	for (const char *at = json_object_to_json_string(string); *at; at++)
		if (*at == '<')
			g_string_append(json, "\\u003c");
		else
			g_string_append_c(json, *at);
	g_string_append_c(json, ',');
	json_object_put(string);
}

static void put_count(GString *json, uint64_t number)
{
	scalar_append(json, FIELD_COUNT, &(struct value){ true, .number = number }, ',');
	g_string_append_c(json, ',');
}

static void put_offset(GString *json, uint64_t address, uint64_t base)
{
	if (address < base)
		g_string_append_c(json, '-');
	put_count(json, address < base ? base - address : address - base);
}

static void put_real(GString *json, double real)
{
	scalar_append(json, FIELD_NUMBER, &(struct value){ true, .figure.value = real }, ',');
	g_string_append_c(json, ',');
}

static void put_figure(GString *json, struct figure figure)
{
	bool has_interval = figure.low < figure.high && isfinite(figure.high - figure.low);

	if (figure.kind == FIGURE_MEASURED && !has_interval) {
		put_real(json, figure.value);
		return;
	}
	g_string_append_c(json, '[');
	put_count(json, figure.kind);
	put_real(json, figure.value);
	if (has_interval) {
		put_real(json, figure.low);
		put_real(json, figure.high);
	}
	close_list(json, ']');
}

static void put_string_index(struct packer *packer, const char *text)
{
	void *index;

	if (!g_hash_table_lookup_extended(packer->string_indexes, text, NULL, &index)) {
		char *copy = g_strdup(text);

		index = GUINT_TO_POINTER(packer->strings->len);
		g_ptr_array_add(packer->strings, copy);
		g_hash_table_insert(packer->string_indexes, copy, index);
	}
	put_count(packer->json, GPOINTER_TO_UINT(index));
}

/* Returns the address from which the place's offsets count. */
static uint64_t put_place(struct packer *packer, const struct place *place)
{
	struct place_row *row =
		TABLE_GET(&packer->places, (uintptr_t)place->binary, (uintptr_t)place->function);

	/* JavaScript's numbers cannot hold a kernel address. */
	if (place->function)
		row->base = place->function->address;
	else if (place->binary->kind == BINARY_KERNEL)
		row->base = ~LOC_OFFSET_MASK;
	put_count(packer->json, table_index(&packer->places, row));
	put_offset(packer->json, place->address, row->base);
	return row->base;
}

static void put_rows(struct packer *packer, const struct field *fields, const GPtrArray *rows);

static void put_inner_rows(struct packer *packer, const struct field *fields, const GArray *rows)
{
	g_autoptr(GPtrArray) pointers = pack_pointers(rows);

	put_rows(packer, fields, pointers);
}

static void put_row(struct packer *packer, const struct field *fields, const void *row)
{
	GString *json = packer->json;
	uint64_t base = 0;

	g_string_append_c(json, '[');
	for_each_field(field, fields) {
		struct value value = field_value(field, row);

		if (!value.known) {
			g_string_append(json, "null,");
			continue;
		}
		switch (field->kind) {
		case FIELD_TEXT ... FIELD_PATH:
			put_string_index(packer, value.text);
			break;
		case FIELD_ADDRESS:
			put_offset(json, value.number, base);
			break;
		case FIELD_NUMBER ... FIELD_CHANGE:
			put_figure(json, value.figure);
			break;
		case FIELD_COUNTS ... FIELD_SHARES:
			g_string_append_c(json, '[');
			scalar_append(json, field->kind, &value, ',');
			close_list(json, ']');
			break;
		case FIELD_ROWS:
			put_inner_rows(packer, field->inner, value.rows);
			break;
		case FIELD_PLACE:
			base = put_place(packer, &value.span.place);
			break;
		default:
			put_count(json, value.number);
		}
	}
	close_list(json, ']');
}

static void put_rows(struct packer *packer, const struct field *fields, const GPtrArray *rows)
{
	GString *json = packer->json;

	g_string_append(json, "{\"keys\":[");
	for_each_field(field, fields)
		if (field->kind == FIELD_PLACE)
			g_string_append_printf(json, "[\"%splace\",\"places\"],[\"%soffset\"],",
					       field->name, field->name);
		else
			g_string_append_printf(json, "[\"%s\"%s],", field->name,
					       field->kind <= FIELD_PATH ? ",\"strings\"" : "");
	close_list(json, ']');
	g_string_append(json, "\"rows\":[");
	for (uint32_t i = 0; i < rows->len; i++) {
		if (json->len > FLUSH_BYTES)
			flush(packer);
		put_row(packer, fields, rows->pdata[i]);
	}
	close_list(json, ']');
	close_list(json, '}');
}

static void put_key(struct packer *packer, const char *key)
{
	g_string_append_printf(packer->json, "\n\"%s\":", key);
}

void pack_text(struct packer *packer, const char *key, const char *text)
{
	put_key(packer, key);
	put_quoted(packer->json, text);
}

void pack_flag(struct packer *packer, const char *key, bool flag)
{
	put_key(packer, key);
	g_string_append(packer->json, flag ? "true," : "false,");
}

void pack_rows(struct packer *packer, const char *key, const struct field *fields,
	       const GPtrArray *rows)
{
	put_key(packer, key);
	put_rows(packer, fields, rows);
}

GPtrArray *pack_pointers(const GArray *rows)
{
	GPtrArray *pointers = g_ptr_array_sized_new(rows->len);

	for (uint32_t i = 0; i < rows->len; i++)
		g_ptr_array_add(pointers, row_at(rows, i));
	return pointers;
}

static void put_places(struct packer *packer)
{
	GString *json = packer->json;

	put_key(packer, "places");
	g_string_append(json, "{\"keys\":[[\"dso\",\"strings\"],[\"base\"],[\"is_function\"],"
			      "[\"name\",\"strings\"],[\"short_name\",\"strings\"]],\"rows\":[");
	table_for_each(const struct place_row, place, &packer->places) {
		g_string_append_c(json, '[');
		put_string_index(packer, place->binary->path);
		g_string_append_printf(json, "\"0x%" G_GINT64_MODIFIER "x\",%s,", place->base,
				       place->function ? "true" : "false");
		if (place->function && place->function->name) {
			g_autofree char *name = text_printable(place->function->name);
			g_autofree char *short_name = name_shorten(name, SHORT_NAME_WIDTH);

			put_string_index(packer, name);
			put_string_index(packer, short_name);
		} else {
			g_string_append(json, "null,null");
		}
		close_list(json, ']');
	}
	close_list(json, ']');
	close_list(json, '}');
}

void packer_finish(struct packer *packer)
{
	put_places(packer);
	put_key(packer, "strings");
	g_string_append_c(packer->json, '[');
	for (uint32_t i = 0; i < packer->strings->len; i++)
		put_quoted(packer->json, packer->strings->pdata[i]);
	close_list(packer->json, ']');
	packer->json->str[packer->json->len - 1] = '}';
	flush(packer);

	g_hash_table_unref(packer->string_indexes);
	g_ptr_array_unref(packer->strings);
	table_deinit(&packer->places);
	g_string_free(packer->json, true);
	g_free(packer);
}
