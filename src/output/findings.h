/* What the numbers plainly show, in sentences fit for the terminal. */
#pragma once

#include "analysis/analysis.h"
#include "output/terminal.h"

/* What the analysis must hold. */
#define FINDINGS_VIEWS                                                                             \
	(VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS) | VIEW_BIT(VIEW_FUNCTIONS) |                 \
	 VIEW_BIT(VIEW_BRANCHES))

/* Where the time goes, and the place that it names; NULL if there are no rows. The caller frees. */
char *findings_answer(const struct analysis *analysis, const struct terminal *terminal,
		      struct place *place);

/* At most one of each kind, with its evidence. Free the list with g_strfreev(). */
char **findings_list(const struct analysis *analysis, const struct terminal *terminal);
