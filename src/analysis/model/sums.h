/* The models of all contexts, added up into the rows of the views. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/model/model.h"

/* How often some code ran and what it cost, in all contexts and in those where a rate is known. */
struct timing {
	double flow, cost;
	bool has_cost; /* in the unit of the shares */

	double rated_flow;
	struct amount executions, rated_cost;
	double rate_error; /* in executions; it does not average out */
	bool lacks_ns, lacks_cycles;
};

/* All that shares are of, and the part that the filter selects. */
struct total {
	struct amount all, selected;
};

struct sums {
	const struct analysis *analysis;
	struct table rows[NR_VIEWS];
	struct table passes; /* over each branch instruction */
	struct total cost, block_cost, branch_flow;
	double ghz;

	/* Of the model being added. */
	uint32_t slice; /* the first context whose rows are not split from this one's */
	double weight;	/* 1, or 0 if it gives raw sums alone */
	double cost_weight;
};

void sums_add_blocks(struct sums *sums, const struct model *model);
void sums_add_branches(struct sums *sums, const struct model *model);
void sums_add_functions(struct sums *sums, const struct model *model);
void sums_add_loops(struct sums *sums, const struct model *model);

/* Unsorted. */
GArray *sums_block_rows(const struct sums *sums);
GArray *sums_branch_rows(const struct sums *sums);
GArray *sums_function_rows(const struct sums *sums);
GArray *sums_loop_rows(const struct sums *sums);

/* The row with this key. The first use sets the table up. */
#define SUMS_GET(table, type, ...)                                                                 \
	((type *)sums_get(table, TABLE_KEY(__VA_ARGS__), TABLE_WORDS(type)))

static inline void *sums_get(struct table *table, const uint64_t *key, uint32_t key_words,
			     uint32_t words)
{
	if (!table->words)
		table_init(table, key_words, words, TABLE_NO_CAP);
	return table_get(table, key, key_words);
}

void total_add(struct total *total, struct amount amount, bool is_selected);
struct figure sums_share(const struct sums *sums, const struct total *total, struct amount part);
struct row sums_row(const struct sums *sums, uint64_t slice, struct place place);

/* `scale` is the executions in a unit of flow, or 0. */
void timing_add(struct timing *timing, const struct sums *sums, const struct model *model,
		struct amount flow, struct amount cost, struct amount scale);
struct figure timing_executions(const struct timing *timing);
/* For one execution. doubt is added to their own. */
void timing_times(const struct timing *timing, const struct sums *sums, double doubt,
		  struct figure *ns, struct figure *cycles);
