#include "output/listing.h"

#include <inttypes.h>
#include <string.h>

#include "base/name.h"
#include "output/grid.h"

#define INSN(member) offsetof(struct annotated_insn, member)

#define MAX_BRACKETS 6
#define CODE_WIDTH 40 /* what the figures leave at least, for the brackets and the code */
#define NAME_WIDTH 24
#define COLD_MARGIN 2 /* instructions kept at each end of a cold stretch */
#define MIN_COLD 16

/* A figure of the loop that starts at an instruction. */
static struct value loop_trips(const void *row)
{
	const struct loop_row *loop = ((const struct annotated_insn *)row)->loop;

	return value_figure(loop ? loop->trips : (struct figure){ 0 });
}

static struct value loop_trips_kind(const void *row)
{
	struct value trips = loop_trips(row);

	return get_kind(&trips.figure);
}

static struct value loop_last(const void *row)
{
	const struct loop_row *loop = ((const struct annotated_insn *)row)->loop;

	return value_number(loop, loop ? loop->last : 0);
}

static struct value count_for_executions(const void *row)
{
	const struct annotated_insn *insn = row;

	return value_number(insn->count && insn->executions.kind == FIGURE_MISSING, insn->count);
}

static const struct field insn_fields[] = {
	FIELD("address", NULL, FIELD_ADDRESS, ROW(place), get_address),
	FIELD("text", NULL, FIELD_TEXT, INSN(text)),
	FIELD("target", NULL, FIELD_ADDRESS, INSN(target), get_nonzero),
	LINE_FIELDS(ROW(place), get_place),
	FIELD("source", NULL, FIELD_TEXT, INSN(source)),
	FIELD("share", "time", FIELD_PERCENT, ROW(share), NULL, SHOW_IF_KNOWN),
	FIELD("executions", "runs", FIELD_NUMBER, INSN(executions), NULL, SHOW_IF_KNOWN),
	FIELD("count", NULL, FIELD_COUNT, INSN(count)),
	FIELD(NULL, "seen", FIELD_COUNT, 0, count_for_executions, SHOW_IF_KNOWN),
	FIELD("executions_kind", NULL, FIELD_TEXT, INSN(executions), get_kind),
	FIELD("avg_cycles", "cycles", FIELD_NUMBER, INSN(cycles), NULL, SHOW_IF_KNOWN),
	FIELD("cycles_kind", NULL, FIELD_TEXT, INSN(cycles), get_kind),
	FIELD("ipc", "IPC", FIELD_NUMBER, INSN(ipc), NULL, SHOW_IF_KNOWN),
	FIELD("taken_share", "taken", FIELD_PERCENT, INSN(taken_share), NULL, SHOW_IF_KNOWN),
	FIELD("mispredicted_share", NULL, FIELD_PERCENT, INSN(mispredicted_share)),
	FIELD(NULL, "missed", FIELD_PERCENT, INSN(mispredicted_share), get_positive, SHOW_IF_KNOWN),
	FIELD("loop_last", NULL, FIELD_ADDRESS, 0, loop_last),
	FIELD("trips", NULL, FIELD_NUMBER, 0, loop_trips),
	FIELD("trips_kind", NULL, FIELD_TEXT, 0, loop_trips_kind),
	{ 0 },
};

static const struct field annotation_fields[] = {
	FIELD("address", NULL, FIELD_ADDRESS, ROW(place), get_address),
	PLACE_FIELDS(ROW(place)),
	FIELD("share", NULL, FIELD_PERCENT, ROW(share)),
	FIELD("instructions", NULL, FIELD_ROWS, offsetof(struct annotation, insns),
	      .inner = insn_fields),
	{ 0 },
};

const struct layout annotation_layout = { "annotations", "Annotations", annotation_fields };

struct listing {
	FILE *out;
	const struct terminal *terminal;
	const struct annotation *annotation;
	const struct listing_opts *opts;
	struct grid grid;
	size_t figures_width;
	uint32_t nr_brackets;
	int offset_digits;
};

static const struct annotated_insn *insn_at(const struct listing *listing, uint32_t index)
{
	return row_at(listing->annotation->insns, index);
}

static void note_line(const struct listing *listing, uint64_t address)
{
	if (listing->opts->addresses)
		g_array_append_val(listing->opts->addresses, address);
}

/* Writes text after `used` columns, as far as it fits, and ends the line. */
static void finish_line(const struct listing *listing, size_t used, enum ink ink, const char *text,
			uint64_t address)
{
	const struct terminal *terminal = listing->terminal;
	g_autofree char *printable = terminal_text(terminal, text);
	g_autofree char *cut = name_cut(printable, MAX(terminal->columns, used) - used);

	terminal_put(listing->out, terminal, ink, g_strchomp(cut));
	fputc('\n', listing->out);
	note_line(listing, address);
}

