/*
 * Requests for a profile of the next few seconds. The server places them, the sampler cuts its
 * profile wherever one begins or ends, and the writer fills them. Each has a thread of its own.
 */
#pragma once

#include "profile/profile.h"

#define MAX_ORDERS 4

/* What was sampled between two readings of the monotonic clock. */
struct slice {
	struct profile *profile;
	uint64_t from_ns, to_ns;
	bool ends_interval, last;
};

/* Called once, on the writer's thread. The bytes are a gzipped pprof message, and are lent. */
typedef void order_done_fn(GBytes *pprof, void *data);

struct orders;

/* Each new order adds to the eventfd, which stays the caller's. */
struct orders *orders_new(int event_fd);
void orders_free(struct orders *orders);

/* Returns false if MAX_ORDERS are open, or if sampling has ended. */
bool orders_place(struct orders *orders, uint64_t duration_ns, order_done_fn *done, void *data);

/* The first time after this one at which an order begins or ends, or UINT64_MAX. */
uint64_t orders_next_cut(struct orders *orders, uint64_t after_ns);

/* Adds a resolved slice to the orders that cover it, and answers those that it completes. */
void orders_fill(struct orders *orders, const struct slice *slice);
