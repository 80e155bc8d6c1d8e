#include "output/html/data.h"

#include <string.h>

#include "output/findings.h"
#include "output/html/html.h"
#include "output/html/listings.h"
#include "output/sheet.h"
#include "output/summary.h"

#define COMMON_KEYS "file line container core_type share "

/* The page's views, and which of their fields it shows. */
static const struct {
	enum view view;
	const char *keys;
} page_views[] = {
	{ VIEW_BLOCKS, COMMON_KEYS "end count instructions executions avg_cycles avg_ns ipc "
				   "min_cycles max_cycles histogram" },
	{ VIEW_LOOPS, COMMON_KEYS "depth first last trips trip_shares cycles_per_iteration "
				  "ns_per_iteration entries_per_second" },
	{ VIEW_FUNCTIONS, COMMON_KEYS "comm samples" },
	{ VIEW_BRANCHES, COMMON_KEYS "count taken_share mispredicted_share" },
};

static GArray *choose_fields(enum view view, const char *keys)
{
	static const struct field place = FIELD("", NULL, FIELD_PLACE, ROW(place));
	static const struct field to =
		FIELD("to_", NULL, FIELD_PLACE, offsetof(struct branch_row, to));
	g_auto(GStrv) names = g_strsplit(keys, " ", -1);
	GArray *fields = g_array_new(true, true, sizeof(struct field));

	g_array_append_val(fields, place);
	for_each_field(field, view_layout(view)->fields)
		if (field->name && g_strv_contains((const char *const *)names, field->name))
			g_array_append_vals(fields, field, 1);
	if (view == VIEW_BRANCHES)
		g_array_append_val(fields, to);
	return fields;
}

static void pack_view(struct packer *packer, const struct analysis *analysis, enum view view,
		      const char *keys, struct report_style style)
{
	g_autoptr(GArray) fields = choose_fields(view, keys);
	struct sheet sheet;

	/* The chart and the relative shares need every function. */
	if (view == VIEW_FUNCTIONS)
		style.percent_limit = style.top = 0;
	sheet_init(&sheet, view_layout(view), analysis->rows[view], &style);
	pack_rows(packer, sheet.layout->key, (const struct field *)fields->data, sheet.rows);
	sheet_deinit(&sheet);
}

/* What relative shares of branches are taken of, whichever rows --top has left out. */
static void pack_branch_sums(struct packer *packer, const GArray *branches)
{
	static const struct field fields[] = {
		FIELD("", NULL, FIELD_PLACE, ROW(place)),
		FIELD("container", NULL, FIELD_TEXT, ROW(container)),
		FIELD("share", NULL, FIELD_PERCENT, ROW(share)),
		{ 0 },
	};
	g_autoptr(GArray) sums = g_array_new(false, false, sizeof(struct row));
	struct table indexes;

	table_init(&indexes, 3, 3, TABLE_NO_CAP);
	for (uint32_t i = 0; i < branches->len; i++) {
		const struct row *branch = row_at(branches, i);
		uint32_t index =
			table_index(&indexes, TABLE_GET(&indexes, (uintptr_t)branch->place.binary,
							(uintptr_t)branch->place.function,
							(uintptr_t)branch->container));

		if (index == sums->len)
			g_array_append_vals(sums, branch, 1);
		else
			g_array_index(sums, struct row, index).share.value += branch->share.value;
	}
	table_deinit(&indexes);

	g_autoptr(GPtrArray) rows = pack_pointers(sums);

	pack_rows(packer, "branch_sums", fields, rows);
}

/* A frame of a call stack, or the samples at one address under one such frame. */
struct call_row {
	struct place place;
	uint64_t frame, weight;
};

static void add_call(GArray *calls, const struct profile *profile, loc_t loc, bool is_return,
		     uint64_t frame, uint64_t weight)
{
	const struct binary *binary = profile_binary(profile, loc);
	uint64_t address = profile_address(profile, loc);
	/* A call that never returns may be the last instruction of its function. */
	const struct function *function = binary_function(binary, address - is_return);
	struct call_row row = { { binary, function, address }, frame, weight };

	g_array_append_val(calls, row);
}

static void pack_calls(struct packer *packer, const char *key, const GArray *calls)
{
	static const struct field fields[] = {
		FIELD("", NULL, FIELD_PLACE, offsetof(struct call_row, place)),
		FIELD("frame", NULL, FIELD_COUNT, offsetof(struct call_row, frame)),
		FIELD("weight", NULL, FIELD_COUNT, offsetof(struct call_row, weight)),
		{ 0 },
	};
	g_autoptr(GPtrArray) rows = pack_pointers(calls);

	pack_rows(packer, key, fields, rows);
}

static void pack_callers(struct packer *packer, const struct analysis *analysis)
{
	const struct profile *profile = analysis->profile;
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct call_row));
	g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(struct call_row));

	table_for_each(const struct frame_row, frame, &profile->tables[TABLE_FRAMES])
		add_call(frames, profile, frame->address, true, frame->caller, 0);
	table_for_each(const struct stack_row, stack, &profile->tables[TABLE_STACKS])
		if (filter_passes_context(analysis->filter,
					  profile_context(profile, stack->context)))
			add_call(stacks, profile, stack->ip, false, stack->frame, stack->weight);
	pack_calls(packer, "frames", frames);
	pack_calls(packer, "stacks", stacks);
}

static void pack_summary(struct packer *packer, const struct analysis *analysis,
			 const struct report_style *style)
{
	const struct terminal page = { .columns = G_MAXUINT16, .unicode = true };
	g_autofree char *headline = summary_headline(analysis->profile, &page);
	g_autofree char *caveats = summary_caveats(analysis, &page);
	struct place place;
	g_autofree char *answer = findings_answer(analysis, &page, &place);
	g_auto(GStrv) list = findings_list(analysis, &page);
	g_autofree char *findings = g_strjoinv(" ", list);
	unsigned int asked = style->views & HTML_VIEWS;

	pack_text(packer, "headline", headline);
	pack_text(packer, "answer", answer ?: "");
	pack_text(packer, "findings", findings);
	pack_text(packer, "caveats", caveats);
	pack_text(packer, "share_of", analysis->share_of_time ? "time" : "executions");
	pack_text(packer, "view", view_names[asked ? __builtin_ctz(asked) : VIEW_BLOCKS]);
	pack_flag(packer, "sorted", style->sort);
}

static void pack_all(struct packer *packer, const struct analysis *analysis,
		     const struct report_style *style)
{
	pack_summary(packer, analysis, style);
	for (size_t i = 0; i < G_N_ELEMENTS(page_views); i++)
		pack_view(packer, analysis, page_views[i].view, page_views[i].keys, *style);
	pack_branch_sums(packer, analysis->rows[VIEW_BRANCHES]);
	pack_callers(packer, analysis);
	listings_pack(packer, analysis);
}

void html_write_data(FILE *out, const struct analysis *analysis, const struct report_style *style)
{
	struct packer *packer = packer_new(out);
	struct filter filter = *analysis->filter;
	struct analysis *absolute = NULL;

	/* The page has a switch, and works out relative shares from absolute ones. */
	pack_flag(packer, "relative", filter.relative);
	if (filter.relative) {
		filter.relative = false;
		absolute = analysis_new(analysis->profile, &filter, HTML_VIEWS);
	}
	pack_all(packer, absolute ?: analysis, style);
	packer_finish(packer);
	analysis_free(absolute);
}
