#include "output/changes.h"

#include "analysis/diff.h"
#include "output/cell.h"
#include "output/data.h"
#include "output/summary.h"
#include "output/text.h"

#define DIFF(member) offsetof(struct diff_row, member)

#define DEFAULT_ROWS 8

#define LEGEND                                                                                     \
	"Slower and faster are of cycles, longer and shorter of trips, hotter and cooler only of " \
	"the share. Noise is a change that sampling alone could explain."
#define UNLIKE "One has shares of time and the other of executions, so shares are not compared."

static struct value verdict_name(const void *row)
{
	static const char *const names[] = {
		[VERDICT_NOISE] = "noise",	   [VERDICT_NEW] = "new",
		[VERDICT_GONE] = "gone",	   [VERDICT_SLOWER] = "slower",
		[VERDICT_FASTER] = "faster",	   [VERDICT_MORE_TRIPS] = "longer",
		[VERDICT_FEWER_TRIPS] = "shorter", [VERDICT_HOTTER] = "hotter",
		[VERDICT_COOLER] = "cooler",
	};

	return value_text(names[((const struct diff_row *)row)->verdict]);
}

static struct value within_noise(const void *row)
{
	return value_number(true, ((const struct diff_row *)row)->verdict == VERDICT_NOISE);
}

static struct value side_histogram(const void *side)
{
	const uint64_t *histogram = ((const struct diff_side *)side)->histogram;
	uint64_t any = 0;

	for (int i = 0; i < RUN_BUCKETS; i++)
		any |= histogram[i];
	return value_list(histogram, any ? RUN_BUCKETS : 0);
}

static struct value side_address(const void *side)
{
	const struct place *place = &((const struct diff_side *)side)->row.place;

	return value_number(place->binary, place->address);
}

static struct value span_of(const void *row)
{
	const struct diff_row *diff = row;

	return diff->loop_last ? value_loop(diff->row.place, diff->loop_last)
			       : value_span(diff->row.place, diff->end);
}

#define COMMON_FIELDS(address)                                                                     \
	FIELD(address, NULL, FIELD_ADDRESS, ROW(place), get_address),                              \
		FIELD("old_" address, NULL, FIELD_ADDRESS, DIFF(old), side_address),               \
		NAME_FIELDS(ROW(place)), LINE_FIELDS(0, span_of),                                  \
		FIELD("change", "change", FIELD_TEXT, 0, verdict_name),                            \
		FIELD("within_noise", NULL, FIELD_FLAG, 0, within_noise),                          \
		FIELD("core_type", "core", FIELD_TEXT, ROW(core_type), NULL, SHOW_IF_KNOWN),       \
		FIELD("old_share", "time", FIELD_PERCENT, DIFF(old.row.share)),                    \
		FIELD("new_share", "now", FIELD_PERCENT, DIFF(new.row.share))

#define CYCLES_FIELDS                                                                              \
	FIELD("old_cycles", "cycles", FIELD_NUMBER, DIFF(old.cycles), NULL, SHOW_IF_ANY),          \
		FIELD("new_cycles", "now", FIELD_NUMBER, DIFF(new.cycles), NULL, SHOW_IF_ANY),     \
		FIELD("old_cycles_kind", NULL, FIELD_TEXT, DIFF(old.cycles), get_kind),            \
		FIELD("new_cycles_kind", NULL, FIELD_TEXT, DIFF(new.cycles), get_kind)

static const struct field block_fields[] = {
	COMMON_FIELDS("start"),
	FIELD("end", NULL, FIELD_ADDRESS, DIFF(end)),
	FIELD("share_change", NULL, FIELD_CHANGE, DIFF(share_change)),
	CYCLES_FIELDS,
	FIELD("old_histogram", "was", FIELD_COUNTS, DIFF(old), side_histogram, SHOW_IF_ROOM),
	FIELD("new_histogram", "now", FIELD_COUNTS, DIFF(new), side_histogram, SHOW_WITH_PREVIOUS),
	FIELD("cycles_change", "by", FIELD_CHANGE, DIFF(cycles_change), NULL, SHOW_IF_ROOM),
	FIELD(NULL, "where", FIELD_PLACE, 0, span_of),
	FIELD(NULL, "source", FIELD_SOURCE, 0, span_of),
	{ 0 },
};

