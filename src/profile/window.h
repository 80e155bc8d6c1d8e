/* One sample, as every source and reader hands it to the collector. Addresses are run-time ones. */
#pragma once

#include "profile/profile.h"

#define WINDOW_MAX_ENTRIES 1024
#define WINDOW_MAX_FRAMES 1024

/* Laid out as the kernel's struct perf_branch_entry, so that neither rings nor files are copied. */
struct branch_entry {
	uint64_t from, to, flags;
};

#define ENTRY_MISPREDICTED (1ULL << 0)
#define ENTRY_PREDICTED (1ULL << 1)
#define ENTRY_ABORT (1ULL << 3)
#define ENTRY_CYCLES_SHIFT 4
#define ENTRY_MAX_CYCLES 0xffffULL
#define ENTRY_CYCLES(flags) ((flags) >> ENTRY_CYCLES_SHIFT & ENTRY_MAX_CYCLES)
#define ENTRY_SPECULATION (3ULL << 24)
#define ENTRY_WRONG_PATH (1ULL << 24)
#define ENTRY_NOT_TAKEN (1ULL << 33)

struct window {
	const struct stream *stream; /* at one address for as long as the collector lives */
	const char *core_type;	     /* likewise; NULL unless the CPU is hybrid */
	pid_t pid;		     /* the process, not the thread */
	uint64_t ip;		     /* 0 if unknown */
	uint64_t period;	     /* 1 if unknown */
	/* Nearest to the sample first: newest first looking behind, oldest first looking ahead. */
	const struct branch_entry *entries;
	uint32_t nr_entries;
	const uint64_t *frames; /* return addresses, innermost first */
	uint32_t nr_frames;
	uint64_t stop; /* where a look-ahead window ended early, or 0 */
};
