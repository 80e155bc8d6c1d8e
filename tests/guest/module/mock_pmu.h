/* A script for /dev/mock_pmu is an array of these, in one write(). */
#pragma once

#include <linux/perf_event.h>

#define MOCK_DEPTH 64
#define MOCK_MAX_STACKS 8192

struct mock_stack {
	__u64 nr;
	struct perf_branch_entry entries[MOCK_DEPTH]; /* newest first */
};
