/* Always-on sampling: a file for each interval, and HTTP endpoints if asked for. */
#pragma once

#include "agent/access.h"
#include "agent/archive.h"
#include "capture/capture.h"

struct agent_opts {
	struct archive_opts archive;
	uint64_t every_ns;
	uint64_t duration_ns; /* 0: no end */
	bool listen;
	union endpoint endpoint;
	const char *token_path; /* or NULL */
};

/*
 * Samples until stop_fd is readable, the duration has passed or the target is gone, and then saves
 * the unfinished interval. Signals must be blocked already, since this starts threads.
 */
int agent_run(const struct agent_opts *opts, const struct capture_opts *capture, int stop_fd);
