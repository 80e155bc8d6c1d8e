/* Reports for reading in a terminal. */
#pragma once

#include "output/sheet.h"
#include "output/terminal.h"

#define TEXT_INDENT "  "
#define TEXT_DEFAULT_ROWS 20

/* May shorten the sheets. */
void text_write_report(FILE *out, const struct analysis *analysis, struct sheet *sheets, size_t nr,
		       const struct report_style *style);

/* Shortens the longest tables until all fit the screen beside other lines. Tells if they do. */
bool text_fit_sheets(struct sheet *sheets, size_t nr, const struct terminal *terminal,
		     int other_lines);

/* A blank line, the title, and the table. */
void text_write_sheet(FILE *out, const struct terminal *terminal, const struct sheet *sheet,
		      bool share_of_time);

/* The rows of the history view, each with its steps. */
void text_write_paths(FILE *out, const struct terminal *terminal, const GPtrArray *paths);
