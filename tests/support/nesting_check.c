#include "support/nesting_check.h"

#define BIT(node) (1ULL << (node))

/* The nodes among `within` that one edge or more lead to. */
static uint64_t reach(const uint64_t *successors, uint32_t from, uint64_t within)
{
	uint64_t found = successors[from] & within;

	for (uint64_t done = 0; found != done;) {
		uint32_t node = __builtin_ctzll(found & ~done);

		done |= BIT(node);
		found |= successors[node] & within;
	}
	return found;
}

static uint64_t cycles_through(const uint64_t *successors, uint32_t node, uint64_t within)
{
	uint64_t ahead = reach(successors, node, within), found = 0;

	for (uint32_t other = 0; other < CHECKED_NODES; other++)
		if (ahead & BIT(other) && reach(successors, other, within) & BIT(node))
			found |= BIT(other);
	return found;
}

static uint64_t members(const struct nesting *nesting, uint32_t nr_nodes, uint32_t loop)
{
	uint64_t found = 0;

	for (uint32_t node = 0; node < nr_nodes; node++)
		found |= nesting_holds(nesting, loop, node) ? BIT(node) : 0;
	return found;
}

bool nesting_is_right(uint32_t nr_nodes, uint64_t roots, const struct edge *edges,
		      uint32_t nr_edges)
{
	uint64_t successors[CHECKED_NODES] = { 0 };
	bool is_root[CHECKED_NODES] = { 0 }, is_right = true;
	struct nesting nesting;

	for (uint32_t node = 0; node < nr_nodes; node++)
		is_root[node] = roots & BIT(node);
	for (uint32_t i = 0; i < nr_edges; i++)
		successors[edges[i].from] |= BIT(edges[i].to);
	nesting_init(&nesting, nr_nodes, is_root, edges, nr_edges);
	for (uint32_t node = 0; node < nr_nodes; node++) {
		uint32_t loop = nesting.loop_of[node];
		bool is_header = loop && nesting.loops[loop].header == node;
		uint32_t around = is_header ? nesting.loops[loop].parent : loop;
		uint64_t within = members(&nesting, nr_nodes, around) &
				  ~(around ? BIT(nesting.loops[around].header) : 0);

		is_right &= cycles_through(successors, node, within) ==
			    (is_header ? members(&nesting, nr_nodes, loop) : 0);
		is_right &=
			!is_header || nesting.loops[loop].depth == nesting.loops[around].depth + 1;
	}
	nesting_deinit(&nesting);
	return is_right;
}
