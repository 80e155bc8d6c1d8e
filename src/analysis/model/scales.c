#include "analysis/model/model.h"

void model_find_scales(struct model *model)
{
	for (uint32_t group = 0; model->is_absolute && group < model_nr_groups(model); group++)
		model->scales[group].value = 1;
}
