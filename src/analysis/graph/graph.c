#include "analysis/graph/graph.h"

#include <string.h>

/* A call is no longer than this, so its return address is no farther from it. */
#define LONGEST_INSTRUCTION 15

struct builder {
	struct points *points;
	GArray *nodes, *edges;
	GArray *targets; /* uint64_t: the address that each node's last instruction names, or 0 */
	enum insn_flow *guesses;
};

GHashTable *graph_cache_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

/* NULL without code. Without a cache, the result is still the caller's to release. */
static GArray *decode(GHashTable *cache, enum arch arch, const struct function *function)
{
	GArray *insns = cache ? g_hash_table_lookup(cache, function) : NULL;

	if (insns)
		return g_array_ref(insns);
	if (!function || !function->code)
		return NULL;
	insns = insn_decode_function(arch, function);
	if (cache)
		g_hash_table_insert(cache, (void *)function, g_array_ref(insns));
	return insns;
}

/* Adds an instruction of the point's region to the newest node, or begins a node with it. */
static struct node *extend(struct builder *builder, const struct point *point,
			   const struct insn *insn, bool begins)
{
	struct node *node;

	if (begins) {
		struct node fresh = {
			.address = insn->address,
			.function = point->function,
			.binary = loc_binary(point->loc),
			.region = point->region,
		};

		g_array_append_val(builder->nodes, fresh);
		g_array_append_val(builder->targets, insn->target);
	}
	node = &g_array_index(builder->nodes, struct node, builder->nodes->len - 1);
	node->last = insn->address;
	node->flow = insn->flow;
	node->falls = insn->flow == FLOW_NEXT || insn->flow == FLOW_CONDITIONAL ||
		      insn->flow == FLOW_CALL;
	g_array_index(builder->targets, uint64_t, builder->nodes->len - 1) = insn->target;
	return node;
}

static void add_decoded(struct builder *builder, struct point *point, const struct point *end,
			const GArray *decoded)
{
	const struct point *region = point;
	const struct function *function = point->function;
	const struct insn *insns = (const struct insn *)decoded->data;
	g_autofree bool *is_target = g_new0(bool, function->size);
	struct node *node = NULL;
	bool begins = true;

	for (uint32_t i = 0; i < decoded->len; i++)
		if (insns[i].target && insns[i].target - function->address < function->size)
			is_target[insns[i].target - function->address] = true;
	for (uint32_t i = 0; i < decoded->len; i++) {
		struct point *first = point;
		bool ends = insns[i].flow != FLOW_NEXT;

		begins |= is_target[insns[i].address - function->address];
		for (; point < end &&
		       (i + 1 == decoded->len || point->address < insns[i + 1].address);
		     point++) {
			begins |= point->reached > 0;
			ends |= point->taken > 0;
		}
		node = extend(builder, region, &insns[i], begins);
		node->instructions++;
		for (; first < point; first++)
			first->node = builder->nodes->len - 1;
		begins = ends;
	}
	if (node)
		node->falls = false;
}

/* Each point stands for an instruction. */
static void add_observed(struct builder *builder, struct point *point, const struct point *end)
{
	if (!builder->guesses)
		builder->guesses = points_guess_flows(builder->points);
	for (bool begins = true; point < end; point++) {
		struct insn insn = { .address = point->address,
				     .flow = builder->guesses[point - builder->points->at] };
		struct node *node = extend(builder, point, &insn, begins || point->reached);

		point->node = builder->nodes->len - 1;
		begins = insn.flow != FLOW_NEXT;
		if (point + 1 == end || (insn.flow == FLOW_CALL &&
					 point[1].address - point->address > LONGEST_INSTRUCTION))
			node->falls = false;
	}
}

static void add_nodes(struct builder *builder, const struct profile *profile, GHashTable *cache)
{
	struct point *first = builder->points->at, *last = first + builder->points->nr;

	for (struct point *point = first, *end; point < last; point = end) {
		g_autoptr(GArray) insns = NULL;

		for (end = point; end < last && end->region == point->region;)
			end++;
		/* Nodes must stay in order, even if this symbol overlaps the one before. */
		if (point->function &&
		    (point == first || loc_binary(point[-1].loc) != loc_binary(point->loc) ||
		     g_array_index(builder->nodes, struct node, builder->nodes->len - 1).last <
			     point->function->address))
			insns = decode(cache, profile_binary(profile, point->loc)->arch,
				       point->function);
		if (insns && insns->len)
			add_decoded(builder, point, end, insns);
		else
			add_observed(builder, point, end);
	}
}

static uint32_t node_at(const struct graph *graph, uint32_t binary, uint64_t address)
{
	uint32_t low = 0, high = graph->nr_nodes;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct node *node = &graph->nodes[middle];

		if (node->binary < binary || (node->binary == binary && node->last < address))
			low = middle + 1;
		else
			high = middle;
	}
	if (low == graph->nr_nodes || graph->nodes[low].binary != binary ||
	    graph->nodes[low].address > address)
		return NO_INDEX;
	return low;
}

static bool is_jump(const struct node *node)
{
	return node->flow != FLOW_CALL && node->flow != FLOW_RETURN;
}

