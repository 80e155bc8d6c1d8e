/* A table's fields, described once for text, JSON, CSV, HTML, the live view and --sort. */
#pragma once

#include "analysis/row.h"

/* Each names the member of struct value that holds it. */
enum field_kind {
	FIELD_TEXT,	/* text */
	FIELD_NAME,	/* text: a function's name, which may be shortened */
	FIELD_PATH,	/* text: shown by its base name */
	FIELD_ADDRESS,	/* number */
	FIELD_COUNT,	/* number */
	FIELD_FLAG,	/* number */
	FIELD_NUMBER,	/* figure */
	FIELD_INTERVAL, /* figure, shown with its interval */
	FIELD_PERCENT,	/* figure */
	FIELD_CHANGE,	/* figure: a percentage, shown with its sign */
	FIELD_COUNTS,	/* list of uint64_t, shown as a sparkline */
	FIELD_SHARES,	/* list of double, likewise */
	FIELD_ROWS,	/* rows, which the field's `inner` describes */
	/* These put several values in one cell, and so have a heading but no name. */
	FIELD_RANGE,	/* range: 2/210 */
	FIELD_PLACE,	/* span: selection_sort+0x2f..0x52 */
	FIELD_FUNCTION, /* span: selection_sort, or the address of a function without a name */
	FIELD_SOURCE,	/* span: sort.c:53-54, or else the binary's name */
	FIELD_LINE,	/* span: sort.c:49, or else the address */
};

struct span {
	struct place place;
	uint64_t end;	    /* of a block, or 0 */
	uint64_t loop_last; /* of a loop whose header is the place, or 0 */
};

/* The line that names a place or a loop, or NULL. */
const struct source_line *span_line(const struct span *span);

struct value {
	bool known;
	union {
		const char *text; /* as found: not yet printable */
		uint64_t number;
		struct figure figure;
		const GArray *rows;
		struct {
			const void *items;
			uint32_t nr;
		} list;
		struct {
			uint64_t low, high;
		} range;
		struct span span;
	};
};

/* When a table leaves a column out. */
enum field_show {
	SHOW_ALWAYS,
	SHOW_IF_ANY,   /* if no row has a value */
	SHOW_IF_KNOWN, /* the same; it is sparse by nature, so its gaps are blank */
	SHOW_IF_ROOM,  /* if no row has a value, or if the terminal is narrow; the rightmost goes
			  first */
	SHOW_WITH_PREVIOUS, /* as the column before it, which is its pair */
	SHOW_IF_VARIED,	    /* if all rows have the same text */
};

/* The members are in the order in which FIELD() takes them. */
struct field {		     // NOLINT(clang-analyzer-optin.performance.Padding)
	const char *name;    /* in JSON, CSV and --sort; NULL if only for reading */
	const char *heading; /* in a table for reading; NULL if only data */
	enum field_kind kind;
	/* get() is given the row plus this offset. Without it, the value itself lies there. */
	size_t offset;
	struct value (*get)(const void *member);
	enum field_show show;
	const struct field *inner;
	/* If set, get() is given the struct span that this makes of the member. */
	struct value (*span)(const void *member);
};

/* A list of fields ends with one that has neither a name nor a heading. */
#define for_each_field(field, fields)                                                              \
	for (const struct field *field = (fields); field->name || field->heading; field++)

struct value field_value(const struct field *field, const void *row);
/* By name, or else by heading. NULL if there is none, or it has no order. */
const struct field *field_to_sort_by(const struct field *fields, const char *key);
/* Numbers largest first, text and places in order, missing values last. Ties keep their order. */
void field_sort(const struct field *field, GPtrArray *rows);

/* For writing get(). */
struct value value_text(const char *text);
struct value value_number(bool known, uint64_t number);
struct value value_figure(struct figure figure);
struct value value_list(const void *items, uint32_t nr);
struct value value_span(struct place place, uint64_t end);
struct value value_loop(struct place header, uint64_t last);

/* Getters for a member of these types: struct place... */
struct value get_dso(const void *place);
struct value get_symbol(const void *place);
struct value get_address(const void *place);
struct value get_file(const void *place);
struct value get_line(const void *place);
struct value get_place(const void *place); /* as a span */
/* ...struct span... */
struct value get_span_file(const void *span);
struct value get_span_line(const void *span);
struct value get_span_inlined(const void *span);
/* ...struct figure... */
struct value get_kind(const void *figure);
struct value get_low(const void *figure);
struct value get_high(const void *figure);
struct value get_positive(const void *figure); /* missing if it is 0 */
/* ...uint64_t, where 0 means unknown, and uint32_t, likewise. */
struct value get_nonzero(const void *number);
struct value get_nonzero32(const void *number);
/* The span of a struct loop_row. */
struct value get_loop(const void *row);

/* The members in order; those left out are zero. */
#define FIELD(...)                                                                                 \
	{                                                                                          \
		.name = __VA_ARGS__                                                                \
	}

/* The line of the span that `get` makes of the member at this offset. */
#define LINE_FIELDS(offset, get)                                                                   \
	FIELD("file", NULL, FIELD_PATH, offset, get_span_file, .span = (get)),                     \
		FIELD("line", NULL, FIELD_COUNT, offset, get_span_line, .span = (get)),            \
		FIELD("inlined", NULL, FIELD_NAME, offset, get_span_inlined, .span = (get))

/* The names of a struct place at this offset, and those with its line. */
#define NAME_FIELDS(offset)                                                                        \
	FIELD("dso", NULL, FIELD_PATH, offset, get_dso),                                           \
		FIELD("symbol", NULL, FIELD_NAME, offset, get_symbol)
#define PLACE_FIELDS(offset) NAME_FIELDS(offset), LINE_FIELDS(offset, get_place)

/* For rows that begin with a struct row. */
#define ROW(member) offsetof(struct row, member)

/* The fields that tell apart rows of one place. */
#define CONTEXT_FIELDS                                                                             \
	FIELD("core_type", "core", FIELD_TEXT, ROW(core_type), NULL, SHOW_IF_KNOWN),               \
		FIELD("container", "container", FIELD_TEXT, ROW(container), NULL, SHOW_IF_VARIED), \
		FIELD("pod", NULL, FIELD_TEXT, ROW(pod))
