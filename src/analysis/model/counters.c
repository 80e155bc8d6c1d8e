/* Gives the model what look-ahead read from the loops' counters. */
#include "analysis/model/model.h"

void model_read_counters(struct model *model G_GNUC_UNUSED)
{
}
