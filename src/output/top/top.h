/* The full-screen view of a profile. The caller opens the screen, and waits for keys. */
#pragma once

#include "analysis/annotate.h"
#include "output/report.h"

#define TOP_VIEWS ANNOTATE_VIEWS

/* What the user has asked of the caller, who clears the last two when they are done. */
struct top_wishes {
	bool quit, pause;
	bool restart, source_lines;
};

/* The arguments must outlive the result. Until it is freed, messages appear on the screen. */
struct top *top_new(const struct report_style *style, const struct filter *filter,
		    struct top_wishes *wishes);
/* If the view failed, repeats its last message, which went with the screen. */
void top_free(struct top *top, bool failed);

/* Shows a resolved profile, which may not change until top_show(top, NULL) has let go of it. */
void top_show(struct top *top, const struct profile *profile);
/* A few words on the sampling, for the corner. Only while it is live can it be paused. */
void top_set_state(struct top *top, const char *state, bool is_live);

/* Acts on every key that is waiting. */
void top_read_keys(struct top *top);
void top_draw(struct top *top);
