/* Values as people read them. Every result is fit for the terminal, and the caller frees it. */
#pragma once

#include "output/field.h"
#include "output/terminal.h"

#define PROSE_NAME_WIDTH 40 /* for a name in a sentence */

/* Names, paths and places are shortened to `width` columns. A number only loses its interval. */
char *cell_text(enum field_kind kind, struct value value, const struct terminal *terminal,
		size_t width);

/* 12.0 if measured, ~12 if estimated, >=31 if a bound, and - if missing. */
char *cell_figure(struct figure figure);
char *cell_percent(struct figure figure);
/* Adds ", 12.0 UNIT", unless the figure is missing. */
void cell_append_figure(GString *text, struct figure figure, const char *unit);
/* 9,970 */
char *cell_count(uint64_t count);
/* "sort.c:53 in selection_sort", or "+0x2f in selection_sort" without lines. */
char *cell_where(struct value span, const struct terminal *terminal);

/* Whether cells of this kind are words, which stand to the left and can be shortened. */
bool cell_is_words(enum field_kind kind);
