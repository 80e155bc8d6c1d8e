/* Reads the text of `perf script -F brstack`, with whichever other fields were selected. */
#pragma once

#include "input/feed.h"
#include "input/input.h"

/* What messages tell users to ask perf for. */
#define PERF_SCRIPT_FIELDS "-F pid,ip,brstack --show-mmap-events"

int brstack_read(struct feed *feed, const char *name, const struct input_opts *opts,
		 struct profile **out);
