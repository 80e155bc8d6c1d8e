/* Reads recordings: perf.data, brstack text and .cyc files, told apart by their content. */
#pragma once

#include "profile/collector.h"

struct input_opts {
	struct resolve_opts resolve;
	unsigned int collect; /* enum collect */
	uint64_t since_ns; /* if set, skip profiles that ended before this time since the epoch */
};

/*
 * Reads and merges files, "-" for stdin, and the .cyc files of directories. paths ends with NULL.
 * The profile comes resolved, and the caller frees it.
 */
int input_load(char *const *paths, const struct input_opts *opts, struct profile **out);

/* The same, but leaves the profile unresolved, so that several threads can do it at once. */
int input_gather(char *const *paths, const struct input_opts *opts, struct profile **out);

/* Reads one open file, and leaves the profile unresolved. name is for messages. */
int input_read(int fd, const char *name, const struct input_opts *opts, struct profile **out);
