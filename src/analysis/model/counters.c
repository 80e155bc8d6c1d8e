/* Finds the loops that look-ahead's counter rows speak of, and gives them their trips. */
#include <math.h>

#include "analysis/model/counter_scales.h"
#include "analysis/model/counter_trips.h"

static int compare_branches(const void *left, const void *right)
{
	loc_t a = (*(const struct trips_row *const *)left)->branch;
	loc_t b = (*(const struct trips_row *const *)right)->branch;

	return (a > b) - (a < b);
}

/* Of a loop's counted exits, the one that gives the surest figure counts. */
static void count_trips(struct model *model, const struct trips_row *const *rows, size_t nr)
{
	uint32_t node = counter_exit_node(model, rows[0]->branch);

	if (node == NO_INDEX)
		return;

	struct loop *loop = &model->loops[model_group(model, node)];
	struct figure passes = counter_trips(rows, nr, loop->nr_exits == 1);

	if (!passes.kind || !(passes.low > 0) || passes.value <= loop->tests_first)
		return;

	double doubt = figure_doubt((struct figure){
		.value = 1, .high = MAX(passes.high / passes.value, passes.value / passes.low) });

	if (!loop->counted_trips.value || doubt < amount_doubt(loop->counted_trips))
		loop->counted_trips = amount_in_doubt(passes.value - loop->tests_first, doubt);
}

void model_read_counters(struct model *model)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_copy(model->evidence->trips, NULL, NULL);

	g_ptr_array_sort(sorted, compare_branches);

	const struct trips_row *const *rows = (const struct trips_row *const *)sorted->pdata;

	for (guint first = 0, end = 0; first < sorted->len; first = end) {
		while (end < sorted->len && rows[end]->branch == rows[first]->branch)
			end++;
		count_trips(model, rows + first, end - first);
	}
	if (!model->is_absolute && model->cost_kind == COST_SAMPLED_NS && model->knows_ns)
		counter_scales(model);
}
