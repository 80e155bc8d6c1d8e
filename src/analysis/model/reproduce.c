/*
 * Rightly weighed, windows see each anchor as often as they begin there. That is a network: an
 * anchor passes its flow on to the anchors that its windows see. Its levels are the corrections to
 * the priors.
 *
 * A few windows say little, so each anchor also trades with a pool for its group, and each pool
 * with the priors. The trade is worth a fixed number of windows, and many windows outweigh it.
 */
#include <math.h>

#include "analysis/model/balance.h"
#include "analysis/model/windows.h"

/* The windows that a prior is worth within its group, and the fewest for the group as a whole. */
#define ANCHOR_STRENGTH 6
#define GROUP_STRENGTH 2
#define ISOLATED_STRENGTH 0.3 /* of its own windows, for a group that none of them leaves */

struct group {
	double flow, windows, strength; /* the last is a sum over windows */
	double claims;			/* of its anchors on its spill */
	double seen;			/* in windows' worth */
	double leaving;			/* the same, of what its own windows saw elsewhere */
	uint32_t pool;			/* its spill is the next of the network's nodes */
};

struct market {
	const struct windows *windows;
	const struct prior *priors;
	struct network network;
	struct group *groups;
	uint32_t *numbers; /* each anchor's in the network */
	uint32_t spill;	   /* for groups without anchors */
	double claims;	   /* on that */
};

static struct group *group_of(const struct market *market, uint32_t node)
{
	return &market->groups[model_group(market->windows->model, node)];
}

/* The anchor of a window that is one entry further on. */
static uint32_t anchor_seen(const struct windows *windows, const struct sighting *sighting)
{
	if (sighting->run == NO_INDEX)
		return NO_INDEX;

	const struct run *run = windows_run(windows, sighting->run);

	return windows->model->evidence->stream->ahead ? run->last : run->target;
}

/* Code that no sample hit is most like code that few did, so that is where its flow spills. */
static double claim(const struct prior *prior, double windows)
{
	return prior->flow / prior->windows / (windows * windows);
}

static uint32_t number_nodes(struct market *market)
{
	uint32_t nr_nodes = market->windows->model->graph.nr_nodes, nr = 0;

	for (uint32_t node = 0; node < nr_nodes; node++) {
		const struct prior *prior = &market->priors[node];
		struct group *group = group_of(market, node);

		if (!prior->windows)
			continue;
		if (!group->windows) {
			group->pool = nr;
			nr += 2;
		}
		market->numbers[node] = nr++;
		group->flow += prior->flow;
		group->windows += prior->windows;
		group->strength += prior->windows * prior->strength;
		group->claims += claim(prior, prior->windows);
	}
	for (uint32_t node = 0; node < nr_nodes; node++)
		if (market->priors[node].windows)
			market->claims +=
				claim(&market->priors[node], group_of(market, node)->windows);
	market->spill = nr++;
	return nr;
}

/* A trickle from cold code, whose weights are guesses, must not set the level of a long loop. */
static double group_strength(const struct group *group)
{
	return MAX(group->strength / group->windows, GROUP_STRENGTH) +
	       ISOLATED_STRENGTH * group->windows / pow(1 + 2 * group->leaving, 2);
}

static void add_pools(struct market *market)
{
	struct network *network = &market->network;

	for (uint32_t node = 0; node < market->windows->model->graph.nr_nodes; node++) {
		const struct prior *prior = &market->priors[node];
		const struct group *group = group_of(market, node);
		uint32_t number = market->numbers[node];

		if (!prior->windows)
			continue;

		/* Together, a group's anchors must be able to pass on all of its strength. */
		double strength = MAX(group_strength(group) * prior->windows / group->windows,
				      ANCHOR_STRENGTH);
		double trade = strength * prior->flow / prior->windows;

		network_add(network, number, group->pool, trade);
		network_add(network, group->pool, number, trade);
		network_add(network, group->pool + 1, number,
			    claim(prior, prior->windows) / group->claims);
		network_add(network, market->spill, number,
			    claim(prior, group->windows) / market->claims);
		network->leaks[group->pool] = network->sources[group->pool] =
			group_strength(group) * group->flow / group->windows;
	}
}

/* How often each node and each group was seen, in windows' worth: the samples to expect there. */
static double *count_sightings(struct market *market)
{
	const struct windows *windows = market->windows;
	double *counts = g_new0(double, windows->model->graph.nr_nodes + 1);

	windows_for_each_sighting(sighting, windows) {
		const struct origin *origin = &windows->origins[sighting->origin];
		uint32_t seen = anchor_seen(windows, sighting);
		double worth = sighting->weight / origin->weight * origin->count / windows->length;

		if (seen == NO_INDEX)
			continue;
		counts[seen] += worth;
		if (group_of(market, seen) != group_of(market, origin->anchor))
			group_of(market, origin->anchor)->leaving += worth;
		group_of(market, seen)->seen += worth;
	}
	return counts;
}

/*
 * The more often code is seen, the less chance explains why it has no sample: interrupts just do
 * not land there. Its flow then stays with the windows that saw it, and does not swamp thin code.
 */
static void add_sightings(struct market *market, const double *counts)
{
	const struct windows *windows = market->windows;

	windows_for_each_sighting(sighting, windows) {
		const struct origin *origin = &windows->origins[sighting->origin];
		uint32_t from = market->numbers[origin->anchor];
		uint32_t seen = anchor_seen(windows, sighting);
		double flow = sighting->weight * origin->unit;

		if (seen == NO_INDEX)
			continue;

		const struct group *group = group_of(market, seen);

		if (market->priors[seen].windows)
			network_add(&market->network, from, market->numbers[seen], flow);
		else if (group->windows)
			network_add(&market->network, from, group->pool + 1,
				    flow / (1 + counts[seen]));
		else
			network_add(&market->network, from, market->spill,
				    flow / (1 + group->seen));
	}
}

void windows_balance(const struct windows *windows, struct prior *priors)
{
	uint32_t nr_nodes = windows->model->graph.nr_nodes;
	g_autofree struct group *groups = g_new0(struct group, model_nr_groups(windows->model));
	g_autofree uint32_t *numbers = g_new0(uint32_t, nr_nodes);
	struct market market = { windows, priors, .groups = groups, .numbers = numbers };
	uint32_t nr_numbers = number_nodes(&market);
	g_autofree double *counts = count_sightings(&market);
	g_autofree double *levels = NULL;

	network_init(&market.network, nr_numbers, windows->sightings->len + 4 * nr_numbers);
	add_pools(&market);
	add_sightings(&market, counts);
	levels = network_balance(&market.network);
	for (uint32_t node = 0; node < nr_nodes; node++)
		if (priors[node].windows)
			priors[node].flow *= levels[numbers[node]];
	network_deinit(&market.network);
}
