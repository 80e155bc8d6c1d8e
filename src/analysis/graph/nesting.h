/* The loops of a directed graph, and how they nest. */
#pragma once

#include "analysis/graph/buckets.h"

/* A loop nested deeper counts as part of the one around it. */
#define MAX_LOOP_DEPTH 64

struct edge {
	uint32_t from, to;
};

struct nest {
	uint32_t header; /* a node */
	uint32_t parent; /* a lower index */
	uint32_t depth;
};

struct nesting {
	struct nest *loops; /* the first is no loop: it stands for all that is outside them */
	uint32_t nr_loops;
	uint32_t *loop_of; /* each node's innermost loop */
	uint32_t *tree_of; /* numbers the roots: which one first reached each node */
	uint32_t nr_trees;
};

/*
 * Searches from the nodes marked in is_root, then from whatever those did not reach, lowest first.
 * Where a loop has one way in, its header is the node that dominates it. Where it has several, its
 * header is the first to be found.
 */
void nesting_init(struct nesting *nesting, uint32_t nr_nodes, const bool *is_root,
		  const struct edge *edges, uint32_t nr_edges);
void nesting_deinit(struct nesting *nesting);

static inline bool nesting_holds(const struct nesting *nesting, uint32_t loop, uint32_t node)
{
	uint32_t inner = nesting->loop_of[node];

	while (inner > loop)
		inner = nesting->loops[inner].parent;
	return inner == loop;
}