/* All that is no call or return: what the code names, and else what was seen. */
static GArray *find_jumps(const struct graph *graph)
{
	const struct points *points = &graph->points;
	GArray *jumps = g_array_new(false, false, sizeof(struct edge));

	for (uint32_t i = 0; i < graph->nr_nodes; i++) {
		struct edge jump = { i, graph->nodes[i].target };

		if (jump.to != NO_INDEX && is_jump(&graph->nodes[i]))
			g_array_append_val(jumps, jump);
	}
	for (uint32_t i = 0; i < points->nr_links; i++) {
		const struct link *link = &points->links[i];

		if (link->end == NO_INDEX)
			continue;

		struct edge jump = { points->at[link->end].node, points->at[link->to].node };

		if (graph->nodes[jump.from].target == NO_INDEX && is_jump(&graph->nodes[jump.from]))
			g_array_append_val(jumps, jump);
	}
	return jumps;
}

/*
 * A function's cold part is known by its name, or else by being jumped to and jumping back. Gives
 * each region's owner, or NO_INDEX.
 */
static uint32_t *find_cold_parts(const struct graph *graph, const GArray *jumps)
{
	const struct node *nodes = graph->nodes;
	uint32_t nr = graph->nr_nodes ? nodes[graph->nr_nodes - 1].region + 1 : 0;
	g_autofree uint32_t *rejoins = g_new(uint32_t, nr + 1);
	uint32_t *owners = g_new(uint32_t, nr + 1);

	memset(rejoins, 0xff, nr * sizeof(*rejoins));
	memset(owners, 0xff, nr * sizeof(*owners));
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < jumps->len; i++) {
			const struct edge *jump = &g_array_index(jumps, struct edge, i);
			const struct node *from = &nodes[jump->from], *to = &nodes[jump->to];

			if (from->region == to->region)
				continue;
			if (!pass && !node_is_entry(to))
				rejoins[from->region] = to->region;
			else if (pass &&
				 (is_cold_part(to->function) ||
				  (node_is_entry(to) && rejoins[to->region] == from->region)))
				owners[to->region] = from->region;
		}
	}
	return owners;
}

/* Returns which nodes begin a function. */
static bool *add_edges(GArray *edges, const struct graph *graph)
{
	g_autoptr(GArray) jumps = find_jumps(graph);
	g_autofree uint32_t *owners = find_cold_parts(graph, jumps);
	const struct points *points = &graph->points;
	const struct node *nodes = graph->nodes;
	bool *is_root = g_new0(bool, graph->nr_nodes);

	for (uint32_t i = 0; i < graph->nr_nodes; i++) {
		struct edge onward = { i, i + 1 };

		is_root[i] = node_is_entry(&nodes[i]) && owners[nodes[i].region] == NO_INDEX;
		if (nodes[i].falls)
			g_array_append_val(edges, onward);
	}
	for (uint32_t i = 0; i < jumps->len; i++) {
		struct edge jump = g_array_index(jumps, struct edge, i);
		uint32_t from = nodes[jump.from].region, to = nodes[jump.to].region;

		if (from == to || owners[from] == to || owners[to] == from)
			g_array_append_val(edges, jump);
	}
	for (uint32_t i = 0; i < points->nr_links; i++) {
		const struct link *link = &points->links[i];

		if (link->end != NO_INDEX && nodes[points->at[link->end].node].flow == FLOW_CALL &&
		    !points->at[link->to].function)
			is_root[points->at[link->to].node] = true;
	}
	return is_root;
}

void graph_init(struct graph *graph, const struct evidence *evidence, GHashTable *cache)
{
	struct builder builder = {
		.points = &graph->points,
		.nodes = g_array_sized_new(false, false, sizeof(struct node), 1),
		.edges = g_array_sized_new(false, false, sizeof(struct edge), 1),
		.targets = g_array_new(false, false, sizeof(uint64_t)),
	};
	g_autofree bool *is_root = NULL;

	points_init(&graph->points, evidence);
	add_nodes(&builder, evidence->profile, cache);
	graph->nodes = (struct node *)builder.nodes->data;
	graph->nr_nodes = builder.nodes->len;
	for (uint32_t i = 0; i < graph->nr_nodes; i++) {
		uint64_t target = g_array_index(builder.targets, uint64_t, i);

		graph->nodes[i].target =
			target ? node_at(graph, graph->nodes[i].binary, target) : NO_INDEX;
	}
	is_root = add_edges(builder.edges, graph);
	graph->nr_edges = builder.edges->len;
	graph->edges = (struct edge *)g_array_free(builder.edges, false);
	graph->nodes = (struct node *)g_array_free(builder.nodes, false);
	g_array_unref(builder.targets);
	g_free(builder.guesses);
	nesting_init(&graph->nesting, graph->nr_nodes, is_root, graph->edges, graph->nr_edges);
}

void graph_deinit(struct graph *graph)
{
	points_deinit(&graph->points);
	nesting_deinit(&graph->nesting);
	g_free(graph->nodes);
	g_free(graph->edges);
}

uint32_t graph_node(const struct graph *graph, loc_t loc)
{
	uint32_t point = points_find(&graph->points, loc);

	return point == NO_INDEX ? NO_INDEX : graph->points.at[point].node;
}

uint32_t graph_node_at(const struct graph *graph, const struct profile *profile, loc_t loc)
{
	return node_at(graph, loc_binary(loc), profile_address(profile, loc));
}

bool graph_can_leave(const struct graph *graph, uint32_t loop, uint32_t at)
{
	const struct node *node = &graph->nodes[at];

	return node->flow == FLOW_CONDITIONAL &&
	       ((node->falls && !nesting_holds(&graph->nesting, loop, at + 1)) ||
		(node->target != NO_INDEX && !nesting_holds(&graph->nesting, loop, node->target)));
}
