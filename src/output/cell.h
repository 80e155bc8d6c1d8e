/* Values as people read them. Every result is fit for the terminal, and the caller frees it. */
#pragma once

#include "output/field.h"
#include "output/terminal.h"

/* Names, paths and places are shortened to `width` columns; numbers never are. */
char *cell_text(enum field_kind kind, struct value value, const struct terminal *terminal,
		size_t width);

/* 12.0 if measured, ~12 if estimated, >=31 if a bound, and - if missing. */
char *cell_figure(struct figure figure);
char *cell_percent(struct figure figure);
/* 9,970 */
char *cell_count(uint64_t count);

/* Whether cells of this kind are words, which stand to the left and can be shortened. */
bool cell_is_words(enum field_kind kind);
