/* Reads perf.data, as perf and simpleperf write it to a file or to a pipe. */
#pragma once

#include "input/feed.h"
#include "input/input.h"
#include "input/perf_format.h"

/* Nothing has been taken from the feed. */
int perf_data_read(struct feed *feed, const char *name, const struct input_opts *opts,
		   struct profile **out);