/* The loop brackets beside an instruction, or beside the lines just above it. */
static void write_brackets(const struct listing *listing, uint32_t index, bool above)
{
	static const char *const marks[2][4] = { { "[", "/", "\\", "|" }, { "⊂", "┌", "└", "│" } };
	const GPtrArray *loops = listing->annotation->loops;
	bool is_last = index + 1 == listing->annotation->insns->len;
	uint64_t address = insn_at(listing, index)->row.place.address;
	const char *columns[MAX_BRACKETS] = { 0 };

	for (uint32_t i = 0; i < loops->len; i++) {
		const struct loop_row *loop = loops->pdata[i];
		bool up = address > loop->first;
		bool down = above || (!is_last &&
				      insn_at(listing, index + 1)->row.place.address <= loop->last);

		if (address >= loop->first + above && address <= loop->last &&
		    loop->depth - 1 < MAX_BRACKETS)
			columns[loop->depth - 1] =
				marks[listing->terminal->unicode][down | up << 1];
	}
	for (uint32_t i = 0; i < listing->nr_brackets; i++)
		fputs(columns[i] ?: " ", listing->out);
	fputc(' ', listing->out);
}

static size_t margin_width(const struct listing *listing)
{
	return listing->figures_width + listing->nr_brackets + 1;
}

static void write_note(const struct listing *listing, uint32_t index, enum ink ink,
		       const char *text)
{
	fprintf(listing->out, "%*s", (int)listing->figures_width, "");
	write_brackets(listing, index, true);
	finish_line(listing, margin_width(listing), ink, text,
		    insn_at(listing, index)->row.place.address);
}

/* Where the instruction came from, as far as that differs from the one above it. */
static void write_source(const struct listing *listing, uint32_t index, bool after_gap)
{
	const struct annotated_insn *insn = insn_at(listing, index);
	const struct annotated_insn *above = index && !after_gap ? insn - 1 : NULL;
	bool same_line = above && above->own_line && insn->own_line &&
			 above->own_line->line == insn->own_line->line &&
			 g_str_equal(above->own_line->file, insn->own_line->file);

	if (!insn->own_line || (same_line && !g_strcmp0(above->callee, insn->callee)))
		return;

	g_autofree char *label = cell_text(FIELD_SOURCE, value_span(insn->row.place, 0),
					   listing->terminal, CODE_WIDTH);
	g_autofree char *source = g_strdup(insn->own_source && !same_line ? insn->own_source : "");
	g_autofree char *text =
		g_strdup_printf("%s  %s", label, g_strstrip(g_strdelimit(source, "\t", ' ')));

	write_note(listing, index, INK_SOURCE, text);
}

static void write_loop(const struct listing *listing, uint32_t index, const struct loop_row *loop)
{
	g_autofree char *share = cell_percent(loop->row.share);
	g_autoptr(GString) text = g_string_new("loop: ");

	g_string_append(text, share);
	cell_append_figure(text, loop->trips, "trips");
	cell_append_figure(text, loop->cycles_per_iteration, "cycles/iter");
	write_note(listing, index, INK_BOLD, text->str);
}

/* These figures hold for a whole straight stretch, and are written only where it starts. */
static bool is_of_stretch(const struct field *field)
{
	return field->offset == INSN(executions) || field->offset == INSN(ipc) ||
	       field->get == count_for_executions;
}

static void write_figures(const struct listing *listing, const struct annotated_insn *insn,
			  bool starts_stretch)
{
	static const struct annotated_insn blank;

	for (uint32_t i = 0; i < listing->grid.nr_columns; i++) {
		bool said = !starts_stretch && is_of_stretch(listing->grid.columns[i].field);
		g_autofree char *cell = grid_cell(&listing->grid, i, said ? &blank : insn);

		terminal_put(listing->out, listing->terminal, grid_ink(&listing->grid, i, insn),
			     cell);
		fprintf(listing->out, "%*s", GRID_GAP, "");
	}
}

static bool is_cold(const struct annotated_insn *insn)
{
	return !insn->count && insn->row.share.kind == FIGURE_MISSING && !insn->loop &&
	       insn->mispredicted_share.kind == FIGURE_MISSING;
}

