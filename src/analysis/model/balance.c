/*
 * A hot loop passes nearly everything back to itself, so plain iteration would need thousands of
 * rounds to move anything between loops. Multilevel aggregation needs few: nodes that exchange much
 * are merged, again and again, and each coarser network corrects the levels of the finer one.
 */
#include "analysis/model/balance.h"

#include <math.h>

#include "analysis/graph/buckets.h"

#define SWEEPS 2
#define TOLERANCE 1e-4
#define FEWEST_CYCLES 6
#define MOST_CYCLES 300
#define WORK_LIMIT 8e6 /* cycles times transfers, at all scales */
#define MOST_SCALES 32

/* The network at one scale. Transfers are in order of their destination. */
struct scale {
	uint32_t nr_nodes, nr_transfers;
	uint32_t *starts, *froms;
	double *amounts, *leaks, *sources, *outflows, *levels;
	/* What each node and transfer is part of at the next scale. NO_INDEX if inside a node. */
	uint32_t *coarse_nodes, *coarse_transfers;
};

void network_init(struct network *network, uint32_t nr_nodes, uint32_t room)
{
	*network = (struct network){
		.nr_nodes = nr_nodes,
		.transfers = g_array_sized_new(false, false, sizeof(struct transfer), room),
		.leaks = g_new0(double, nr_nodes),
		.sources = g_new0(double, nr_nodes),
	};
}

void network_deinit(struct network *network)
{
	g_array_unref(network->transfers);
	g_free(network->leaks);
	g_free(network->sources);
}

static void scale_init(struct scale *scale, uint32_t nr_nodes, uint32_t most_transfers)
{
	*scale = (struct scale){
		.nr_nodes = nr_nodes,
		.starts = g_new0(uint32_t, nr_nodes + 1),
		.froms = g_new(uint32_t, most_transfers + 1),
		.amounts = g_new0(double, most_transfers + 1),
		.leaks = g_new(double, nr_nodes),
		.sources = g_new(double, nr_nodes),
		.outflows = g_new(double, nr_nodes),
		.levels = g_new(double, nr_nodes),
	};
}

static void scale_deinit(struct scale *scale)
{
	void *arrays[] = { scale->starts, scale->froms,	       scale->amounts,
			   scale->leaks,  scale->sources,      scale->outflows,
			   scale->levels, scale->coarse_nodes, scale->coarse_transfers };

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_free(arrays[i]);
}

static void restart(struct scale *scale)
{
	for (uint32_t node = 0; node < scale->nr_nodes; node++) {
		scale->levels[node] = 1;
		scale->outflows[node] = scale->leaks[node];
	}
	for (uint32_t i = 0; i < scale->nr_transfers; i++)
		scale->outflows[scale->froms[i]] += scale->amounts[i];
}

static void load(struct scale *scale, const struct network *network)
{
	const struct transfer *transfers = (const struct transfer *)network->transfers->data;
	AUTO_BUCKETS into = BUCKETS_BY(transfers, to, network->transfers->len, network->nr_nodes);

	scale_init(scale, network->nr_nodes, network->transfers->len);
	for (uint32_t node = 0; node < network->nr_nodes; node++) {
		buckets_for_each(i, &into, node) {
			scale->froms[scale->nr_transfers] = transfers[*i].from;
			scale->amounts[scale->nr_transfers++] = transfers[*i].amount;
		}
		scale->starts[node + 1] = scale->nr_transfers;
		scale->leaks[node] = network->leaks[node];
		scale->sources[node] = network->sources[node];
	}
	restart(scale);
}

/* Gauss-Seidel. */
static void smooth(struct scale *scale)
{
	for (int sweep = 0; sweep < SWEEPS; sweep++) {
		for (uint32_t node = 0; node < scale->nr_nodes; node++) {
			double inflow = scale->sources[node];

			for (uint32_t i = scale->starts[node]; i < scale->starts[node + 1]; i++)
				inflow += scale->amounts[i] * scale->levels[scale->froms[i]];
			if (scale->outflows[node] > 0)
				scale->levels[node] = inflow / scale->outflows[node];
		}
	}
}

/* Gives the coarse network the amounts that flow at the fine one's present levels. */
static void pass_up(const struct scale *fine, struct scale *coarse)
{
	for (uint32_t node = 0; node < coarse->nr_nodes; node++)
		coarse->leaks[node] = coarse->sources[node] = 0;
	for (uint32_t i = 0; i < coarse->nr_transfers; i++)
		coarse->amounts[i] = 0;
	for (uint32_t node = 0; node < fine->nr_nodes; node++) {
		coarse->leaks[fine->coarse_nodes[node]] += fine->leaks[node] * fine->levels[node];
		coarse->sources[fine->coarse_nodes[node]] += fine->sources[node];
	}
	for (uint32_t i = 0; i < fine->nr_transfers; i++)
		if (fine->coarse_transfers[i] != NO_INDEX)
			coarse->amounts[fine->coarse_transfers[i]] +=
				fine->amounts[i] * fine->levels[fine->froms[i]];
	restart(coarse);
}

