/* The agent's directory: one file an interval, capped by size and age. */
#pragma once

#include "profile/profile.h"

struct archive_opts {
	const char *dir;
	const char *name; /* of this host, which ends each file's name */
	uint64_t max_bytes, max_age_ns;
	bool with_code;
};

struct archive_usage {
	uint64_t files, bytes; /* the agent's own */
	uint64_t deleted;      /* since it started */
};

struct archive;

/* Makes the directory if need be, and keeps other agents out of it. opts must outlive it. */
int archive_open(const struct archive_opts *opts, struct archive **out);
void archive_free(struct archive *archive);

/* Saves a resolved profile, and deletes the agent's oldest files until the caps hold. */
int archive_add(struct archive *archive, const struct profile *profile);

struct archive_usage archive_usage(const struct archive *archive);
