/* Runs the parsing of a file that nobody vouches for in a child that can do nothing else. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct sandbox_job {
	/*
	 * Runs in the child, which has no privileges, holds none of our descriptors, and cannot
	 * open any. Returns the answer, or NULL.
	 */
	GBytes *(*work)(void *data);
	/* Runs in the parent for each sandbox_ask(). Returns a descriptor to give away, or < 0. */
	int (*serve)(void *data, const void *question);
	void *data;
	size_t question_size;
	uint64_t max_memory, max_ns; /* time spent serving does not count */
};

/*
 * Fails silently: -ENODATA if the work gave no answer, -ETIME, -EFAULT if the child died, or
 * -EDEADLK if it was forked while another thread held a lock, when it is worth running again.
 */
int sandbox_run(const struct sandbox_job *job, GBytes **answer);

/* For the child. Returns the descriptor that the parent served, or -1. */
int sandbox_ask(const void *question, size_t size);