static uint32_t main_supplier(const struct scale *scale, uint32_t node)
{
	uint32_t best = node;
	double most = 0;

	for (uint32_t i = scale->starts[node]; i < scale->starts[node + 1]; i++) {
		double amount = scale->amounts[i] * scale->levels[scale->froms[i]];

		if (amount > most) {
			most = amount;
			best = scale->froms[i];
		}
	}
	return best;
}

/* Each node joins its main supplier, unless that would make a chain. Returns how many remain. */
static uint32_t merge_nodes(struct scale *scale)
{
	g_autofree bool *joined_late = g_new0(bool, scale->nr_nodes);
	uint32_t *merged = g_new(uint32_t, scale->nr_nodes), nr = 0;

	for (uint32_t node = 0; node < scale->nr_nodes; node++)
		merged[node] = NO_INDEX;
	for (uint32_t node = 0; node < scale->nr_nodes; node++) {
		if (merged[node] != NO_INDEX)
			continue;

		uint32_t supplier = main_supplier(scale, node);

		if (merged[supplier] == NO_INDEX) {
			merged[node] = merged[supplier] = nr++;
		} else if (joined_late[supplier]) {
			merged[node] = nr++;
		} else {
			merged[node] = merged[supplier];
			joined_late[node] = true;
		}
	}
	scale->coarse_nodes = merged;
	return nr;
}

static void coarsen(struct scale *fine, struct scale *coarse)
{
	uint32_t nr = merge_nodes(fine);
	AUTO_BUCKETS members =
		buckets_new(fine->coarse_nodes, sizeof(uint32_t), 0, fine->nr_nodes, nr);
	g_autofree uint32_t *latest = g_new0(uint32_t, nr); /* transfer from each node, + 1 */

	scale_init(coarse, nr, fine->nr_transfers);
	fine->coarse_transfers = g_new0(uint32_t, fine->nr_transfers + 1);
	for (uint32_t to = 0; to < nr; to++) {
		buckets_for_each(node, &members, to) {
			for (uint32_t i = fine->starts[*node]; i < fine->starts[*node + 1]; i++) {
				uint32_t from = fine->coarse_nodes[fine->froms[i]];

				if (from != to && latest[from] <= coarse->starts[to]) {
					coarse->froms[coarse->nr_transfers++] = from;
					latest[from] = coarse->nr_transfers;
				}
				fine->coarse_transfers[i] =
					from == to ? NO_INDEX : latest[from] - 1;
			}
		}
		coarse->starts[to + 1] = coarse->nr_transfers;
	}
	pass_up(fine, coarse);
}

static void cycle(struct scale *scales, uint32_t nr_scales)
{
	for (uint32_t i = 0; i + 1 < nr_scales; i++)
		pass_up(&scales[i], &scales[i + 1]);
	smooth(&scales[nr_scales - 1]);
	for (uint32_t i = nr_scales - 1; i--;) {
		for (uint32_t node = 0; node < scales[i].nr_nodes; node++)
			scales[i].levels[node] *=
				scales[i + 1].levels[scales[i].coarse_nodes[node]];
		smooth(&scales[i]);
	}
}

/* Also brings `before` up to date. */
static bool has_settled(const struct scale *scale, double *before)
{
	bool settled = true;

	for (uint32_t node = 0; node < scale->nr_nodes; node++) {
		settled &= fabs(scale->levels[node] - before[node]) <= TOLERANCE * before[node];
		before[node] = scale->levels[node];
	}
	return settled;
}

double *network_balance(const struct network *network)
{
	struct scale scales[MOST_SCALES];
	double *levels = g_new0(double, network->nr_nodes), work = 1;
	uint32_t nr = 1;

	load(&scales[0], network);
	smooth(&scales[0]);
	for (; nr < MOST_SCALES && scales[nr - 1].nr_transfers; nr++) {
		work += scales[nr - 1].nr_transfers + scales[nr - 1].nr_nodes;
		coarsen(&scales[nr - 1], &scales[nr]);
	}
	for (int left = CLAMP(WORK_LIMIT / work, FEWEST_CYCLES, MOST_CYCLES);
	     !has_settled(&scales[0], levels) && left; left--)
		cycle(scales, nr);
	while (nr--)
		scale_deinit(&scales[nr]);
	return levels;
}
