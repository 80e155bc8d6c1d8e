/* What /proc tells of a process. It may be gone at any moment, so nothing here reports errors. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Executable memory, as a line of /proc/PID/maps or a side-band record describes it. */
struct region {
	uint64_t start, end, offset;
	dev_t device;
	uint64_t inode;
	const char *name;
};

/* Whether /proc numbers processes as our system calls do. */
bool proc_is_ours(void);

/* About how many more descriptors we may open. */
int proc_spare_fds(void);

/* The contents of /proc/PID/NAME, and the process's name, for the caller to free; or NULL. */
char *proc_read(pid_t pid, const char *name);
char *proc_comm(pid_t pid);

/* Appends the IDs of its threads. */
void proc_threads(pid_t pid, GArray *tids);

/*
 * The text of its maps, or NULL with errno set. *reader is a thread under whose ID /proc shows the
 * process's memory and root: once the first thread has ended, the PID shows neither.
 */
char *proc_maps(pid_t pid, pid_t *reader);
/* Moves on to the next executable region in that text, which it changes. False at the end. */
bool proc_next_region(char **maps, struct region *region);
