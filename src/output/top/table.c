#include "output/top/table.h"

#include <string.h>

/* Columns are as wide as the first rows need, besides those in view, so that they seldom move. */
#define MEASURED_ROWS 60

static bool mentions(const struct row *row, enum view view, const char *word)
{
	const char *texts[] = {
		get_symbol(&row->place).text,
		basename(row->place.binary->path),
		basename(get_file(&row->place).text ?: ""),
		row->container,
		view == VIEW_FUNCTIONS ? ((const struct function_row *)row)->comm : NULL,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		if (texts[i] && strcasestr(texts[i], word))
			return true;
	return false;
}

static bool matches(const struct row *row, enum view view, char **words)
{
	for (; *words; words++) {
		bool unwanted = **words == '-';
		const char *word = *words + unwanted;

		if (*word && mentions(row, view, word) == unwanted)
			return false;
	}
	return true;
}

static void keep_matching(struct top_table *table, const char *query)
{
	g_auto(GStrv) words = g_strsplit(query, " ", -1);
	GPtrArray *rows = table->sheet.rows;
	int kept = 0;

	for (uint32_t i = 0; i < rows->len; i++)
		if (matches(rows->pdata[i], table->view, words))
			rows->pdata[kept++] = rows->pdata[i];
	g_ptr_array_set_size(rows, kept);
}

/* Its dso belongs to the row. */
static struct bookmark bookmark_of(const struct row *row, enum view view)
{
	struct bookmark mark = { row->place.binary->path, row->place.address, 0 };

	if (view == VIEW_BLOCKS)
		mark.end = ((const struct block_row *)row)->end;
	else if (view == VIEW_BRANCHES)
		mark.end = ((const struct branch_row *)row)->to.address;
	return mark;
}

static void find_selected(struct top_table *table)
{
	const struct bookmark *wanted = &table->selected;

	for (uint32_t i = 0; wanted->dso && i < table->sheet.rows->len; i++) {
		struct bookmark mark = bookmark_of(table->sheet.rows->pdata[i], table->view);

		if (mark.address == wanted->address && mark.end == wanted->end &&
		    !strcmp(mark.dso, wanted->dso)) {
			table->scroll.cursor = (int)i;
			return;
		}
	}
}

void top_table_load(struct top_table *table, const struct analysis *analysis, const char *query,
		    struct report_style style)
{
	style.sort = table->sort;
	table->analysis = analysis;
	sheet_init(&table->sheet, view_layout(table->view), analysis->rows[table->view], &style);
	keep_matching(table, query);
	find_selected(table);
	scroll_fit(&table->scroll, (int)table->sheet.rows->len, table->scroll.height);
}

void top_table_unload(struct top_table *table)
{
	const struct row *row = top_table_row(table);

	if (!table->analysis)
		return;
	g_clear_pointer(&table->selected.dso, g_free);
	/* On the first row the cursor stays there, whichever row comes first next. */
	if (row && table->scroll.cursor) {
		table->selected = bookmark_of(row, table->view);
		table->selected.dso = g_strdup(table->selected.dso);
	}
	sheet_deinit(&table->sheet);
	table->analysis = NULL;
}

void top_table_deinit(struct top_table *table)
{
	top_table_unload(table);
	g_free(table->selected.dso);
}

const struct row *top_table_row(const struct top_table *table)
{
	if (!table->analysis || !table->sheet.rows->len)
		return NULL;
	return table->sheet.rows->pdata[table->scroll.cursor];
}

static const struct field *sort_field(const struct top_table *table)
{
	const struct field *fields = view_layout(table->view)->fields;

	return field_to_sort_by(fields, table->sort ?: "share")
		       ?: field_to_sort_by(fields, "share");
}

void top_table_step_sort(struct top_table *table, int step)
{
	const struct grid *grid = &table->grid;
	int count = (int)grid->nr_columns, at = 0;

	while (at < count && grid->columns[at].field != sort_field(table))
		at++;
	for (int tries = 0; tries < count; tries++) {
		at = (at + step + count) % count;

		const struct field *field = grid->columns[at].field;
		const char *key = field->name ?: field->heading;

		if (field_to_sort_by(view_layout(table->view)->fields, key) == field) {
			table->sort = key;
			return;
		}
	}
}

static void lay_out(struct top_table *table)
{
	g_autoptr(GPtrArray) measured = g_ptr_array_new();
	const struct scroll *scroll = &table->scroll;

	for (int i = 0; i < MIN(scroll->length, MEASURED_ROWS); i++)
		g_ptr_array_add(measured, table->sheet.rows->pdata[i]);
	for (int i = MAX(scroll->first, MEASURED_ROWS);
	     i < MIN(scroll->length, scroll->first + scroll->height); i++)
		g_ptr_array_add(measured, table->sheet.rows->pdata[i]);
	grid_init(&table->grid, table->sheet.layout->fields, measured, screen_terminal(), 1,
		  table->analysis->share_of_time);
}

/* The headings, if row is NULL. */
static void draw_row(const struct top_table *table, const struct row *row)
{
	for (uint32_t i = 0; i < table->grid.nr_columns; i++) {
		g_autofree char *text = grid_cell(&table->grid, i, row);
		bool is_key = !row && table->grid.columns[i].field == sort_field(table);

		screen_printf(INK_PLAIN, "%*s", i ? GRID_GAP : 1, "");
		screen_put(is_key ? INK_BOLD : grid_ink(&table->grid, i, row), text);
	}
}

void top_table_draw(struct top_table *table, int y, int height)
{
	struct scroll *scroll = &table->scroll;

	scroll_fit(scroll, (int)table->sheet.rows->len, height - 1);
	lay_out(table);
	screen_line(y++, A_UNDERLINE);
	draw_row(table, NULL);
	for (int i = scroll->first; i < MIN(scroll->length, scroll->first + scroll->height); i++) {
		screen_line(y++, i == scroll->cursor ? A_REVERSE : A_NORMAL);
		draw_row(table, table->sheet.rows->pdata[i]);
	}
}
