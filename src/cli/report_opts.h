/* The options that say what to show and how. Each parser is an argp child with a zeroed input. */
#pragma once

#include "analysis/filter.h"
#include "cli/command.h"
#include "output/sheet.h"

/* --comms, --containers, --dsos, --symbols, --percentage. Its input is a struct filter. */
extern const struct argp filter_argp;
void filter_opts_deinit(struct filter *filter);

/* --since. Its input is this struct. */
extern const struct argp since_argp;
struct since {
	uint64_t ns;	    /* since the epoch, or 0 */
	const char *option; /* as typed, or NULL */
};

/* --binary, --symfs. Its input is a struct resolve_opts. */
extern const struct argp binary_argp;
void binary_opts_deinit(struct resolve_opts *opts);

/* --format, --top, --sort, --percent-limit. Its input is a struct report_style. */
extern const struct argp style_argp;
/* Refuses a --sort key that none of the style's views has. */
void style_check_sort(const struct argp_state *state, const struct report_style *style,
		      const struct layout *(*layout_of)(enum view view));
/* The mask for a value of --view, where only some views are allowed. */
unsigned int option_views(const struct argp_state *state, const char *list, unsigned int allowed);

/* The three parsers: style, filter and binary, in that order. */
extern const struct argp_child report_children[];

/* Those three, and --view and -o. Its input is this struct. */
extern const struct argp report_argp;

struct report_opts {
	struct report_style style;
	struct filter filter;
	struct resolve_opts resolve; /* with `want` set to what the report and -o need */
	unsigned int collect;	     /* likewise; an enum collect */
	const char *save_path;	     /* or NULL */
	char **arguments;	     /* the whole command line, for the report's closing command */
	char **inputs;		     /* the files that the profile came from; NULL if it is live */
	struct since since;	     /* which of those files count */
	bool unrepeatable;	     /* the same command would fail now: its target has exited */
};

void report_opts_deinit(struct report_opts *opts);

/* Fails if a profile has no samples, and warns of filters that match nothing in it. */
int report_check_profile(const struct profile *profile, const struct filter *filter);

/* Saves a resolved profile if asked to, and prints its report. */
int report_profile(const struct profile *profile, const struct report_opts *opts);
