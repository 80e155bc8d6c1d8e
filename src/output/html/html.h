/* The report as one HTML file that loads nothing. */
#pragma once

#include "analysis/annotate.h"
#include "output/report.h"

/* What the analysis must hold, whichever view the page opens at. */
#define HTML_VIEWS ANNOTATE_VIEWS

void html_write(FILE *out, const struct analysis *analysis, const struct report_style *style);
