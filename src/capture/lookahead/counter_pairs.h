/* Starts pairs of probes: two timer samples of one thread, a fraction of a millisecond apart. */
#pragma once

#include "capture/source.h"

struct counter_pairs {
	const struct source_host *host;
	int program_fd, link_fd;
	pid_t tid;	  /* the thread for the next pair */
	uint64_t samples; /* since the last pair */
	uint64_t nr, last_ns;
};

void counter_pairs_init(struct counter_pairs *pairs, const struct source_host *host,
			int program_fd);
/* May be called more than once. */
void counter_pairs_stop(struct counter_pairs *pairs);

void counter_pairs_on_sample(struct counter_pairs *pairs, const struct sample *sample);
/* Starts a pair if one is due. Returns the milliseconds until the next may be, or -1. */
int counter_pairs_on_round(struct counter_pairs *pairs);
