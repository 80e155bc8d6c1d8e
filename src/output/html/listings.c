#include "output/html/listings.h"

#include <string.h>

#include "analysis/annotate.h"

/* No more functions are added once the page holds this much. */
#define MAX_LISTINGS 1000
#define MAX_INSTRUCTIONS 60000

/* Lines of source shown around those that have code, and the longest gap that is filled in. */
#define CONTEXT_LINES 2
#define MAX_GAP_LINES 16
#define MAX_LINE_BYTES 400
#define TAB "    "

struct source_row {
	const char *file;
	uint64_t line;
	char *text;
};

struct listing {
	struct place place;
	GArray *insns, *jumps, *source;
	struct annotation *annotation;
};

static struct value get_exact(const void *number)
{
	return value_figure(figure_exact(*(const double *)number));
}

#define INSN(member) offsetof(struct annotated_insn, member)
static const struct field insn_fields[] = {
	FIELD("", NULL, FIELD_PLACE, ROW(place)),
	FIELD("text", NULL, FIELD_TEXT, INSN(text)),
	FIELD("file", NULL, FIELD_PATH, ROW(place), get_file),
	FIELD("line", NULL, FIELD_COUNT, ROW(place), get_line),
	FIELD("share", NULL, FIELD_PERCENT, ROW(share)),
	FIELD("count", NULL, FIELD_COUNT, INSN(count)),
	FIELD("executions", NULL, FIELD_NUMBER, INSN(executions)),
	FIELD("cycles", NULL, FIELD_NUMBER, INSN(cycles)),
	FIELD("taken_share", NULL, FIELD_PERCENT, INSN(taken_share)),
	{ 0 },
};

static const struct field jump_fields[] = {
	FIELD("", NULL, FIELD_PLACE, ROW(place)),
	FIELD("to", NULL, FIELD_ADDRESS, offsetof(struct branch_row, to.address)),
	FIELD("flow", NULL, FIELD_NUMBER, offsetof(struct branch_row, flow), get_exact),
	{ 0 },
};

static const struct field source_fields[] = {
	FIELD("file", NULL, FIELD_PATH, offsetof(struct source_row, file)),
	FIELD("line", NULL, FIELD_COUNT, offsetof(struct source_row, line)),
	FIELD("text", NULL, FIELD_TEXT, offsetof(struct source_row, text)),
	{ 0 },
};

#define LISTING(member) offsetof(struct listing, member)
static const struct field listing_fields[] = {
	FIELD("", NULL, FIELD_PLACE, LISTING(place)),
	FIELD("instructions", NULL, FIELD_ROWS, LISTING(insns), .inner = insn_fields),
	FIELD("jumps", NULL, FIELD_ROWS, LISTING(jumps), .inner = jump_fields),
	FIELD("source", NULL, FIELD_ROWS, LISTING(source), .inner = source_fields),
	{ 0 },
};

/* The taken branches that stay inside the function. */
static GArray *jumps_of(const struct annotation *annotation)
{
	GArray *jumps = g_array_new(false, false, sizeof(struct branch_row));

	for (uint32_t i = 0; i < annotation->branches->len; i++) {
		const struct branch_row *branch = annotation->branches->pdata[i];

		if (branch->to.function == annotation->row.place.function)
			g_array_append_vals(jumps, branch, 1);
	}
	return jumps;
}

/* The function's own file comes before those of what was inlined into it. */
static int compare_lines(const void *left, const void *right, void *own_file)
{
	const struct source_line *a = *(void *const *)left, *b = *(void *const *)right;
	int order = !g_strcmp0(b->file, own_file) - !g_strcmp0(a->file, own_file);

	return order ?: strcmp(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
}

static void add_source(GArray *source, struct annotator *annotator, const char *file, uint64_t line)
{
	const char *text = annotator_source(annotator, file, line);

	if (!text)
		return;

	GString *shown = g_string_new_len(text, (gssize)strnlen(text, MAX_LINE_BYTES));

	g_string_replace(shown, "\t", TAB, 0);

	struct source_row row = { file, line, g_string_free(shown, false) };

	g_array_append_val(source, row);
}

static void clear_source_row(void *row)
{
	g_free(((struct source_row *)row)->text);
}

static GArray *source_of(struct annotator *annotator, const struct annotation *annotation)
{
	GArray *source = g_array_new(false, false, sizeof(struct source_row));
	g_autoptr(GPtrArray) lines = g_ptr_array_new();
	const char *file = NULL;
	uint64_t next = 0;

	g_array_set_clear_func(source, clear_source_row);
	for (uint32_t i = 0; i < annotation->insns->len; i++) {
		const struct annotated_insn *insn =
			&g_array_index(annotation->insns, struct annotated_insn, i);

		if (insn->source)
			g_ptr_array_add(lines, (void *)insn->line);
	}
	g_ptr_array_sort_with_data(lines, compare_lines,
				   (void *)get_file(&annotation->row.place).text);
	for (uint32_t i = 0; i < lines->len; i++) {
		const struct source_line *line = lines->pdata[i];

		if (g_strcmp0(file, line->file) || line->line > next + MAX_GAP_LINES)
			next = MAX(line->line, CONTEXT_LINES + 1) - CONTEXT_LINES;
		file = line->file;
		for (; next <= (uint64_t)line->line + CONTEXT_LINES; next++)
			add_source(source, annotator, file, next);
	}
	return source;
}

static struct listing *listing_new(struct annotator *annotator, const struct place *place)
{
	struct listing *listing = g_new(struct listing, 1);
	struct annotation *annotation = annotation_new(annotator, place);

	*listing = (struct listing){ *place, annotation->insns, jumps_of(annotation),
				     source_of(annotator, annotation), annotation };
	return listing;
}

static void listing_free(void *data)
{
	struct listing *listing = data;

	g_array_unref(listing->jumps);
	g_array_unref(listing->source);
	annotation_free(listing->annotation);
	g_free(listing);
}

/* Hottest first, and then those that windows passed through but no sample landed in. */
static GPtrArray *functions_to_list(const struct analysis *analysis)
{
	static const enum view views[] = { VIEW_FUNCTIONS, VIEW_BLOCKS };
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	GPtrArray *places = g_ptr_array_new();

	for (size_t view = 0; view < G_N_ELEMENTS(views); view++) {
		const GArray *rows = analysis->rows[views[view]];

		for (uint32_t i = 0; i < rows->len && places->len < MAX_LISTINGS; i++) {
			struct row *row = row_at(rows, i);

			if (row->place.function &&
			    g_hash_table_add(listed, (void *)row->place.function))
				g_ptr_array_add(places, &row->place);
		}
	}
	return places;
}

void listings_pack(struct packer *packer, const struct analysis *analysis)
{
	g_autoptr(GPtrArray) places = functions_to_list(analysis);
	struct annotator *annotator = annotator_new(analysis);
	GPtrArray *listings = g_ptr_array_new_with_free_func(listing_free);
	uint64_t nr_insns = 0;

	for (uint32_t i = 0; i < places->len && nr_insns < MAX_INSTRUCTIONS; i++) {
		struct listing *listing = listing_new(annotator, places->pdata[i]);

		nr_insns += listing->insns->len;
		g_ptr_array_add(listings, listing);
	}
	pack_rows(packer, "listings", listing_fields, listings);
	g_ptr_array_unref(listings);
	annotator_free(annotator);
}
