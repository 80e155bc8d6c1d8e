#include "profile/paths.h"

const struct column step_columns[] = {
	COLUMN_REFERRING(nearer, COLUMN_ROW_OR_NONE, TABLE_STEPS),
	COLUMN_REFERRING(run, COLUMN_ROW, TABLE_RUNS),
	{ 0 },
};

const struct column path_columns[] = {
	COLUMN_REFERRING(step, COLUMN_ROW, TABLE_STEPS),
	COLUMN_REFERRING(frame, COLUMN_ROW_OR_NONE, TABLE_FRAMES),
	COLUMN(path_row, links, COLUMN_NUMBER),
	COLUMN(path_row, count, COLUMN_SUM),
	COLUMN(path_row, weight, COLUMN_SUM),
	COLUMN(path_row, passes, COLUMN_SUM),
	{ 0 },
};

struct path {
	uint32_t runs[PATH_DEPTH], passes[PATH_DEPTH];
	uint32_t depth, links;
};

/* Stops at a gap in the record, and at the first run for which there is no room. */
static void fold(const struct table *table, const uint32_t *runs, uint32_t nr, struct path *path)
{
	uint64_t seen =
		0; /* a bit for each run, by its low bits, to spare most new ones a search */

	for (uint32_t i = 0; i < nr; i++) {
		uint64_t bit = 1ULL << runs[i] % 64;
		uint32_t at = seen & bit ? 0 : path->depth;

		seen |= bit;
		while (at < path->depth && path->runs[at] != runs[i])
			at++;
		if (at < path->depth) {
			path->passes[at]++;
			path->links |= (1U << path->depth) - (2U << at);
			continue;
		}

		uint64_t flags = ((const struct run_row *)table_row(table, runs[i] - 1))->flags;

		if (flags & RUN_DOUBLED)
			continue;
		/* The far end's entry has no start, and would only set like paths apart. */
		if (at == PATH_DEPTH || flags & RUN_INTERRUPTED || (at && flags & RUN_OLDEST))
			return;
		path->runs[at] = runs[i];
		path->passes[path->depth++] = 1;
		if (flags & RUN_IMPOSSIBLE && !(flags & RUN_FILTERED))
			return;
	}
}

/* Index + 1, or 0 if there is no room. A step's first successor is mostly the very next row. */
static uint64_t step_after(struct table *steps, uint64_t nearer, uint64_t run)
{
	const struct step_row *rows = (struct step_row *)steps->rows;

	if (nearer < steps->nr && rows[nearer].nearer == nearer && rows[nearer].run == run)
		return nearer + 1;

	const struct step_row *step = TABLE_GET(steps, nearer, run);

	return step ? step - (struct step_row *)steps->rows + 1 : 0;
}

void paths_add(struct profile *profile, const struct course *course)
{
	struct table *steps = &profile->tables[TABLE_STEPS];
	struct path_row *row = NULL;
	struct path path = { 0 };
	uint64_t step = 0;

	fold(&profile->tables[TABLE_RUNS], course->runs, course->nr_runs, &path);
	if (!path.depth)
		return;
	for (uint32_t i = 0; i < path.depth && (step || !i); i++)
		step = step_after(steps, step, path.runs[i]);
	if (step)
		row = TABLE_GET(&profile->tables[TABLE_PATHS], step, course->frame, path.links);
	if (!row) {
		profile_tally(profile, TALLY_DROPPED, schema_of(TABLE_PATHS)->name, course->count);
		return;
	}
	row->count += course->count;
	row->weight += course->weight;
	for (uint32_t i = 0; i < path.depth; i++)
		row->passes[i] += path.passes[i] * course->count;
}
