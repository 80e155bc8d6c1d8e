#include "profile/paths.h"

const struct column step_columns[] = {
	COLUMN_REFERRING(nearer, COLUMN_ROW_OR_NONE, TABLE_STEPS),
	COLUMN_REFERRING(run, COLUMN_ROW, TABLE_RUNS),
	{ 0 },
};

const struct column path_columns[] = {
	COLUMN_REFERRING(step, COLUMN_ROW, TABLE_STEPS),
	COLUMN_REFERRING(frame, COLUMN_ROW_OR_NONE, TABLE_FRAMES),
	COLUMN(path_row, count, COLUMN_SUM),
	COLUMN(path_row, weight, COLUMN_SUM),
	{ 0 },
};

void paths_add(struct profile *profile, const uint32_t *runs, uint32_t nr, uint64_t frame,
	       uint64_t weight)
{
	struct table *steps = &profile->tables[TABLE_STEPS];
	struct path_row *path = NULL;
	uint64_t step = 0;

	for (uint32_t i = 0; i < nr && (step || !i); i++) {
		struct step_row *row = TABLE_GET(steps, step, runs[i]);

		step = row ? table_index(steps, row) + 1 : 0;
	}
	if (step)
		path = TABLE_GET(&profile->tables[TABLE_PATHS], step, frame);
	if (!path) {
		profile_tally(profile, TALLY_DROPPED, schema_of(TABLE_PATHS)->name, 1);
		return;
	}
	path->count++;
	path->weight += weight;
}
