/* The thread that resolves, saves and analyses, so that none of that holds up sampling. */
#pragma once

#include "agent/metrics.h"
#include "agent/orders.h"

struct writer;

/* All must outlive the writer. metrics is NULL if nobody can ask for them. */
struct writer *writer_start(struct archive *archive, struct orders *orders,
			    struct metrics *metrics);

/* Whether slices are piling up, so that the sampler had better keep what it has for now. */
bool writer_is_behind(struct writer *writer);

/* Takes the slice's profile. Never waits. */
void writer_push(struct writer *writer, const struct slice *slice);

/* Waits for a slice marked `last` to be saved, and frees the writer. Fails if it could not be. */
int writer_finish(struct writer *writer);
