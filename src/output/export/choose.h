/* Picks the one binary that an export for an optimiser describes. */
#pragma once

#include "analysis/analysis.h"

/*
 * dso is a path, a file's name or the start of a build ID; NULL asks for the profiled program.
 * Fails, listing the candidates, unless just one fits, has branches, and has known ELF addresses.
 * Warns if its branches are too few. The analysis holds the branches view.
 */
int export_choose_binary(const struct analysis *analysis, const char *dso,
			 const struct binary **out);
