/* What the page is told of a profile. types.d.ts describes it. */
#pragma once

#include "output/report.h"

void html_write_data(FILE *out, const struct analysis *analysis, const struct report_style *style);
