/*
 * Havlak's loop nesting forest, with Ramalingam's way of keeping it almost linear on irreducible
 * graphs: an edge joins the search only at the deepest common ancestor of its ends. Nothing here
 * recurses, since a function may have any number of blocks.
 */
#include "analysis/graph/nesting.h"

/* The lists are of edges, linked through struct search's next_edge. */
struct vertex {
	uint32_t number;   /* in depth-first order */
	uint32_t followed; /* its next edge to follow, among the successors */
	uint32_t back_edges, deferred_edges, incoming_edges;
	uint32_t merged_into; /* a union-find forest */
	uint32_t header;      /* of the innermost loop around it, other than its own */
	bool on_path;
};

struct search {
	const struct edge *edges;
	struct buckets successors;
	struct vertex *vertices;
	uint32_t *next_edge, *order, *stack;
	uint32_t nr_found;
};

static void push_edge(struct search *search, uint32_t *list, uint32_t edge)
{
	search->next_edge[edge] = *list;
	*list = edge;
}

/* The deepest node on the current path that was found no later than this one. */
static uint32_t common_ancestor(const struct search *search, uint32_t depth, uint32_t node)
{
	uint32_t low = 0, high = depth;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (search->vertices[search->stack[middle]].number <= search->vertices[node].number)
			low = middle;
		else
			high = middle;
	}
	return search->stack[low];
}

static void enter(struct search *search, struct nesting *nesting, uint32_t node, uint32_t *depth)
{
	search->vertices[node] = (struct vertex){
		.number = search->nr_found,
		.followed = search->successors.starts[node],
		.back_edges = NO_INDEX,
		.deferred_edges = NO_INDEX,
		.incoming_edges = NO_INDEX,
		.merged_into = node,
		.header = NO_INDEX,
		.on_path = true,
	};
	search->order[search->nr_found++] = node;
	search->stack[(*depth)++] = node;
	nesting->tree_of[node] = nesting->nr_trees;
}

/* Edges into an earlier tree are left out, so that stray code cannot break up a loop. */
static void search_from(struct search *search, struct nesting *nesting, uint32_t root)
{
	uint32_t depth = 0;

	enter(search, nesting, root, &depth);
	while (depth) {
		uint32_t node = search->stack[depth - 1];
		struct vertex *vertex = &search->vertices[node];

		if (vertex->followed == search->successors.starts[node + 1]) {
			vertex->on_path = false;
			depth--;
			continue;
		}

		uint32_t edge = search->successors.items[vertex->followed++];
		uint32_t to = search->edges[edge].to;

		if (nesting->tree_of[to] == NO_INDEX) {
			push_edge(search, &vertex->deferred_edges, edge);
			enter(search, nesting, to, &depth);
		} else if (search->vertices[to].on_path) {
			push_edge(search, &search->vertices[to].back_edges, edge);
		} else if (nesting->tree_of[to] == nesting->nr_trees) {
			uint32_t ancestor = common_ancestor(search, depth, to);

			push_edge(search, &search->vertices[ancestor].deferred_edges, edge);
		}
	}
	nesting->nr_trees++;
}

static uint32_t representative(struct vertex *vertices, uint32_t node)
{
	while (vertices[node].merged_into != node) {
		vertices[node].merged_into = vertices[vertices[node].merged_into].merged_into;
		node = vertices[node].merged_into;
	}
	return node;
}

/* Merges into the header whatever reaches one of its back edges from below it. */
static void collapse(struct search *search, uint32_t header)
{
	struct vertex *vertices = search->vertices;
	uint32_t nr_lists = 0, next;

	for (uint32_t edge = vertices[header].deferred_edges; edge != NO_INDEX; edge = next) {
		uint32_t to = representative(vertices, search->edges[edge].to);

		next = search->next_edge[edge];
		push_edge(search, &vertices[to].incoming_edges, edge);
	}
	search->stack[nr_lists++] = vertices[header].back_edges;
	while (nr_lists) {
		for (uint32_t edge = search->stack[--nr_lists]; edge != NO_INDEX;
		     edge = search->next_edge[edge]) {
			uint32_t from = representative(vertices, search->edges[edge].from);

			if (from == header)
				continue;
			vertices[from].merged_into = vertices[from].header = header;
			search->stack[nr_lists++] = vertices[from].incoming_edges;
		}
	}
}

static void number_loops(const struct search *search, struct nesting *nesting)
{
	GArray *loops = g_array_new(false, true, sizeof(struct nest));

	g_array_set_size(loops, 1);
	for (uint32_t i = 0; i < search->nr_found; i++) {
		uint32_t node = search->order[i];
		const struct vertex *vertex = &search->vertices[node];
		uint32_t around = vertex->header == NO_INDEX ? 0 : nesting->loop_of[vertex->header];
		struct nest loop = { node, around,
				     g_array_index(loops, struct nest, around).depth + 1 };

		nesting->loop_of[node] = around;
		if (vertex->back_edges != NO_INDEX && loop.depth <= MAX_LOOP_DEPTH) {
			nesting->loop_of[node] = loops->len;
			g_array_append_val(loops, loop);
		}
	}
	nesting->nr_loops = loops->len;
	nesting->loops = (struct nest *)g_array_free(loops, false);
}

void nesting_init(struct nesting *nesting, uint32_t nr_nodes, const bool *is_root,
		  const struct edge *edges, uint32_t nr_edges)
{
	struct search search = {
		.edges = edges,
		.successors = BUCKETS_BY(edges, from, nr_edges, nr_nodes),
		.vertices = g_new0(struct vertex, nr_nodes),
		.next_edge = g_new(uint32_t, nr_edges),
		.order = g_new(uint32_t, nr_nodes),
		.stack = g_new(uint32_t, nr_nodes),
	};

	*nesting = (struct nesting){
		.loop_of = g_new(uint32_t, nr_nodes),
		.tree_of = g_new(uint32_t, nr_nodes),
	};
	for (uint32_t node = 0; node < nr_nodes; node++)
		nesting->tree_of[node] = NO_INDEX;
	for (int pass = 0; pass < 2; pass++)
		for (uint32_t node = 0; node < nr_nodes; node++)
			if (nesting->tree_of[node] == NO_INDEX && (pass || is_root[node]))
				search_from(&search, nesting, node);
	for (uint32_t i = search.nr_found; i--;)
		collapse(&search, search.order[i]);
	number_loops(&search, nesting);

	buckets_free(&search.successors);
	g_free(search.vertices);
	g_free(search.next_edge);
	g_free(search.order);
	g_free(search.stack);
}

void nesting_deinit(struct nesting *nesting)
{
	g_free(nesting->loops);
	g_free(nesting->loop_of);
	g_free(nesting->tree_of);
}
