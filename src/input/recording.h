/* What the readers of perf.data and of text both build up: processes, binaries and a profile. */
#pragma once

#include "input/input.h"
#include "input/threads.h"

struct recording {
	const char *name; /* for messages */
	const struct input_opts *opts;
	struct processes *processes;
	struct threads threads;
	struct collector *collector;
	enum arch arch;
	GHashTable *binaries;	    /* by path, and whatever else tells two apart */
	GHashTable *build_ids;	    /* by path; they may arrive after the mappings */
	uint64_t first_ns, last_ns; /* the samples' times, on the recording's own clock */
	uint64_t epoch_offset_ns;   /* what turns those into times of day, or 0 */
};

/* An executable mapping, as the recording gives it. */
struct recorded_mapping {
	pid_t pid;
	uint64_t start, size, offset;
	const char *path;
	struct build_id build_id;
};

void recording_init(struct recording *recording, const char *name, const struct input_opts *opts);
void recording_deinit(struct recording *recording);

void recording_map(struct recording *recording, const struct recorded_mapping *recorded);
void recording_set_build_id(struct recording *recording, const char *path,
			    const struct build_id *build_id);
void recording_tally(struct recording *recording, enum tally_group group, const char *name,
		     uint64_t n);

/* time_ns is 0 if unknown. Past a limit, says so and fails. */
int recording_add(struct recording *recording, const struct window *window, uint64_t time_ns);

/* Says that the file is corrupt, and returns the error. */
int recording_corrupt(const struct recording *recording, const char *what);

/* Hands over the profile, not yet resolved. */
struct profile *recording_finish(struct recording *recording);
