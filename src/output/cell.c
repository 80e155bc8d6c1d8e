#include "output/cell.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/own_line.h"
#include "base/name.h"

#define MIN_NAME_WIDTH 6
#define FLAT_HEIGHT 0.4 /* of a sparkline whose values are all the same */
#define LINE_SEARCH_BYTES 32
#define LARGEST_WHOLE_COUNT 9999999

/* A few digits, since no figure here is good to more. */
static char *rounded(double value, bool exact)
{
	static const char suffixes[] = "kMGTPE";
	int scale = 0;

	if (value < 0.95 && value > 0)
		return g_strdup_printf(value < 0.095 ? "%.1g" : "%.2f", value);
	if (value < (exact ? 99.95 : 9.95))
		return g_strdup_printf("%.1f", value);
	if (value < 9999.5)
		return g_strdup_printf("%.0f",
				       exact || value < 1000 ? value : round(value / 10) * 10);
	for (value /= 1000; value >= 999.5 && suffixes[scale + 1]; scale++)
		value /= 1000;
	return g_strdup_printf("%.*f%c", value < 9.95, value, suffixes[scale]);
}

static const char *mark_of(struct figure figure)
{
	return figure.kind == FIGURE_ESTIMATED ? "~" : figure.kind == FIGURE_AT_LEAST ? ">=" : "";
}

char *cell_figure(struct figure figure)
{
	if (!value_figure(figure).known)
		return g_strdup("-");

	g_autofree char *number = rounded(figure.value, figure.kind == FIGURE_MEASURED);

	return g_strconcat(mark_of(figure), number, NULL);
}

void cell_append_figure(GString *text, struct figure figure, const char *unit)
{
	g_autofree char *number = cell_figure(figure);

	if (figure.kind != FIGURE_MISSING)
		g_string_append_printf(text, ", %s %s", number, unit);
}

char *cell_percent(struct figure figure)
{
	if (!value_figure(figure).known)
		return g_strdup("-");
	/* None was seen, which is not to say that there is none. */
	if (!figure.value && figure.high > 0)
		return g_strdup("~0%");
	if (figure.value > 0 && figure.value < 0.005)
		return g_strdup("<0.01%");
	return g_strdup_printf("%s%.2f%%", mark_of(figure), figure.value);
}

char *cell_count(uint64_t count)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%" PRIu64, count);
	for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
		g_string_insert_c(text, at, ',');
	return g_string_free(text, false);
}

static char *with_interval(struct figure figure, size_t width)
{
	g_autofree char *value = cell_figure(figure);

	if (figure.kind == FIGURE_AT_LEAST || figure.low == figure.high || !isfinite(figure.high))
		return g_steal_pointer(&value);

	g_autofree char *low = rounded(figure.low, false), *high = rounded(figure.high, false);
	g_autofree char *both = g_strdup_printf("%s (%s..%s)", value, low, high);

	return strcmp(low, high) != 0 && strlen(both) <= width ? g_steal_pointer(&both)
							       : g_steal_pointer(&value);
}

static double item_of(enum field_kind kind, struct value value, uint32_t i)
{
	return kind == FIELD_SHARES ? ((const double *)value.list.items)[i]
				    : (double)((const uint64_t *)value.list.items)[i];
}

/* Zero is a dot, so that a histogram's rare buckets can be told from its empty ones. */
static char *sparkline(enum field_kind kind, struct value value)
{
	GString *text = g_string_new(NULL);
	double least = INFINITY, most = 0;
	uint32_t nr = 0;

	for (uint32_t i = 0; i < value.list.nr; i++) {
		least = MIN(least, item_of(kind, value, i));
		most = MAX(most, item_of(kind, value, i));
		nr = item_of(kind, value, i) > 0 ? i + 1 : nr;
	}
	for (uint32_t i = 0; i < nr; i++) {
		double height = least < most ? item_of(kind, value, i) / most : FLAT_HEIGHT;

		g_string_append_unichar(text, height > 0 ? U'▁' + lround(7 * height) : U'·');
	}
	return g_string_free(text, false);
}

static char *name_text(const char *name, const struct terminal *terminal, size_t width)
{
	g_autofree char *printable = terminal_text(terminal, name);

	return name_shorten(printable, width);
}

static char *cut_text(const char *text, const struct terminal *terminal, size_t width)
{
	g_autofree char *printable = terminal_text(terminal, text);

	return name_cut(printable, width);
}

static size_t room_beside(size_t width, const char *other)
{
	size_t taken = name_width(other);

	return MAX(width, taken + MIN_NAME_WIDTH) - taken;
}

static char *offsets_text(const char *sign, uint64_t base, uint64_t start, uint64_t end)
{
	if (end > start)
		return g_strdup_printf("%s0x%" PRIx64 "..0x%" PRIx64, sign, start - base,
				       end - base);
	return g_strdup_printf("%s0x%" PRIx64, sign, start - base);
}

static char *place_text(const struct place *place, uint64_t end, const struct terminal *terminal,
			size_t width)
{
	const struct function *function = place->function;

	if (!function || !function->name || place->address < function->address) {
		g_autofree char *whole = offsets_text("", 0, place->address, end);

		if ((strlen(whole) <= width && end <= UINT32_MAX) || end <= place->address)
			return g_steal_pointer(&whole);
		return g_strdup_printf("0x%" PRIx64 "..+0x%" PRIx64, place->address,
				       end - place->address);
	}

	g_autofree char *offsets = offsets_text("+", function->address, place->address, end);
	g_autofree char *name = name_text(function->name, terminal, room_beside(width, offsets));

	return g_strconcat(name, offsets, NULL);
}

