/* Absolute numbers of executions, from the counters that pairs of probes timed. */
#pragma once

#include "analysis/model/model.h"

/* Sets the scales and counted iterations of code that holds a timed counter, or is within its laps.
 */
void counter_scales(struct model *model);

/* The node that ends in this branch, if the branch can leave its innermost loop; else NO_INDEX. */
uint32_t counter_exit_node(const struct model *model, loc_t branch);
