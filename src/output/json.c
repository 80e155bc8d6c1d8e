#include "output/data.h"
#include "output/scalar.h"

#define STYLE JSON_C_TO_STRING_NOSLASHESCAPE

struct writer {
	GString *line;
	GHashTable *quoted; /* by the address of the text, since rows share few strings */
};

/* JSON lets the controls from U+0080 to U+009F stand, but a terminal would obey them. */
static char *serialize(struct json_object *object)
{
	GString *out = g_string_new(NULL);

	for (const guchar *at = (const guchar *)json_object_to_json_string_ext(object, STYLE); *at;
	     at++)
		if (at[0] == 0xc2 && at[1] < 0xa0)
			g_string_append_printf(out, "\\u%04x", *++at);
		else
			g_string_append_c(out, *at);
	json_object_put(object);
	return g_string_free(out, false);
}

static void append_text(struct writer *writer, const char *text)
{
	char *quoted = g_hash_table_lookup(writer->quoted, text);

	if (!quoted) {
		g_autofree char *valid = g_utf8_make_valid(text, -1);

		quoted = serialize(json_object_new_string(valid));
		g_hash_table_insert(writer->quoted, (void *)text, quoted);
	}
	g_string_append(writer->line, quoted);
}

static void append_row(struct writer *writer, const struct field *fields, const void *row);

static void append_value(struct writer *writer, const struct field *field, struct value value)
{
	GString *line = writer->line;

	switch (field->kind) {
	case FIELD_TEXT ... FIELD_PATH:
		append_text(writer, value.text);
		break;
	case FIELD_ADDRESS:
		g_string_append_c(line, '"');
		scalar_append(line, field->kind, &value, ',');
		g_string_append_c(line, '"');
		break;
	case FIELD_COUNTS ... FIELD_SHARES:
		g_string_append_c(line, '[');
		scalar_append(line, field->kind, &value, ',');
		g_string_append_c(line, ']');
		break;
	case FIELD_ROWS:
		g_string_append_c(line, '[');
		for (uint32_t i = 0; i < value.rows->len; i++) {
			g_string_append(line, i ? ",\n  " : "\n  ");
			append_row(writer, field->inner, row_at(value.rows, i));
		}
		g_string_append_c(line, ']');
		break;
	default:
		scalar_append(line, field->kind, &value, ',');
	}
}

static void append_row(struct writer *writer, const struct field *fields, const void *row)
{
	GString *line = writer->line;
	char separator = '{';

	for_each_field(field, fields) {
		if (!field->name)
			continue;

		struct value value = field_value(field, row);

		g_string_append_c(line, separator);
		g_string_append_c(line, '"');
		g_string_append(line, field->name);
		g_string_append_c(line, '"');
		g_string_append_c(line, ':');
		if (value.known)
			append_value(writer, field, value);
		else
			g_string_append_len(line, "null", 4);
		separator = ',';
	}
	g_string_append_c(line, '}');
}

void json_write(FILE *out, struct json_object *head, const struct sheet *sheets, size_t nr)
{
	g_autoptr(GHashTable) quoted = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree char *members = serialize(head);
	struct writer writer = { line, quoted };

	fwrite(members, 1, strlen(members) - strlen("}"), out);
	for (const struct sheet *sheet = sheets; sheet < sheets + nr; sheet++) {
		fprintf(out, ",\n\"%s\":[", sheet->layout->key);
		for (uint32_t i = 0; i < sheet->rows->len && !ferror(out); i++) {
			g_string_assign(line, i ? ",\n" : "\n");
			append_row(&writer, sheet->layout->fields, sheet->rows->pdata[i]);
			fwrite(line->str, 1, line->len, out);
		}
		fputc(']', out);
	}
	fputs("}\n", out);
}
