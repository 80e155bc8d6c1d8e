/* perf's records of mappings, execs, forks and exits, from all CPUs in order of time. */
#pragma once

#include <linux/perf_event.h>

#include "capture/proc.h"

enum change_kind {
	CHANGE_MAP,
	CHANGE_NAME,
	CHANGE_EXEC,
	CHANGE_FORK,
	CHANGE_EXIT,
	CHANGE_UNKNOWN, /* some went unheard */
};

struct change {
	uint64_t time_ns;
	enum change_kind kind;
	pid_t pid, tid, parent;
	struct region region;
	char name[]; /* the file's or the process's */
};

struct sideband;

/* Makes a buffer for each CPU. Returns 0 or a negative errno, and prints nothing. */
int sideband_new(const GArray *cpus, struct sideband **out);
void sideband_free(struct sideband *sideband);

/* What an event must be to report changes, and the call that leads its records here. */
struct perf_event_attr sideband_attr(void);
int sideband_attach(struct sideband *sideband, int cpu, int event_fd);
void sideband_watch(const struct sideband *sideband, int epoll_fd);

/* Moves the buffers' records to the queue. Returns the time of the newest change ever queued. */
uint64_t sideband_read(struct sideband *sideband);
/* The oldest change in the queue, or NULL. It lasts until it is dropped. */
const struct change *sideband_first(struct sideband *sideband);
void sideband_drop_first(struct sideband *sideband);

/* How often the target has been interrupted to wake us, since the last call. */
uint64_t sideband_take_wakeups(struct sideband *sideband);
/* The records lost since the last call. */
uint64_t sideband_take_lost(struct sideband *sideband);