/* Where a jump or call goes, in the terms of the listing. */
static char *target_note(const struct listing *listing, const struct annotated_insn *insn)
{
	struct place target = { insn->row.place.binary, NULL, insn->target };
	const struct function *own = insn->row.place.function;

	if (insn->target && insn->target - own->address < own->size)
		return g_strdup_printf("  <+0x%" PRIx64 ">", insn->target - own->address);
	target.function = binary_function(target.binary, target.address);
	if (!insn->target || !get_symbol(&target).known)
		return g_strdup("");

	g_autofree char *name =
		cell_text(target.address == target.function->address ? FIELD_FUNCTION : FIELD_PLACE,
			  value_span(target, 0), listing->terminal, NAME_WIDTH);

	return g_strdup_printf("  <%s>", name);
}

static void write_insn(const struct listing *listing, uint32_t index, bool after_gap)
{
	const struct annotated_insn *insn = insn_at(listing, index);
	const struct place *place = &insn->row.place;
	g_autofree char *note = target_note(listing, insn);
	g_autofree char *text =
		g_strdup_printf("  +0x%-*" PRIx64 "  %s%s", listing->offset_digits,
				place->address - place->function->address, insn->text ?: "", note);

	for (uint32_t i = 0; i < listing->annotation->loops->len; i++) {
		const struct loop_row *loop = listing->annotation->loops->pdata[i];

		if (loop->first == place->address)
			write_loop(listing, index, loop);
	}
	write_source(listing, index, after_gap);
	write_figures(listing, insn,
		      !index || insn[-1].heat != insn->heat || insn[-1].cycles.kind || insn->loop);
	write_brackets(listing, index, false);
	finish_line(listing, margin_width(listing), is_cold(insn) ? INK_DIM : INK_PLAIN, text,
		    place->address);
}

static void write_insns(const struct listing *listing)
{
	uint32_t nr = listing->annotation->insns->len;

	for (uint32_t i = 0, cold; i < nr; i += MAX(cold, 1)) {
		for (cold = 0; i + cold < nr && is_cold(insn_at(listing, i + cold)); cold++)
			;

		uint32_t hidden =
			listing->opts->fold_cold && cold >= MIN_COLD ? cold - 2 * COLD_MARGIN : 0;

		for (uint32_t j = 0; j < MAX(cold, 1); j++) {
			bool gap = hidden && j == COLD_MARGIN;

			if (gap) {
				g_autofree char *text =
					g_strdup_printf("  ... %u instructions not seen", hidden);

				write_note(listing, i + j, INK_DIM, text);
				j += hidden;
			}
			write_insn(listing, i + j, gap);
		}
	}
}

static void write_missing_source(const struct listing *listing)
{
	const struct annotated_insn *first =
		listing->annotation->insns->len ? insn_at(listing, 0) : NULL;

	if (first && first->line && !first->source) {
		g_autofree char *text = g_strconcat("No source to show: ", first->line->file, NULL);

		finish_line(listing, 0, INK_DIM, text, 0);
	}
}

static void write_title(const struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	const struct place *place = &annotation->row.place;
	size_t width = listing->terminal->columns;
	g_autofree char *share = cell_percent(annotation->row.share);
	g_autofree char *name =
		cell_text(FIELD_FUNCTION, value_span(*place, 0), listing->terminal, width / 2);
	g_autofree char *text =
		g_strdup_printf("%s: %s of the %s, at 0x%" PRIx64 " in %s", name, share,
				listing->opts->share_of_time ? "time" : "executions",
				place->address, basename(place->binary->path));

	finish_line(listing, 0, INK_BOLD, text, 0);
	if (!place->function->code)
		finish_line(listing, 0, INK_DIM,
			    "Its code was not found, so this lists only the places that were seen.",
			    0);
	else
		write_missing_source(listing);
	grid_write(listing->out, &listing->grid, NULL);
	note_line(listing, 0);
}

void listing_write(FILE *out, const struct terminal *terminal, const struct annotation *annotation,
		   const struct listing_opts *opts)
{
	struct listing listing = {
		.out = out, .terminal = terminal, .annotation = annotation, .opts = opts
	};
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	for (uint32_t i = 0; i < annotation->insns->len; i++)
		if (!is_cold(insn_at(&listing, i)))
			g_ptr_array_add(rows, row_at(annotation->insns, i));
	for (uint32_t i = 0; i < annotation->loops->len; i++)
		listing.nr_brackets =
			MIN(((struct loop_row *)annotation->loops->pdata[i])->depth, MAX_BRACKETS);
	listing.offset_digits = (int)(g_bit_storage(annotation->row.place.function->size) + 3) / 4;
	grid_init(&listing.grid, insn_fields, rows, terminal, CODE_WIDTH + listing.nr_brackets,
		  opts->share_of_time);
	for (uint32_t i = 0; i < listing.grid.nr_columns; i++)
		listing.figures_width += listing.grid.columns[i].width + GRID_GAP;
	write_title(&listing);
	write_insns(&listing);
}
