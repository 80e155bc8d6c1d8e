/* Writes an analysis as a report. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML
};

struct report_style {
	enum format format;
	unsigned int views; /* a mask of VIEW_BIT() */
	uint32_t top;	    /* 0: the format's default */
	const char *sort;   /* a field's name, or NULL for hottest first */
	double percent_limit;
	bool overview; /* no view was named: text fits one screen, and has findings */
	/*
	 * How to read this profile again: the shell-quoted words before and after "annotate SYMBOL"
	 * or "report", each list ending with NULL. Both are NULL if there is no way.
	 */
	char **next_before, **next_after;
};

/* The views that the analysis must hold for this style. */
unsigned int report_needs(const struct report_style *style);

int report_write(FILE *out, struct analysis *analysis, const struct report_style *style);
