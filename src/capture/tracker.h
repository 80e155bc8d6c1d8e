/* Keeps the table of processes in step with the running system. */
#pragma once

#include "capture/sideband.h"
#include "profile/processes.h"

/* Whose changes matter, since the events may report those of strangers too. */
enum follow {
	FOLLOW_KNOWN,
	FOLLOW_CHILDREN,
	FOLLOW_ALL,
};

struct tracker;

struct tracker *tracker_new(struct processes *processes, enum follow follow);
void tracker_free(struct tracker *tracker);

/* Follows a process that exists already, and reads it from /proc. */
void tracker_add(struct tracker *tracker, pid_t pid);
void tracker_add_kernel(struct tracker *tracker);

void tracker_apply(struct tracker *tracker, const struct change *change);
/* Readies the table for a sample. With FOLLOW_ALL, this is when older processes are first read. */
void tracker_expect(struct tracker *tracker, pid_t pid, uint64_t cgroup_id);

/* Forgets processes that were found gone at the last call. Call it between rounds of reading. */
void tracker_tidy(struct tracker *tracker);
/* Closes the files that nothing has mapped for a while. */
void tracker_sweep(struct tracker *tracker);
