/* An annotation as text, and its fields for JSON and CSV. */
#pragma once

#include "analysis/annotate.h"
#include "output/sheet.h"
#include "output/terminal.h"

/* Of struct annotation, with the instructions inside. */
extern const struct layout annotation_layout;

struct listing_opts {
	bool share_of_time;
	bool fold_cold; /* one line stands for each long stretch that was never seen to run */
	/* If set, receives for each line written the uint64_t address that it is about, or 0. */
	GArray *addresses;
};

void listing_write(FILE *out, const struct terminal *terminal, const struct annotation *annotation,
		   const struct listing_opts *opts);
