/* Describes the profile's tables, so that merging, saving and loading are written once for all. */
#pragma once

#include <stdint.h>

/* A table may refer to itself and to those before it. */
enum table_id {
	TABLE_RUNS,
	TABLE_SAMPLES,
	TABLE_PAIRS,
	TABLE_STOPS,
	TABLE_FRAMES,
	TABLE_STACKS,
	TABLE_STEPS,
	TABLE_PATHS,
	TABLE_TRIPS,
	TABLE_PROBES,
	TABLE_LAPS,
	TABLE_INNER_LOOPS,
	NR_TABLES,
};

enum column_type {
	/* In the key. */
	COLUMN_NUMBER,
	COLUMN_CONTEXT,
	COLUMN_LOC,
	COLUMN_ROW,	    /* the index + 1 of a row in table `refers_to` */
	COLUMN_ROW_OR_NONE, /* the same, or 0; in its own table, always an earlier row */
	/* After the key. */
	COLUMN_SUM,
	COLUMN_MIN, /* 0 is "none yet" */
	COLUMN_MAX,
	COLUMN_FIRSTS, /* see struct run_row */
};

struct column {
	const char *name; /* saved in .cyc files */
	enum column_type type;
	uint32_t words;
	enum table_id refers_to;
};

struct schema {
	const char *name;	      /* saved in .cyc files */
	const struct column *columns; /* in the row's order, ending with one that has no name */
	uint32_t cap;
};

const struct schema *schema_of(enum table_id id);
/* The position in a row of the named column, or -1. */
int schema_word(const struct schema *schema, const char *name);

/* For writing a table's columns. */
#define COLUMN(row, field, kind)                                                                   \
	{                                                                                          \
#field, kind, sizeof(((struct row *)0)->field) / sizeof(uint64_t), 0               \
	}
#define COLUMN_REFERRING(field, kind, table)                                                       \
	{                                                                                          \
#field, kind, 1, table                                                             \
	}
