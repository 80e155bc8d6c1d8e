/* One view's rows on the screen: filtered, sorted and scrolled. */
#pragma once

#include "output/grid.h"
#include "output/sheet.h"
#include "output/top/scroll.h"

/* Names a row without pointing into an analysis, which each refresh replaces. */
struct bookmark {
	char *dso; /* NULL for none */
	uint64_t address, end;
};

struct top_table {
	enum view view;
	const char *sort; /* a field's name or heading, or NULL for hottest first */
	struct scroll scroll;
	struct bookmark selected;
	const struct analysis *analysis;
	struct sheet sheet;
	struct grid grid;
};

/* Takes the rows that match every word of the query, and none that begins with a minus sign. */
void top_table_load(struct top_table *table, const struct analysis *analysis, const char *query,
		    struct report_style style);
/* Lets go of the analysis, and remembers the selection for the next load. */
void top_table_unload(struct top_table *table);
void top_table_deinit(struct top_table *table);

/* The selected row, or NULL. */
const struct row *top_table_row(const struct top_table *table);
/* Sets `sort` to the next column on the left (-1) or right (1). The rows follow when loaded. */
void top_table_step_sort(struct top_table *table, int step);

void top_table_draw(struct top_table *table, int y, int height);
