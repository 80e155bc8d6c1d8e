/* Checks a loop nesting forest against its definition, by brute force. */
#pragma once

#include "analysis/graph/nesting.h"

#define CHECKED_NODES 64

/*
 * Whether the loops found are the graph's strongly connected parts, and within each of them, those
 * that remain without its header. Bit i of `roots` makes node i a root.
 */
bool nesting_is_right(uint32_t nr_nodes, uint64_t roots, const struct edge *edges,
		      uint32_t nr_edges);
