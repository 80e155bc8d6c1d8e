/* Which rows a report shows. */
#pragma once

#include "analysis/row.h"
#include "profile/profile.h"

/* Each list ends with NULL, or is NULL to select everything. */
struct filter {
	char **comms, **containers, **dsos, **symbols;
	bool relative; /* shares are of what passes the filter, not of everything */
	/* For a long list: the symbols as a set, or NULL. If set, any addresses lead the list. */
	GHashTable *symbol_set;
	/* As typed, for a command that is to select the same processes. */
	const char *comms_option, *containers_option;
};

bool filter_passes_context(const struct filter *filter, const struct context *context);
bool filter_passes_place(const struct filter *filter, const struct place *place);

/* Whether a function goes by this name: full, plain, bare, mangled, or 0x and an address in it. */
bool filter_names_function(const char *name, const struct function *function);

/* Warns of each name that is nowhere in a resolved profile, and suggests near ones. */
void filter_check(const struct filter *filter, const struct profile *profile);
/* "; did you mean ...?" for a symbol that the profile lacks, or "". The caller frees. */
char *filter_suggest_symbol(const char *name, const struct profile *profile);
