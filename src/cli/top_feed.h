/* The recent samples of a live target, for top. */
#pragma once

#include "capture/capture.h"

struct top_feed {
	struct capture *capture;
	const struct resolve_opts *resolve;
	/* What is shown, and the younger profile that will take its place. */
	struct profile *shown, *next;
	uint64_t next_since_ns;
	uint64_t lines_due_ns, lines_gap_ns;
	char *log_path; /* where a launched command's output goes, or NULL */
};

/* The options must outlive the feed, which is deinitialised even if this fails. */
int top_feed_init(struct top_feed *feed, const struct capture_opts *opts,
		  const struct resolve_opts *resolve);
/* Says what became of a launched command and its output. */
void top_feed_deinit(struct top_feed *feed);

/* Adds the newest samples to `shown`. */
void top_feed_update(struct top_feed *feed);
/* Resolves `shown`. Source lines of new functions may come only later, unless they are needed. */
int top_feed_resolve(struct top_feed *feed, bool needs_lines);
/* Forgets every sample so far. */
void top_feed_restart(struct top_feed *feed);
