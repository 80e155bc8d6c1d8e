#include "profile/schema.h"

#include <string.h>

#include "profile/counter_rows.h"
#include "profile/paths.h"
#include "profile/rows.h"

static const struct column run_columns[] = {
	COLUMN(run_row, context, COLUMN_CONTEXT),
	COLUMN(run_row, start, COLUMN_LOC),
	COLUMN(run_row, end, COLUMN_LOC),
	COLUMN(run_row, to, COLUMN_LOC),
	COLUMN(run_row, flags, COLUMN_NUMBER),
	COLUMN(run_row, count, COLUMN_SUM),
	COLUMN(run_row, weight, COLUMN_SUM),
	COLUMN(run_row, mispredicted, COLUMN_SUM),
	COLUMN(run_row, predicted, COLUMN_SUM),
	COLUMN(run_row, cycles, COLUMN_SUM),
	COLUMN(run_row, min_cycles, COLUMN_MIN),
	COLUMN(run_row, max_cycles, COLUMN_MAX),
	COLUMN(run_row, histogram, COLUMN_SUM),
	COLUMN(run_row, firsts, COLUMN_FIRSTS),
	{ 0 },
};

static const struct column sample_columns[] = {
	COLUMN(sample_row, context, COLUMN_CONTEXT), COLUMN(sample_row, ip, COLUMN_LOC),
	COLUMN(sample_row, anchor, COLUMN_LOC),	     COLUMN(sample_row, count, COLUMN_SUM),
	COLUMN(sample_row, weight, COLUMN_SUM),	     { 0 },
};

static const struct column pair_columns[] = {
	COLUMN_REFERRING(run, COLUMN_ROW, TABLE_RUNS),
	COLUMN_REFERRING(sample, COLUMN_ROW, TABLE_SAMPLES),
	COLUMN(pair_row, count, COLUMN_SUM),
	COLUMN(pair_row, weight, COLUMN_SUM),
	{ 0 },
};

static const struct column stop_columns[] = {
	COLUMN_REFERRING(sample, COLUMN_ROW, TABLE_SAMPLES),
	COLUMN(stop_row, start, COLUMN_LOC),
	COLUMN(stop_row, stop, COLUMN_LOC),
	COLUMN(stop_row, count, COLUMN_SUM),
	COLUMN(stop_row, weight, COLUMN_SUM),
	COLUMN(stop_row, lag, COLUMN_SUM),
	{ 0 },
};

static const struct column frame_columns[] = {
	COLUMN_REFERRING(caller, COLUMN_ROW_OR_NONE, TABLE_FRAMES),
	COLUMN(frame_row, address, COLUMN_LOC),
	{ 0 },
};

static const struct column stack_columns[] = {
	COLUMN(stack_row, context, COLUMN_CONTEXT),
	COLUMN(stack_row, ip, COLUMN_LOC),
	COLUMN_REFERRING(frame, COLUMN_ROW, TABLE_FRAMES),
	COLUMN(stack_row, count, COLUMN_SUM),
	COLUMN(stack_row, weight, COLUMN_SUM),
	{ 0 },
};

const struct schema *schema_of(enum table_id id)
{
	static const struct schema schemas[NR_TABLES] = {
		[TABLE_RUNS] = { "runs", run_columns, 1 << 23 },
		[TABLE_SAMPLES] = { "samples", sample_columns, 1 << 24 },
		[TABLE_PAIRS] = { "pairs", pair_columns, 1 << 20 },
		[TABLE_STOPS] = { "stops", stop_columns, 1 << 18 },
		[TABLE_FRAMES] = { "frames", frame_columns, 1 << 18 },
		[TABLE_STACKS] = { "stacks", stack_columns, 1 << 18 },
		[TABLE_STEPS] = { "steps", step_columns, MAX_STEPS },
		[TABLE_PATHS] = { "paths", path_columns, MAX_PATHS },
		[TABLE_TRIPS] = { "trips", trips_columns, MAX_COUNTER_ROWS },
		[TABLE_PROBES] = { "probes", probe_columns, MAX_COUNTER_ROWS },
		[TABLE_LAPS] = { "laps", lap_columns, MAX_COUNTER_ROWS },
		[TABLE_INNER_LOOPS] = { "inner_loops", inner_columns, MAX_COUNTER_ROWS },
	};

	return &schemas[id];
}

int schema_word(const struct schema *schema, const char *name)
{
	int word = 0;

	for (const struct column *column = schema->columns; column->name; column++) {
		if (!strcmp(column->name, name))
			return word;
		word += (int)column->words;
	}
	return -1;
}
