/* What the reader of a report can do next about its hottest place. The caller frees each text. */
#pragma once

#include "output/report.h"
#include "output/terminal.h"

/* How to get the names or lines that the place lacks, fit for the terminal; NULL if it has them. */
char *advice_for_names(const struct place *place, const struct terminal *terminal);

/* Whole lines, the first of them blank, that end with a command to paste; "" if there is none. */
char *advice_next_command(const struct report_style *style, const struct profile *profile,
			  const struct place *place, const struct terminal *terminal);
