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
};

int report_write(FILE *out, struct analysis *analysis, const struct report_style *style);
