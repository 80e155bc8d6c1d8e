#include "base/text.h"
#include "output/data.h"
#include "output/scalar.h"

struct writer {
	FILE *out;
	GString *line;
	GPtrArray *names;    /* of the columns */
	GHashTable *columns; /* a list of fields -> its field for each column, or NULL */
	GHashTable *quoted;  /* by the address of the text, since rows share few strings */
};

static void add_names(GPtrArray *names, const struct field *fields)
{
	for_each_field(field, fields)
		if (field->inner)
			add_names(names, field->inner);
		else if (field->name &&
			 !g_ptr_array_find_with_equal_func(names, field->name, g_str_equal, NULL))
			g_ptr_array_add(names, (void *)field->name);
}

static const struct field **columns_of(struct writer *writer, const struct field *fields)
{
	const struct field **columns = g_hash_table_lookup(writer->columns, fields);
	unsigned int index;

	if (columns)
		return columns;
	columns = g_new0(const struct field *, writer->names->len);
	for_each_field(field, fields)
		if (field->name && !field->inner &&
		    g_ptr_array_find_with_equal_func(writer->names, field->name, g_str_equal,
						     &index))
			columns[index] = field;
	g_hash_table_insert(writer->columns, (void *)fields, columns);
	return columns;
}

/* A spreadsheet takes a cell that begins with an apostrophe for text, whatever follows. */
static char *quote(const char *text)
{
	g_autofree char *untabbed = g_strdelimit(g_strdup(text), "\t", ' ');
	g_autofree char *printable = text_printable(untabbed);
	char first = printable[strspn(printable, " ")];
	GString *cell = g_string_new(printable);

	if (first && strchr("=+-@", first))
		g_string_prepend_c(cell, '\'');
	if (strpbrk(printable, ",;\"")) {
		g_string_replace(cell, "\"", "\"\"", 0);
		g_string_prepend_c(cell, '"');
		g_string_append_c(cell, '"');
	}
	return g_string_free(cell, false);
}

static void append_cell(struct writer *writer, const struct field *field, const void *row)
{
	struct value value = field_value(field, row);

	if (!value.known)
		return;
	if (field->kind > FIELD_PATH) {
		scalar_append(writer->line, field->kind, &value, ' ');
		return;
	}

	char *quoted = g_hash_table_lookup(writer->quoted, value.text);

	if (!quoted)
		g_hash_table_insert(writer->quoted, (void *)value.text, quoted = quote(value.text));
	g_string_append(writer->line, quoted);
}

/* Rows inside a row follow it, under the name of the field that holds them. */
static void write_row(struct writer *writer, const char *view, const struct field *fields,
		      const void *row)
{
	const struct field **columns = columns_of(writer, fields);

	g_string_assign(writer->line, view);
	for (uint32_t i = 0; i < writer->names->len; i++) {
		g_string_append_c(writer->line, ',');
		if (columns[i])
			append_cell(writer, columns[i], row);
	}
	g_string_append_c(writer->line, '\n');
	fwrite(writer->line->str, 1, writer->line->len, writer->out);
	for_each_field(field, fields) {
		const GArray *inner = field->inner ? field_value(field, row).rows : NULL;

		for (uint32_t i = 0; inner && i < inner->len; i++)
			write_row(writer, field->name, field->inner, row_at(inner, i));
	}
}

void csv_write(FILE *out, const struct sheet *sheets, size_t nr)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GHashTable) columns = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) quoted = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct writer writer = { out, line, names, columns, quoted };

	for (size_t i = 0; i < nr; i++)
		add_names(names, sheets[i].layout->fields);
	fputs("view", out);
	for (uint32_t i = 0; i < names->len; i++)
		fprintf(out, ",%s", (const char *)names->pdata[i]);
	fputc('\n', out);
	for (const struct sheet *sheet = sheets; sheet < sheets + nr; sheet++)
		for (uint32_t i = 0; i < sheet->rows->len && !ferror(out); i++)
			write_row(&writer, sheet->layout->key, sheet->layout->fields,
				  sheet->rows->pdata[i]);
}
