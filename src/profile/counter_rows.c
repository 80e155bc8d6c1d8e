#include "profile/counter_rows.h"

const struct column trips_columns[] = {
	COLUMN(trips_row, context, COLUMN_CONTEXT),
	COLUMN(trips_row, branch, COLUMN_LOC),
	COLUMN(trips_row, kind, COLUMN_NUMBER),
	COLUMN(trips_row, trips, COLUMN_NUMBER),
	COLUMN(trips_row, lap, COLUMN_NUMBER),
	COLUMN(trips_row, count, COLUMN_SUM),
	{ 0 },
};

const struct column probe_columns[] = {
	COLUMN(probe_row, context, COLUMN_CONTEXT),
	COLUMN(probe_row, ip, COLUMN_LOC),
	COLUMN(probe_row, counter, COLUMN_LOC),
	COLUMN(probe_row, count, COLUMN_SUM),
	{ 0 },
};

const struct column lap_columns[] = {
	COLUMN(lap_row, context, COLUMN_CONTEXT),
	COLUMN(lap_row, counter, COLUMN_LOC),
	COLUMN(lap_row, gap_us, COLUMN_NUMBER),
	COLUMN(lap_row, outcome, COLUMN_NUMBER),
	COLUMN(lap_row, per_ms, COLUMN_NUMBER),
	COLUMN(lap_row, count, COLUMN_SUM),
	{ 0 },
};

const struct column inner_columns[] = {
	COLUMN(inner_row, context, COLUMN_CONTEXT), COLUMN(inner_row, counter, COLUMN_LOC),
	COLUMN(inner_row, branch, COLUMN_LOC),	    COLUMN(inner_row, gap_us, COLUMN_NUMBER),
	COLUMN(inner_row, kind, COLUMN_NUMBER),	    COLUMN(inner_row, per_ms, COLUMN_NUMBER),
	COLUMN(inner_row, count, COLUMN_SUM),	    { 0 },
};
