/*
 * Applies records to a recording, in the order given, on a thread of its own. Meanwhile the caller
 * reads, decompresses and sorts the next ones, and must leave the recording's processes and
 * collector alone. A short recording starts no thread.
 */
#pragma once

#include "input/feed.h"
#include "input/perf_records.h"

/* A record, with a reference to the chunk that it lies in. */
struct held_record {
	struct perf_record record;
	struct chunk *chunk;
};

struct perf_worker {
	struct recording *recording;
	struct batch *filling; /* or NULL */
	GThread *thread;
	GAsyncQueue *to_do, *done;
	uint32_t nr_away; /* batches */
	int error;	  /* of the first record known to have failed; none is applied after it */
};

void perf_worker_init(struct perf_worker *worker, struct recording *recording);
void perf_worker_deinit(struct perf_worker *worker);

/* Takes over the reference. */
void perf_worker_add(struct perf_worker *worker, const struct held_record *held);
/* Waits for some records to be applied, and releases their chunks. False if none were left. */
bool perf_worker_wait(struct perf_worker *worker);
