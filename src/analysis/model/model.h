/*
 * How often each piece of code ran in one context, and what it cost. docs/estimates.md has the
 * method. A "flow" is a number of executions up to a factor that is common to the model.
 */
#pragma once

#include "analysis/filter.h"
#include "analysis/graph/graph.h"
#include "analysis/model/amount.h"

/* Stands in where the clock rate is unknown, only to keep every context's sums of like size. */
#define NOMINAL_GHZ 3.0
/* How far off the weights of some code may be where the trigger's events in it are counted. */
#define COUNTED_WEIGHT_DOUBT 0.0005

/* A row of the evidence, or a run that windows would have seen had they not ended early. */
struct run {
	const struct run_row *row; /* NULL if inferred */
	/* Nodes. A run that is no block has no first, and one that is no branch has none at all. */
	uint32_t first, last, target;
	struct amount flow;
	double inferred;    /* the part of the flow that was not seen */
	double burst;	    /* how often a window that sees it at all does so */
	bool lacks_entries; /* it passes over a jump, so the recorder lost some: it shows no path */
};

/* What passed through one node. */
struct traffic {
	struct amount flow;
	struct amount taken, onward; /* by how its last instruction went */
	double unnoticed; /* the share that could go either way unseen, as windows end here */
	struct amount cost;
	double samples;
	/* Measured, times the flow. The variance is from sharing out blocks. */
	struct amount cycles;
	bool is_selected; /* by the filter */
};

enum cost_kind {
	COST_EXECUTIONS, /* of blocks */
	COST_SAMPLED_NS,
	COST_MEASURED_NS, /* from the recorder's cycles */
};

static inline struct amount traffic_passes(const struct traffic *traffic)
{
	return (struct amount){ traffic->taken.value + traffic->onward.value,
				traffic->taken.variance + traffic->onward.variance };
}

struct cost {
	struct amount amount;
	double least, most; /* what it is if callees that others share are cheap here, or dear */
	double selected;    /* the part in code that the filter selects */
	struct amount cycles;
};

void cost_add(struct cost *sum, const struct cost *more);

struct loop {
	uint64_t first, last; /* addresses */
	struct amount iterations, visits;
	double sighting;  /* the most flow that one sighting of an exit would stand for */
	struct cost own;  /* with inner loops */
	struct cost cost; /* with callees too */
	struct amount counted_trips;	  /* from the loop's counter; else 0 */
	struct amount counted_iterations; /* in all, from a timed counter; else 0 */
	struct lengths *lengths;	  /* or NULL */
	uint32_t nr_exits; /* edges that leave it, from code that was seen if any was */
	bool tests_first;  /* its header only tests, so that is passed once more than the trips */
};

struct model {
	const struct evidence *evidence;
	struct graph graph;
	GArray *runs;		 /* the evidence's in order, then those inferred */
	struct traffic *traffic; /* for each node */
	struct loop *loops;	 /* for each of the graph's */
	struct amount *scales; /* for each group, the executions in a unit of flow; 0 if unknown */
	double usual_scale;    /* for the groups without one */
	GArray *ties;	       /* struct tie */

	double window_length; /* in entries */
	double block_share; /* of all entries: a block's flow times this is its flow as a branch */
	enum cost_kind cost_kind;
	double ghz;		     /* the clock rate, or else NOMINAL_GHZ */
	bool knows_ns, knows_cycles; /* whether a cost is true in that unit, whatever ghz is */
	bool is_absolute;	     /* flows are executions */
	bool is_balanced;	     /* the weights come from the windows alone */
};

/* How many windows began in one group and saw another. */
struct tie {
	uint32_t from, to;
	double windows;
};

/* clock_ghz is 0 if unknown. cache is from graph_cache_new(), or NULL. */
void model_init(struct model *model, const struct evidence *evidence, const struct filter *filter,
		double clock_ghz, GHashTable *cache);
void model_deinit(struct model *model);

struct place model_place(const struct model *model, uint32_t node);

/* A block's part of the cost of the nodes that it passes. */
struct amount model_block_cost(const struct model *model, const struct run *run);

/* The steps of model_init(), in order. */
void model_weigh(struct model *model);
void model_find_costs(struct model *model);
void model_add_callees(struct model *model);
void model_count_trips(struct model *model);
/* Sets what the loops' counters tell: their counted figures, and some of the scales. */
void model_read_counters(struct model *model);
void model_find_scales(struct model *model);
void model_find_trip_shares(struct model *model);

#define model_for_each_run(run, model)                                                             \
	for (struct run *run = (struct run *)(model)->runs->data;                                  \
	     run && run < (struct run *)(model)->runs->data + (model)->runs->len; run++)

/* A group is the code directly in one loop, or in one function outside its loops. */
static inline uint32_t model_nr_groups(const struct model *model)
{
	return model->graph.nesting.nr_loops + model->graph.nesting.nr_trees;
}

static inline uint32_t model_group(const struct model *model, uint32_t node)
{
	const struct nesting *nesting = &model->graph.nesting;

	return nesting->loop_of[node] ? nesting->loop_of[node]
				      : nesting->nr_loops + nesting->tree_of[node];
}

/* What turns a flow through this node into the best guess at its executions, however unsure. */
static inline double model_scale(const struct model *model, uint32_t node)
{
	double scale = model->scales[model_group(model, node)].value;

	return scale ? scale : model->usual_scale;
}

/* The mean of a run's measured cycles, or 0. */
static inline double run_cycles(const struct run *run)
{
	return run->row && run->row->count ? (double)run->row->cycles / (double)run->row->count : 0;
}

double model_block_size(const struct model *model, const struct run *run);
