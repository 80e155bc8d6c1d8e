/*
 * Puts records in time order. perf empties one CPU's ring after another, so a sample may precede
 * the mapping that it needs. Each pass over the rings is a "round", and nothing after the end of a
 * round is older than the newest record of the round before.
 */
#pragma once

#include "input/perf_worker.h"

struct perf_order {
	struct perf_worker *worker; /* where records go out to */
	struct held_record *held, *scratch;
	size_t nr, room;
	size_t nr_sorted; /* this many at the front are in order */
	uint64_t newest, newest_of_last_round;
	uint64_t guessed_until; /* records up to this time went out early, for want of room */
	uint64_t nr_late;	/* changes to a process that then turned up */
};

void perf_order_init(struct perf_order *order, struct perf_worker *worker);
void perf_order_deinit(struct perf_order *order);

/* Keeps the chunk that holds the record for as long as it waits. */
void perf_order_add(struct perf_order *order, const struct perf_record *record,
		    struct chunk *chunk);
void perf_order_end_round(struct perf_order *order);
/* Lets the older half go without waiting for the end of the round. */
void perf_order_make_room(struct perf_order *order);
void perf_order_finish(struct perf_order *order);
