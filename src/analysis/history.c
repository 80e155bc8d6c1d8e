#include "analysis/history.h"

GArray *history_rows(const struct analysis *analysis G_GNUC_UNUSED)
{
	return g_array_new(false, false, sizeof(struct history_row));
}
