#include "output/grid.h"

#include <string.h>

#include "base/name.h"
#include "output/sheet.h"

/* Columns of words give way down to the first width before others go, and then to the second. */
#define COMFORTABLE_PLACE_WIDTH 32
#define COMFORTABLE_WIDTH 18
#define LEAST_WIDTH 10
#define WIDEST 64	    /* past this, the eye loses the row */
#define BARE_FIGURE_WIDTH 6 /* >=9990 */
/* A container's ID goes by this many characters. */
#define LABEL_WIDTH 12

static bool is_sparkline(const struct field *field)
{
	return field->kind == FIELD_COUNTS || field->kind == FIELD_SHARES;
}

/* Sets the width, which is 0 if the column has nothing to say. */
static void measure(struct grid_column *column, const GPtrArray *rows,
		    const struct terminal *terminal, size_t limit)
{
	const struct field *field = column->field;
	g_autofree char *first = NULL;
	bool varied = false;

	column->width = strlen(column->heading);
	column->is_empty = true;
	for (uint32_t i = 0; i < rows->len; i++) {
		struct value value = field_value(field, rows->pdata[i]);
		g_autofree char *text = cell_text(field->kind, value, terminal, limit);

		column->width = MAX(column->width, name_width(text));
		column->is_empty &= !value.known;
		varied |= first && strcmp(first, text) != 0;
		if (!first)
			first = g_steal_pointer(&text);
	}
	if (field->show == SHOW_IF_VARIED)
		column->width = varied ? MIN(column->width, 2 * LABEL_WIDTH) : 0;
	else if (column->is_empty && field->show != SHOW_ALWAYS)
		column->width = 0;
}

static size_t comfortable_width(const struct grid_column *column)
{
	enum field_kind kind = column->field->kind;

	if (!cell_is_words(kind))
		return column->width;
	return MIN(column->width, kind == FIELD_PLACE || kind == FIELD_FUNCTION
					  ? COMFORTABLE_PLACE_WIDTH
					  : COMFORTABLE_WIDTH);
}

static size_t total_width(const struct grid *grid, bool comfortable)
{
	size_t total = 0;

	for (uint32_t i = 0; i < grid->nr_columns; i++)
		total += (i ? GRID_GAP : 0) + (comfortable ? comfortable_width(&grid->columns[i])
							   : grid->columns[i].width);
	return total;
}

static void remove_column(struct grid *grid, uint32_t index)
{
	do {
		memmove(&grid->columns[index], &grid->columns[index + 1],
			(--grid->nr_columns - index) * sizeof(grid->columns[0]));
	} while (index < grid->nr_columns &&
		 grid->columns[index].field->show == SHOW_WITH_PREVIOUS);
}

/* Narrows the column of words that is the farthest above its comfortable width, in proportion. */
static bool narrow(struct grid *grid)
{
	struct grid_column *widest = NULL;
	double most = 0;

	for (struct grid_column *column = grid->columns; column < grid->columns + grid->nr_columns;
	     column++) {
		bool is_place = column->field->kind == FIELD_PLACE;
		double excess = (double)column->width /
				(is_place ? COMFORTABLE_PLACE_WIDTH : COMFORTABLE_WIDTH);

		if (cell_is_words(column->field->kind) && excess > most &&
		    column->width > (is_place ? 2 * LEAST_WIDTH : LEAST_WIDTH)) {
			widest = column;
			most = excess;
		}
	}
	if (widest) {
		widest->width--;
		widest->was_narrowed = true;
	}
	return widest;
}

/* Gives up, in this order: empty columns, optional ones, intervals, long names, the last columns.
 */
static void fit(struct grid *grid, size_t room)
{
	for (uint32_t i = grid->nr_columns; i-- && total_width(grid, false) > room;)
		if (grid->columns[i].is_empty)
			remove_column(grid, i);
	for (uint32_t i = grid->nr_columns; i-- && total_width(grid, true) > room;)
		if (grid->columns[i].field->show == SHOW_IF_ROOM)
			remove_column(grid, i);
	for (uint32_t i = grid->nr_columns; i-- && total_width(grid, true) > room;)
		if (grid->columns[i].field->kind == FIELD_INTERVAL)
			grid->columns[i].width = MIN(grid->columns[i].width, BARE_FIGURE_WIDTH);
	while (total_width(grid, false) > room && grid->nr_columns > 1)
		if (!narrow(grid))
			remove_column(grid, grid->nr_columns - 1);
}

void grid_init(struct grid *grid, const struct field *fields, const GPtrArray *rows,
	       const struct terminal *terminal, size_t indent, bool share_of_time)
{
	*grid = (struct grid){ .terminal = terminal };
	for_each_field(field, fields) {
		if (!field->heading || (is_sparkline(field) && !terminal->unicode))
			continue;

		struct grid_column column = { .field = field,
					      .heading = sheet_heading(field, share_of_time) };

		measure(&column, rows, terminal, WIDEST);
		if (column.width && grid->nr_columns < GRID_MAX_COLUMNS)
			grid->columns[grid->nr_columns++] = column;
	}
	fit(grid, terminal->columns - MIN(indent, terminal->columns));
	/* A name is shortened in steps, and may now need less than it was left. */
	for (uint32_t i = 0; i < grid->nr_columns; i++) {
		struct grid_column *column = &grid->columns[i], tight = *column;

		if (!column->was_narrowed)
			continue;
		measure(&tight, rows, terminal, column->width);
		column->width = MIN(column->width, tight.width ? tight.width : column->width);
	}
}

char *grid_cell(const struct grid *grid, uint32_t index, const void *row)
{
	const struct grid_column *column = &grid->columns[index];
	enum field_kind kind = column->field->kind;
	struct value value = row ? field_value(column->field, row) : value_text(column->heading);
	bool blank = !value.known && column->field->show == SHOW_IF_KNOWN;
	g_autofree char *whole =
		cell_text(row ? kind : FIELD_TEXT, value, grid->terminal, column->width);
	g_autofree char *text = name_cut(blank ? "" : whole, column->width);
	int padding = (int)(column->width - name_width(text));

	if (cell_is_words(kind) || is_sparkline(column->field) || kind == FIELD_INTERVAL)
		return g_strdup_printf("%s%*s", text, padding, "");
	return g_strdup_printf("%*s%s", padding, "", text);
}

enum ink grid_ink(const struct grid *grid, uint32_t column, const void *row)
{
	const struct field *field = grid->columns[column].field;

	if (!row)
		return INK_DIM;

	struct value value = field_value(field, row);

	if (!value.known)
		return INK_DIM;
	if (!g_strcmp0(field->name, "share"))
		return ink_of_share(value.figure.value);
	if (field->kind == FIELD_CHANGE)
		return value.figure.low > 0 ? INK_HOT : value.figure.high < 0 ? INK_GOOD : INK_DIM;
	return field->kind == FIELD_SOURCE || field->kind == FIELD_LINE ? INK_SOURCE : INK_PLAIN;
}

void grid_write(FILE *out, const struct grid *grid, const void *row)
{
	int spaces = 0;

	/* Spaces are held back, so that no line ends with any. */
	for (uint32_t i = 0; i < grid->nr_columns; i++) {
		g_autofree char *text = grid_cell(grid, i, row);
		size_t length = strlen(text);

		if (*g_strchomp(text)) {
			fprintf(out, "%*s", spaces, "");
			terminal_put(out, grid->terminal, grid_ink(grid, i, row), text);
			spaces = 0;
		}
		spaces += (int)(length - strlen(text)) + GRID_GAP;
	}
	fputc('\n', out);
}
