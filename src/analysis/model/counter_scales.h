/* Absolute numbers of executions, from the counters that pairs of probes timed. */
#pragma once

#include "analysis/model/model.h"

/* Sets model->scales for the groups that hold a timed counter, or lie within a lap of one. */
void counter_scales(struct model *model);

/* The node that ends in this branch, if the branch can leave its innermost loop; else NO_INDEX. */
uint32_t counter_exit_node(const struct model *model, loc_t branch);
