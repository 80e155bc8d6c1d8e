/*
 * The control-flow graph of the functions that one context sampled: decoded where there is code,
 * and as observed where there is none.
 */
#pragma once

#include "analysis/graph/nesting.h"
#include "analysis/graph/points.h"

/* Instructions that run together. Nodes are in order of address, so a block is a range of them. */
struct node {
	uint64_t address, last; /* of its first and last instruction */
	const struct function *function;
	uint32_t binary, region;
	uint32_t instructions; /* 0 without the code */
	uint32_t target;       /* the node that its last instruction names, or NO_INDEX */
	enum insn_flow flow;   /* of its last instruction */
	bool falls;	       /* the next node can follow it; after a call, once that returns */
};

struct graph {
	struct points points;
	struct node *nodes;
	uint32_t nr_nodes;
	struct edge *edges; /* within functions, so calls and returns are none */
	uint32_t nr_edges;
	struct nesting nesting;
};

/* Keeps decoded functions from one graph to the next. */
GHashTable *graph_cache_new(void);

void graph_init(struct graph *graph, const struct evidence *evidence, GHashTable *cache);
void graph_deinit(struct graph *graph);

/* The node that holds one of the evidence's locations, or else NO_INDEX. */
uint32_t graph_node(const struct graph *graph, loc_t loc);
/* The same for any location, more slowly. */
uint32_t graph_node_at(const struct graph *graph, const struct profile *profile, loc_t loc);

/* Whether a node's last instruction is a test that can leave the loop. */
bool graph_can_leave(const struct graph *graph, uint32_t loop, uint32_t at);

/* Its instructions, or a guess at them without the code. */
static inline double node_size(const struct node *node)
{
	return node->instructions ? node->instructions
				  : 1 + (double)MIN(node->last - node->address, 0x10000) / 4;
}

static inline bool node_is_entry(const struct node *node)
{
	return node->function && node->function->address == node->address;
}