static const struct field loop_fields[] = {
	COMMON_FIELDS("header"),
	FIELD("share_change", NULL, FIELD_CHANGE, DIFF(share_change)),
	CYCLES_FIELDS,
	FIELD("cycles_change", "by", FIELD_CHANGE, DIFF(cycles_change), NULL, SHOW_IF_ROOM),
	FIELD("old_trips", "trips", FIELD_NUMBER, DIFF(old.trips)),
	FIELD("new_trips", "now", FIELD_NUMBER, DIFF(new.trips)),
	FIELD("old_trips_kind", NULL, FIELD_TEXT, DIFF(old.trips), get_kind),
	FIELD("new_trips_kind", NULL, FIELD_TEXT, DIFF(new.trips), get_kind),
	FIELD("trips_change", NULL, FIELD_CHANGE, DIFF(trips_change)),
	FIELD(NULL, "loop", FIELD_LINE, 0, span_of),
	FIELD(NULL, "function", FIELD_FUNCTION, ROW(place)),
	{ 0 },
};

static const struct field function_fields[] = {
	COMMON_FIELDS("address"),
	FIELD("share_change", NULL, FIELD_CHANGE, DIFF(share_change)),
	FIELD(NULL, "function", FIELD_FUNCTION, ROW(place)),
	FIELD(NULL, "binary", FIELD_PATH, ROW(place), get_dso),
	{ 0 },
};

const struct layout *changes_layout(enum view view)
{
	static const struct layout layouts[NR_VIEWS] = {
		[VIEW_BLOCKS] = { "blocks", "Blocks", block_fields },
		[VIEW_LOOPS] = { "loops", "Loops", loop_fields },
		[VIEW_FUNCTIONS] = { "functions", "Functions", function_fields },
	};

	return &layouts[view];
}

/* A loop says more than its blocks, and a change of cost more than the shift of shares it causes.
 */
static double interest(const struct diff_row *row, enum view view)
{
	bool of_share = row->verdict == VERDICT_HOTTER || row->verdict == VERDICT_COOLER;

	return row->impact * (view == VIEW_LOOPS ? 2 : 1) / (of_share ? 4 : 1);
}

/* "from 5.4 to 9.0 cycles an iteration": the figures behind a verdict. */
static char *evidence(const struct diff_row *row, enum view view, bool share_of_time)
{
	struct figure old = row->old.row.share, new = row->new.row.share;
	const char *unit = share_of_time ? "of the time" : "of the executions";
	char *(*format)(struct figure figure) = cell_figure;

	if (row->verdict == VERDICT_SLOWER || row->verdict == VERDICT_FASTER) {
		old = row->old.cycles;
		new = row->new.cycles;
		unit = view == VIEW_LOOPS ? "cycles an iteration" : "cycles a pass";
	} else if (row->verdict == VERDICT_MORE_TRIPS || row->verdict == VERDICT_FEWER_TRIPS) {
		old = row->old.trips;
		new = row->new.trips;
		unit = "trips";
	} else {
		format = cell_percent;
	}

	g_autofree char *before = format(old), *after = format(new);

	if (!old.kind || !new.kind)
		return g_strdup_printf("with %s %s", old.kind ? before : after, unit);
	return g_strdup_printf("from %s to %s %s", before, after, unit);
}

