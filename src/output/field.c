#include "output/field.h"

#include <math.h>
#include <string.h>

#include "analysis/analysis.h"
#include "analysis/own_line.h"

struct value value_text(const char *text)
{
	return (struct value){ text != NULL, .text = text };
}

struct value value_number(bool known, uint64_t number)
{
	return (struct value){ known, .number = number };
}

struct value value_figure(struct figure figure)
{
	return (struct value){ figure.kind != FIGURE_MISSING && isfinite(figure.value),
			       .figure = figure };
}

struct value value_list(const void *items, uint32_t nr)
{
	return (struct value){ nr != 0, .list = { items, nr } };
}

struct value value_span(struct place place, uint64_t end)
{
	return (struct value){ place.binary != NULL, .span = { place, end, 0 } };
}

struct value value_loop(struct place header, uint64_t last)
{
	return (struct value){ header.binary != NULL, .span = { header, 0, last } };
}

const struct source_line *span_line(const struct span *span)
{
	const struct place *place = &span->place;

	return span->loop_last ? loop_line(place->binary, place->address, span->loop_last)
			       : binary_line(place->binary, place->address);
}

struct value field_value(const struct field *field, const void *row)
{
	const void *member = (const char *)row + field->offset;

	if (field->span) {
		struct value span = field->span(member);

		return field->get(&span.span);
	}
	if (field->get)
		return field->get(member);
	switch (field->kind) {
	case FIELD_TEXT ... FIELD_PATH:
		return value_text(*(const char *const *)member);
	case FIELD_ADDRESS ... FIELD_COUNT:
		return value_number(true, *(const uint64_t *)member);
	case FIELD_FLAG:
		return value_number(true, *(const bool *)member);
	case FIELD_NUMBER ... FIELD_CHANGE:
		return value_figure(*(const struct figure *)member);
	case FIELD_ROWS:
		return (struct value){ true, .rows = *(const GArray *const *)member };
	case FIELD_PLACE ... FIELD_LINE:
		return get_place(member);
	default:
		g_assert_not_reached();
	}
}

struct value get_dso(const void *place)
{
	return value_text(((const struct place *)place)->binary->path);
}

struct value get_symbol(const void *place)
{
	const struct function *function = ((const struct place *)place)->function;

	return value_text(function ? function->name : NULL);
}

struct value get_address(const void *place)
{
	return value_number(true, ((const struct place *)place)->address);
}

static struct source_line line_of(const struct span *span)
{
	const struct source_line *line = span_line(span);

	return line ? *line : (struct source_line){ 0 };
}

struct value get_span_file(const void *span)
{
	return value_text(line_of(span).file);
}

struct value get_span_line(const void *span)
{
	uint32_t line = line_of(span).line;

	return value_number(line, line);
}

struct value get_span_inlined(const void *span)
{
	return value_text(line_of(span).inlined);
}

struct value get_file(const void *place)
{
	return get_span_file(&(struct span){ .place = *(const struct place *)place });
}

struct value get_line(const void *place)
{
	return get_span_line(&(struct span){ .place = *(const struct place *)place });
}

struct value get_place(const void *place)
{
	return value_span(*(const struct place *)place, 0);
}

struct value get_loop(const void *row)
{
	const struct loop_row *loop = row;

	return value_loop(loop->row.place, loop->last);
}

struct value get_kind(const void *figure)
{
	static const char *const names[] = {
		[FIGURE_MEASURED] = "measured",
		[FIGURE_ESTIMATED] = "estimated",
		[FIGURE_AT_LEAST] = "at_least",
	};

	return value_text(names[((const struct figure *)figure)->kind]);
}

struct value get_low(const void *figure)
{
	struct figure end = *(const struct figure *)figure;

	end.value = end.low;
	return value_figure(end);
}

struct value get_high(const void *figure)
{
	struct figure end = *(const struct figure *)figure;

	end.value = end.high;
	return value_figure(end);
}

struct value get_positive(const void *figure)
{
	struct value value = value_figure(*(const struct figure *)figure);

	value.known &= value.figure.value > 0;
	return value;
}

struct value get_nonzero(const void *number)
{
	return value_number(*(const uint64_t *)number, *(const uint64_t *)number);
}

struct value get_nonzero32(const void *number)
{
	return value_number(*(const uint32_t *)number, *(const uint32_t *)number);
}

static bool has_order(const struct field *field)
{
	return field->kind < FIELD_COUNTS || field->kind > FIELD_ROWS;
}

const struct field *field_to_sort_by(const struct field *fields, const char *key)
{
	const struct field *headed = NULL;

	for_each_field(field, fields) {
		if (!has_order(field))
			continue;
		if (!g_strcmp0(field->name, key))
			return field;
		if (!g_strcmp0(field->heading, key))
			headed = field;
	}
	return headed;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_spans(enum field_kind kind, const struct span *first, const struct span *second)
{
	const struct place *a = &first->place, *b = &second->place;
	int order;

	if (kind == FIELD_SOURCE || kind == FIELD_LINE) {
		struct source_line left = line_of(first), right = line_of(second);

		order = g_strcmp0(left.file, right.file) ?: ORDER(left.line, right.line);
	} else {
		order = g_strcmp0(get_symbol(a).text, get_symbol(b).text);
	}
	return order ?: strcmp(a->binary->path, b->binary->path) ?: ORDER(a->address, b->address);
}

struct sort_item {
	struct value value;
	void *row;
};

static int compare_items(const void *left, const void *right, void *data)
{
	const struct value *a = left, *b = right;
	enum field_kind kind = ((const struct field *)data)->kind;

	if (!a->known || !b->known)
		return b->known - a->known;
	switch (kind) {
	case FIELD_TEXT ... FIELD_PATH:
		return strcmp(a->text, b->text);
	case FIELD_ADDRESS:
		return ORDER(a->number, b->number);
	case FIELD_COUNT ... FIELD_FLAG:
		return ORDER(b->number, a->number);
	case FIELD_NUMBER ... FIELD_CHANGE:
		return ORDER(b->figure.value, a->figure.value);
	case FIELD_RANGE:
		return ORDER(b->range.high, a->range.high);
	default:
		return compare_spans(kind, &a->span, &b->span);
	}
}

void field_sort(const struct field *field, GPtrArray *rows)
{
	g_autofree struct sort_item *items = g_new(struct sort_item, rows->len);

	for (uint32_t i = 0; i < rows->len; i++)
		items[i] = (struct sort_item){ field_value(field, rows->pdata[i]), rows->pdata[i] };
	g_qsort_with_data(items, (int)rows->len, sizeof(*items), compare_items, (void *)field);
	for (uint32_t i = 0; i < rows->len; i++)
		rows->pdata[i] = items[i].row;
}
