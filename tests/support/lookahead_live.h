/* The look-ahead BPF program as cycbpf loads it, on an event of the caller's choosing. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "capture/sampler.h"

struct live {
	struct capture_opts opts;
	struct source_host host;
	void *source;
	int program_fd;
};

/* Returns 0 or a negative errno. What it loads stays until the process ends. */
int live_load(struct live *live);

/* Returns the descriptor of an event that runs the program, or a negative number. */
int live_attach(const struct live *live, struct perf_event_attr attr, pid_t pid);

/* Hands over the records since the last call. */
void live_read(const struct live *live, record_fn on_record, void *data);
