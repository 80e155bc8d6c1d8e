/* Solves a network of transfers for the levels at which as much enters each node as leaves it. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What one node passes to another, for each unit of its level. */
struct transfer {
	uint32_t from, to;
	double amount;
};

struct network {
	uint32_t nr_nodes;
	GArray *transfers;
	double *leaks;	 /* what leaves the network from each node, for each unit of its level */
	double *sources; /* what enters there */
};

/* `room` is the number of transfers to expect. */
void network_init(struct network *network, uint32_t nr_nodes, uint32_t room);
void network_deinit(struct network *network);

static inline void network_add(struct network *network, uint32_t from, uint32_t to, double amount)
{
	struct transfer transfer = { from, to, amount };

	if (from != to && amount > 0)
		g_array_append_val(network->transfers, transfer);
}

/*
 * Each node's level; caller frees. The search starts from 1 everywhere, and on a huge network it
 * stops early, so levels should be in units of a first guess.
 */
double *network_balance(const struct network *network);
