/*
 * The returns that windows saw are no guide, as they are of just those calls that ran into no stop.
 * The calls are: those of the window's own origin if it saw any, or else everyone's.
 */
#include "analysis/model/returns.h"

#define MOST_TAIL_CALLS 4
/* A return may be from a call before the window, so it does not quite cancel one within it. */
#define MATCHED_CALL 0.05

struct site {
	uint32_t key;	 /* an origin, or for everyone's calls, the callee after all origins */
	uint32_t callee; /* a tree */
	uint32_t next;	 /* the node that it returns to */
	double weight;
};

struct balance {
	uint64_t origin, next;
	uint64_t callee;
	double calls, returns;
};

static bool is_returning_call(const struct model *model, const struct run *run)
{
	return run->row && run->last != NO_INDEX &&
	       model->graph.nodes[run->last].flow == FLOW_CALL &&
	       model->graph.nodes[run->last].falls;
}

/* A stub or a wrapper mostly leaves by a jump. */
static uint32_t *find_final_trees(const struct model *model)
{
	const struct nesting *nesting = &model->graph.nesting;
	g_autofree double *most = g_new0(double, nesting->nr_trees);
	g_autofree uint32_t *next = g_new(uint32_t, nesting->nr_trees);
	uint32_t *finals = g_new(uint32_t, nesting->nr_trees);

	for (uint32_t tree = 0; tree < nesting->nr_trees; tree++)
		finals[tree] = next[tree] = tree;
	model_for_each_run(run, model) {
		if (!run->row || run->last == NO_INDEX)
			continue;

		enum insn_flow flow = model->graph.nodes[run->last].flow;
		uint32_t from = nesting->tree_of[run->last], to = nesting->tree_of[run->target];

		if (flow == FLOW_CALL || from == to || (double)run->row->count <= most[from])
			continue;
		most[from] = (double)run->row->count;
		next[from] = flow == FLOW_RETURN ? from : to;
	}
	for (int hop = 0; hop < MOST_TAIL_CALLS; hop++)
		for (uint32_t tree = 0; tree < nesting->nr_trees; tree++)
			finals[tree] = next[finals[tree]];
	return finals;
}

static uint32_t callee_of(const struct returns *returns, uint32_t node)
{
	return returns->final_trees[returns->model->graph.nesting.tree_of[node]];
}

static void add_pending(struct returns *returns, const struct windows *windows)
{
	const struct model *model = windows->model;
	g_autofree bool *has_stopped = g_new0(bool, windows->nr_origins);
	struct table balances;

	for (uint32_t i = 0; i < model->evidence->stops->len; i++)
		has_stopped[windows_origin_of(windows, model->evidence->stops->pdata[i])] = true;
	table_init(&balances, 2, TABLE_WORDS(struct balance), TABLE_NO_CAP);
	windows_for_each_sighting(sighting, windows) {
		if (!has_stopped[sighting->origin])
			continue;

		const struct run *run = windows_run(windows, sighting->run);
		struct balance *balance;

		if (is_returning_call(model, run)) {
			balance = TABLE_GET(&balances, sighting->origin, run->last + 1);
			balance->callee = callee_of(returns, run->target);
			balance->calls += sighting->count;
		} else if (model->graph.nodes[run->last].flow == FLOW_RETURN) {
			balance = TABLE_GET(&balances, sighting->origin, run->target);
			balance->returns += sighting->count;
		}
	}
	table_for_each(struct balance, balance, &balances) {
		struct site site = { balance->origin, balance->callee, balance->next,
				     MAX(balance->calls - balance->returns,
					 MATCHED_CALL * balance->calls) };

		if (site.weight > 0)
			g_array_append_val(returns->sites, site);
	}
	table_deinit(&balances);
}

void returns_init(struct returns *returns, const struct windows *windows)
{
	const struct model *model = windows->model;
	const struct site *sites;

	*returns = (struct returns){ .model = model,
				     .nr_origins = windows->nr_origins,
				     .final_trees = find_final_trees(model),
				     .sites = g_array_new(false, false, sizeof(struct site)) };
	add_pending(returns, windows);
	model_for_each_run(run, model) {
		if (!is_returning_call(model, run))
			continue;

		uint32_t callee = callee_of(returns, run->target);
		struct site site = { windows->nr_origins + callee, callee, run->last + 1,
				     run->flow.value };

		g_array_append_val(returns->sites, site);
	}
	sites = (const struct site *)returns->sites->data;
	returns->by_key = BUCKETS_BY(sites, key, returns->sites->len,
				     windows->nr_origins + model->graph.nesting.nr_trees);
}

void returns_deinit(struct returns *returns)
{
	g_free(returns->final_trees);
	g_array_unref(returns->sites);
	buckets_free(&returns->by_key);
}

static uint32_t choose_among(const struct returns *returns, uint32_t key, uint32_t callee,
			     double dice)
{
	const struct site *sites = (const struct site *)returns->sites->data;
	double left = 0;

	buckets_for_each(i, &returns->by_key, key)
		left += sites[*i].callee == callee ? dice * sites[*i].weight : 0;
	buckets_for_each(i, &returns->by_key, key) {
		left -= sites[*i].callee == callee ? sites[*i].weight : 0;
		if (left < 0)
			return sites[*i].next;
	}
	return NO_INDEX;
}

uint32_t returns_choose(const struct returns *returns, uint32_t origin, uint32_t at, double dice)
{
	uint32_t callee = callee_of(returns, at);
	uint32_t next = choose_among(returns, origin, callee, dice);

	return next != NO_INDEX ? next
				: choose_among(returns, returns->nr_origins + callee, callee, dice);
}
