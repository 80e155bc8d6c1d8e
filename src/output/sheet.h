/* The views as tables: what each is called, its fields, and the rows that a report takes. */
#pragma once

#include "output/field.h"
#include "output/report.h"

struct layout {
	const char *key;   /* in JSON and CSV */
	const char *title; /* above a table */
	const struct field *fields;
};

/* As --view takes them, in the order of enum view, then "all" and NULL. */
extern const char *const view_names[];
const struct layout *view_layout(enum view view);

struct sheet {
	const struct layout *layout;
	GPtrArray *rows;    /* pointers to rows that begin with a struct row */
	uint32_t nr_in_all; /* before any limit */
};

/* Takes rows, which must outlive the sheet, by the style's percent_limit, sort and top. */
void sheet_init(struct sheet *sheet, const struct layout *layout, const GArray *rows,
		const struct report_style *style);
void sheet_deinit(struct sheet *sheet);

/* A field's heading, where shares are of time or else of executions. */
const char *sheet_heading(const struct field *field, bool share_of_time);
