/* Writes the differences between two analyses. */
#pragma once

#include "output/sheet.h"

/* Of struct diff_row, for one of DIFF_VIEWS. */
const struct layout *changes_layout(enum view view);

void changes_write(FILE *out, const struct analysis *old, const struct analysis *new,
		   const struct report_style *style);
