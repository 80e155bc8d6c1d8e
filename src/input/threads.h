/*
 * Which process each thread of a recording belongs to, and so when a process has ended. Forgetting
 * those keeps memory from growing with the length of a recording.
 */
#pragma once

#include "profile/processes.h"

/* A process is sampled for a moment after its exit, so it is kept until this many more exit. */
#define LINGERING_PROCESSES 256

struct threads {
	struct processes *processes;
	GHashTable *pids;   /* by thread ID */
	GHashTable *counts; /* of threads, by PID */
	pid_t ended[LINGERING_PROCESSES];
	uint64_t nr_ended;
};

/* processes stays the caller's. */
void threads_init(struct threads *threads, struct processes *processes);
void threads_deinit(struct threads *threads);

void threads_name(struct threads *threads, pid_t pid, pid_t tid, const char *comm, bool exec);
void threads_fork(struct threads *threads, pid_t pid, pid_t tid, pid_t parent_pid);
void threads_exit(struct threads *threads, pid_t tid);

/* The thread's process, or 0 if it is unknown. */
pid_t threads_pid(const struct threads *threads, pid_t tid);
