/* Live profiling: BPF programs on perf events, drained into a profile. */
#pragma once

#include "profile/collector.h"

struct capture_opts {
	/* The target: exactly one of these. */
	GArray *pids;	/* pid_t */
	char **command; /* ends with NULL */
	const char *cgroup, *container;
	bool all;

	enum source source;    /* SOURCE_FILE: take the first that works */
	uint64_t frequency_hz; /* 0: as often as the overhead budget allows */
	const char *event;     /* in perf's spelling, or NULL */
	uint64_t period;       /* 0: the event's default */
	double max_overhead;   /* a fraction of the target's CPU time */
	bool kernel, callers;
	bool command_stdout_to_stderr;
	unsigned int collect; /* enum collect */

	/* If set, sees every window, with the processes as they were then. */
	void (*on_window)(const struct window *window, const struct processes *processes,
			  void *data);
	void *on_window_data;
};

struct capture;

/* Starts sampling, and says which source it took and why. opts must outlive the capture. */
int capture_start(const struct capture_opts *opts, struct capture **out);
/* Leaves the target running, a launched command too. */
void capture_free(struct capture *capture);

/*
 * Collects samples until timeout_ms have passed, wake_fd is readable (-1 for none) or the target is
 * gone. Returns 1 while the target lives, 0 once it is gone, or a negative errno.
 */
int capture_poll(struct capture *capture, int timeout_ms, int wake_fd);

/* How many have been collected since the last capture_take(). */
uint64_t capture_samples(const struct capture *capture);

/* Stops sampling, so that the next capture_take() has every remaining sample. */
void capture_stop(struct capture *capture);

/* All that was collected since the last call, with its tallies, unresolved. The caller frees it. */
struct profile *capture_take(struct capture *capture);

/* Whether a source works here, found by trying it on ourselves. Prints nothing. */
struct source_check {
	bool works;
	enum source source;  /* the one that works */
	char reason[160];    /* what was found */
	char remedy[240];    /* the step that would make it work, if any would */
	const char *instead; /* options that might serve in its place, or NULL */
};

/* SOURCE_FILE checks for the one that `auto` takes, and gives the reason for taking it. */
void capture_check_source(enum source source, struct source_check *check);
