/* Which rows a report shows. */
#pragma once

#include "analysis/row.h"
#include "profile/profile.h"

/* Each list ends with NULL, or is NULL to select everything. */
struct filter {
	char **comms, **containers, **dsos, **symbols;
	bool relative; /* shares are of what passes the filter, not of everything */
};

bool filter_passes_context(const struct filter *filter, const struct context *context);
bool filter_passes_place(const struct filter *filter, const struct place *place);