static char *main_change(const struct sheet *sheets, size_t nr, bool share_of_time,
			 const struct terminal *terminal)
{
	static const char *const nouns[NR_VIEWS] = {
		[VIEW_BLOCKS] = "block at", [VIEW_LOOPS] = "loop at", [VIEW_FUNCTIONS] = "function"
	};
	const struct diff_row *best = NULL;
	enum view view = VIEW_BLOCKS;

	for (const struct sheet *sheet = sheets; sheet < sheets + nr; sheet++) {
		enum view own = sheet->layout - changes_layout(0);

		for (uint32_t i = 0; i < sheet->rows->len; i++) {
			const struct diff_row *row = sheet->rows->pdata[i];

			if (row->verdict && (!best || interest(row, own) > interest(best, view))) {
				best = row;
				view = own;
			}
		}
	}
	if (!best)
		return g_strdup("No row below changed by more than noise.");

	struct value span = span_of(best);
	g_autofree char *figures = evidence(best, view, share_of_time);
	g_autofree char *where =
		view == VIEW_FUNCTIONS ? cell_text(FIELD_FUNCTION, span, terminal, PROSE_NAME_WIDTH)
				       : cell_where(span, terminal);

	return g_strdup_printf("The %s %s is %s, %s.", nouns[view], where, verdict_name(best).text,
			       figures);
}

static void write_text(FILE *out, const struct analysis *old, const struct analysis *new,
		       struct sheet *sheets, size_t nr, bool fit_screen)
{
	struct terminal terminal = terminal_of(out);
	g_autofree char *before = summary_headline(old->profile, &terminal);
	g_autofree char *after = summary_headline(new->profile, &terminal);
	g_autofree char *answer = main_change(sheets, nr, old->share_of_time, &terminal);
	const char *caveat = old->share_of_time == new->share_of_time ? "" : UNLIKE;
	int lines = terminal_lines(&terminal, "old: ", before) +
		    terminal_lines(&terminal, "new: ", after) + 1 +
		    terminal_lines(&terminal, "", answer) + terminal_lines(&terminal, "", caveat);
	bool has_room =
		!fit_screen || text_fit_sheets(sheets, nr, &terminal,
					       lines + 1 + terminal_lines(&terminal, "", LEGEND));

	terminal_paragraph(out, &terminal, INK_PLAIN, "old: ", before);
	terminal_paragraph(out, &terminal, INK_PLAIN, "new: ", after);
	fputc('\n', out);
	terminal_paragraph(out, &terminal, INK_BOLD, "", answer);
	terminal_paragraph(out, &terminal, INK_DIM, "", caveat);
	for (size_t i = 0; i < nr; i++)
		text_write_sheet(out, &terminal, &sheets[i], old->share_of_time);
	if (has_room) {
		fputc('\n', out);
		terminal_paragraph(out, &terminal, INK_DIM, "", LEGEND);
	}
}

static struct json_object *json_head(const struct analysis *old, const struct analysis *new)
{
	struct json_object *head = json_object_new_object();

	json_object_object_add(head, "schema", json_object_new_int(SCHEMA_VERSION));
	json_object_object_add(head, "old", summary_json(old));
	json_object_object_add(head, "new", summary_json(new));
	return head;
}

void changes_write(FILE *out, const struct analysis *old, const struct analysis *new,
		   const struct report_style *given)
{
	struct report_style style = *given;
	struct sheet sheets[NR_VIEWS];
	GArray *rows[NR_VIEWS];
	size_t nr = 0;

	if (style.format == FORMAT_TEXT && !style.top)
		style.top = style.overview ? DEFAULT_ROWS : TEXT_DEFAULT_ROWS;
	for (int view = 0; view < NR_VIEWS; view++) {
		if (!(style.views & VIEW_BIT(view)))
			continue;
		rows[nr] = diff_rows(old, new, view);
		sheet_init(&sheets[nr], changes_layout(view), rows[nr], &style);
		nr++;
	}
	if (style.format == FORMAT_JSON)
		json_write(out, json_head(old, new), sheets, nr);
	else if (style.format == FORMAT_CSV)
		csv_write(out, sheets, nr);
	else
		write_text(out, old, new, sheets, nr, given->overview && !given->top);
	while (nr--) {
		sheet_deinit(&sheets[nr]);
		g_array_unref(rows[nr]);
	}
}