static char *function_text(const struct place *place, const struct terminal *terminal, size_t width)
{
	if (!place->function)
		return g_strdup("[unknown]");
	if (!place->function->name)
		return offsets_text("", 0, place->function->address, 0);
	return name_text(place->function->name, terminal, width);
}

static char *line_text(const struct source_line *first, const struct source_line *last,
		       const struct terminal *terminal, size_t width)
{
	bool spans = last && last->line != first->line && !g_strcmp0(first->file, last->file) &&
		     !g_strcmp0(first->inlined, last->inlined);
	g_autofree char *lines = spans ? g_strdup_printf(":%u-%u", MIN(first->line, last->line),
							 MAX(first->line, last->line))
				       : g_strdup_printf(":%u", first->line);
	g_autofree char *file =
		cut_text(basename(first->file), terminal, room_beside(width, lines));

	return g_strconcat(file, lines, NULL);
}

/* Code that the compiler made up has no line, so it goes by the code that follows. */
static const struct source_line *first_line(const struct span *span, const char **callee)
{
	const struct place *place = &span->place;
	const struct function *function = place->function;
	const struct source_line *line = own_line(span_line(span), callee);

	for (uint64_t at = place->address + 1;
	     !line && function && at < place->address + LINE_SEARCH_BYTES &&
	     at - function->address < function->size;
	     at++)
		line = own_line(binary_line(place->binary, at), callee);
	return line;
}

static char *source_text(enum field_kind kind, const struct span *span,
			 const struct terminal *terminal, size_t width)
{
	const struct place *place = &span->place;
	const struct function *function = place->function;
	const char *callee, *last_callee;
	const struct source_line *line = first_line(span, &callee);

	if (!line) {
		if (kind == FIELD_SOURCE)
			return cut_text(basename(place->binary->path), terminal, width);
		if (function && function->name && place->address >= function->address)
			return offsets_text("+", function->address, place->address, 0);
		return offsets_text("", 0, place->address, 0);
	}

	const struct source_line *last = span->end ? binary_line(place->binary, span->end) : NULL;
	g_autofree char *text = line_text(line, own_line(last, &last_callee), terminal, width);
	size_t used = name_width(text) + strlen(" ()");

	if (kind == FIELD_LINE || !(callee ?: line->inlined) || used + MIN_NAME_WIDTH > width)
		return g_steal_pointer(&text);

	g_autofree char *name = name_text(callee ?: line->inlined, terminal, width - used);

	return callee ? g_strdup_printf("%s > %s", text, name)
		      : g_strdup_printf("%s (%s)", text, name);
}

char *cell_text(enum field_kind kind, struct value value, const struct terminal *terminal,
		size_t width)
{
	if (!value.known)
		return g_strdup("-");
	switch (kind) {
	case FIELD_TEXT:
		return cut_text(value.text, terminal, width);
	case FIELD_NAME:
		return name_text(value.text, terminal, width);
	case FIELD_PATH:
		return cut_text(basename(value.text), terminal, width);
	case FIELD_ADDRESS:
		return offsets_text("", 0, value.number, 0);
	case FIELD_COUNT:
		return value.number > LARGEST_WHOLE_COUNT ? rounded((double)value.number, true)
							  : cell_count(value.number);
	case FIELD_FLAG:
		return g_strdup(value.number ? "yes" : "no");
	case FIELD_NUMBER:
		return cell_figure(value.figure);
	case FIELD_INTERVAL:
		return with_interval(value.figure, width);
	case FIELD_PERCENT:
		return cell_percent(value.figure);
	case FIELD_CHANGE:
		return g_strdup_printf("%s%+.1f%%", mark_of(value.figure), value.figure.value);
	case FIELD_COUNTS:
	case FIELD_SHARES:
		return terminal->unicode ? sparkline(kind, value) : g_strdup("-");
	case FIELD_ROWS:
		return cell_count(value.rows->len);
	case FIELD_RANGE:
		return g_strdup_printf("%" PRIu64 "/%" PRIu64, value.range.low, value.range.high);
	case FIELD_PLACE:
		return place_text(&value.span.place, value.span.end, terminal, width);
	case FIELD_FUNCTION:
		return function_text(&value.span.place, terminal, width);
	default:
		return source_text(kind, &value.span, terminal, width);
	}
}

char *cell_where(struct value span, const struct terminal *terminal)
{
	const struct place *place = &span.span.place;
	g_autofree char *line = cell_text(FIELD_LINE, span, terminal, PROSE_NAME_WIDTH);
	g_autofree char *owner =
		get_symbol(place).known
			? cell_text(FIELD_FUNCTION, span, terminal, PROSE_NAME_WIDTH)
			: cell_text(FIELD_PATH, get_dso(place), terminal, PROSE_NAME_WIDTH);

	return g_strdup_printf("%s in %s", line, owner);
}

bool cell_is_words(enum field_kind kind)
{
	return kind <= FIELD_PATH || kind >= FIELD_PLACE;
}
