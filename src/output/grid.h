/* Fits the columns of a table to the terminal. */
#pragma once

#include "output/cell.h"

#define GRID_MAX_COLUMNS 16
#define GRID_GAP 2

struct grid {
	const struct terminal *terminal;
	struct grid_column {
		const struct field *field;
		const char *heading;
		size_t width;
		bool is_empty; /* no row has a value */
		bool was_narrowed;
	} columns[GRID_MAX_COLUMNS];
	uint32_t nr_columns;
};

/* Chooses among the fields with a heading, so that these rows fit after `indent` columns. */
void grid_init(struct grid *grid, const struct field *fields, const GPtrArray *rows,
	       const struct terminal *terminal, size_t indent, bool share_of_time);

/* A row's cell, or the heading if row is NULL, padded to the column's width. The caller frees. */
char *grid_cell(const struct grid *grid, uint32_t column, const void *row);
enum ink grid_ink(const struct grid *grid, uint32_t column, const void *row);

/* Writes a row, or the headings, and ends the line. */
void grid_write(FILE *out, const struct grid *grid, const void *row);
