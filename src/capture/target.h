/* What is being profiled: processes, a command that we launch, a cgroup or everything. */
#pragma once

#include "capture/capture.h"

struct target {
	char *title;
	GArray *pids;	/* pid_t; a command has its own here. Empty for a cgroup or everything */
	GArray *pidfds; /* int: those of the processes that still live */
	int cgroup_fd;
	const char *command; /* its name, or NULL */
	int gate_fd;	     /* the command waits for a byte from this socket */
};

/* A command is forked, but not yet run. Raises our limit on open files. Errors are reported. */
int target_init(struct target *target, const struct capture_opts *opts);
/* Leaves a command that has been released to run on. */
void target_deinit(struct target *target);

/* Lets a command run, and reports it if that fails. */
int target_release(struct target *target);

/* Makes the epoll instance readable when a process ends. */
void target_watch(const struct target *target, int epoll_fd);
bool target_lives(struct target *target);

/* The IDs of all threads of the processes, ascending. */
GArray *target_threads(const struct target *target);
