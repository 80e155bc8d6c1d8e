/* The history view as text: each path's blocks in the order of execution, loops in brackets. */
#include <string.h>

#include "analysis/history.h"
#include "output/grid.h"
#include "output/text.h"

#define STEP_INDENT TEXT_INDENT TEXT_INDENT
#define MAX_CALLERS 6

static const char *bracket(const GArray *steps, uint32_t i, bool unicode)
{
	static const char *const marks[2][4] = { { "[ ", "/ ", "\\ ", "| " },
						 { "⊂ ", "┌ ", "└ ", "│ " } };
	const struct history_step *step = &g_array_index(steps, struct history_step, i);
	bool below = i + 1 < steps->len && step[1].fold == step->fold;
	bool above = i && step[-1].fold == step->fold;

	return step->fold ? marks[unicode][below | above << 1] : "  ";
}

static void write_heading(FILE *out, const struct terminal *terminal,
			  const struct history_row *path)
{
	struct value span = value_span(path->row.place, 0);
	g_autofree char *share = cell_percent(path->row.share), *count = cell_count(path->count);
	g_autofree char *place = cell_text(FIELD_PLACE, span, terminal, PROSE_NAME_WIDTH);
	g_autofree char *source = cell_text(FIELD_SOURCE, span, terminal, PROSE_NAME_WIDTH);
	g_autofree char *text =
		g_strdup_printf("%s %s %s, %s (%s sample%s, %.0f%% of the spot)", share,
				path->ahead ? "from" : "into", place, source, count,
				path->count == 1 ? "" : "s", path->path_share.value);

	fputc('\n', out);
	terminal_paragraph(out, terminal, INK_BOLD, TEXT_INDENT, text);
}

static void write_callers(FILE *out, const struct terminal *terminal,
			  const struct history_row *path)
{
	g_autoptr(GString) text = g_string_new("called from");

	for (uint32_t i = 0; i < MIN(path->callers->len, MAX_CALLERS); i++) {
		struct place caller = g_array_index(path->callers, struct place, i);
		g_autofree char *name =
			cell_text(FIELD_PLACE, value_span(caller, 0), terminal, PROSE_NAME_WIDTH);

		g_string_append_printf(text, "%s %s", i ? " <" : "", name);
	}
	g_string_append_printf(text, "%s (%.0f%%)",
			       path->callers->len > MAX_CALLERS ? " < ..." : "",
			       path->callers_share.value);
	terminal_paragraph(out, terminal, INK_DIM, STEP_INDENT, text->str);
}

void text_write_paths(FILE *out, const struct terminal *terminal, const GPtrArray *paths)
{
	const struct field *fields = view_layout(VIEW_HISTORY)->fields;
	g_autoptr(GPtrArray) steps = g_ptr_array_new();
	struct grid grid;

	for (uint32_t i = 0; i < paths->len; i++) {
		const struct history_row *path = paths->pdata[i];

		for (uint32_t j = 0; j < path->steps->len; j++)
			g_ptr_array_add(steps, row_at(path->steps, j));
	}
	while (!fields->inner)
		fields++;
	grid_init(&grid, fields->inner, steps, terminal, strlen(STEP_INDENT "  "), true);
	fputs(STEP_INDENT "  ", out);
	grid_write(out, &grid, NULL);
	for (uint32_t i = 0; i < paths->len && !ferror(out); i++) {
		const struct history_row *path = paths->pdata[i];

		write_heading(out, terminal, path);
		if (path->callers->len)
			write_callers(out, terminal, path);
		for (uint32_t j = 0; j < path->steps->len; j++) {
			fprintf(out, STEP_INDENT "%s", bracket(path->steps, j, terminal->unicode));
			grid_write(out, &grid, row_at(path->steps, j));
		}
	}
}
