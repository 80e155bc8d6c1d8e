/* The agent's HTTP endpoints, served on a thread of their own. */
#pragma once

#include "agent/metrics.h"
#include "agent/orders.h"

struct server;

/* Takes the listening socket if it succeeds. The rest must outlive it; token may be NULL. */
int server_start(int listen_fd, const char *token, struct metrics *metrics, struct orders *orders,
		 struct server **out);

/* Every order must have been answered. Gives the answers a moment to reach their clients. */
void server_free(struct server *server);
