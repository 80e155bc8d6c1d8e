/* The processes being profiled: their names and what they have mapped where. */
#pragma once

#include "binary/binary.h"

/* Kernel mappings belong to this PID, and every process sees them. */
#define KERNEL_PID (-1)

struct mapping {
	uint64_t start, end; /* run-time addresses; end is exclusive */
	uint64_t offset;     /* of start, in the binary */
	struct binary *binary;
};

/* Read-only outside processes.c. */
struct process {
	pid_t pid;
	char *comm, *container, *pod;
	GArray *mappings; /* struct mapping, ascending and disjoint */
	uint64_t version; /* changes with any of the above, and is never used twice */
};

struct processes;

struct processes *processes_new(void);
void processes_free(struct processes *processes);

/* A mapping replaces whatever it overlaps. Takes a reference to its binary. */
void processes_map(struct processes *processes, pid_t pid, const struct mapping *mapping);
void processes_name(struct processes *processes, pid_t pid, const char *comm);
void processes_place(struct processes *processes, pid_t pid, const char *container,
		     const char *pod);
/* The child starts as a copy of the parent, replacing any earlier process with its PID. */
void processes_fork(struct processes *processes, pid_t parent, pid_t child);
/* Forgets the mappings. */
void processes_exec(struct processes *processes, pid_t pid);
void processes_exit(struct processes *processes, pid_t pid);

/* Changes whenever any process does. */
uint64_t processes_version(const struct processes *processes);

/* NULL if nothing is known of it. */
const struct process *processes_find(const struct processes *processes, pid_t pid);
const struct mapping *process_mapping(const struct process *process, uint64_t runtime_addr);
