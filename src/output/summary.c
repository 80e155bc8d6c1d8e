#include "output/summary.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "output/cell.h"

#define TITLE_WIDTH 36
#define MAX_WINDOW_ENDS 3 /* in text; JSON has them all */
#define FEW_SAMPLES 400
/* The 95% error of a share of one half, in points, times the root of the samples. */
#define WORST_SHARE_ERROR 98

struct reason {
	const char *name;
	uint64_t count;
};

static int compare_reasons(const void *left, const void *right)
{
	const struct reason *a = left, *b = right;

	return (a->count < b->count) - (a->count > b->count);
}

static void add_reason(GArray *reasons, const char *name, uint64_t count)
{
	struct reason reason = { name, count };

	if (count)
		g_array_append_val(reasons, reason);
}

/* A window's oldest entry starts no block, but that is how windows are and not a discard. */
static void add_flagged_runs(const struct profile *profile, GArray *reasons)
{
	uint64_t doubled = 0, interrupted = 0, impossible = 0;

	table_for_each(const struct run_row, run, &profile->tables[TABLE_RUNS]) {
		doubled += run->flags & RUN_DOUBLED ? run->count : 0;
		interrupted += run->flags & RUN_INTERRUPTED ? run->count : 0;
		if (!(run->flags & RUN_FILTERED))
			impossible += run->flags & RUN_IMPOSSIBLE ? run->count : 0;
	}
	add_reason(reasons, "doubled", doubled);
	add_reason(reasons, "interrupted", interrupted);
	add_reason(reasons, "impossible", impossible);
}

/* Commonest first. */
static GArray *reasons_of(const struct profile *profile, enum tally_group group)
{
	GArray *reasons = g_array_new(false, false, sizeof(struct reason));

	for (GTreeNode *node = g_tree_node_first(profile->tallies[group]); node;
	     node = g_tree_node_next(node))
		add_reason(reasons, g_tree_node_key(node), *(uint64_t *)g_tree_node_value(node));
	if (group == TALLY_DISCARDED)
		add_flagged_runs(profile, reasons);
	g_array_sort(reasons, compare_reasons);
	return reasons;
}

/* The stream of most samples. */
static struct stream main_stream(const struct profile *profile)
{
	g_autofree uint64_t *samples = g_new0(uint64_t, profile->contexts->len);
	uint32_t most = 0;

	table_for_each(const struct sample_row, sample, &profile->tables[TABLE_SAMPLES])
		samples[sample->context] += sample->count;
	for (uint32_t i = 0; i < profile->contexts->len; i++)
		if (samples[i] > samples[most])
			most = i;
	return profile->contexts->len ? profile_context(profile, most)->stream
				      : (struct stream){ 0 };
}

static uint64_t duration_ns(const struct profile *profile)
{
	uint64_t elapsed_ns = profile_tallied(profile, TALLY_TIME, TIME_ELAPSED);

	return elapsed_ns ?: profile->end_ns - MIN(profile->start_ns, profile->end_ns);
}

/* A time as a percentage of the target's CPU time, or NaN. */
static double share_of_cpu(const struct profile *profile, const char *name)
{
	double cpu_ns = (double)profile_tallied(profile, TALLY_TIME, TIME_USER) +
			(double)profile_tallied(profile, TALLY_TIME, TIME_KERNEL);

	if (!cpu_ns ||
	    (!strcmp(name, TIME_OVERHEAD) && !profile_tallied(profile, TALLY_TIME, name)))
		return NAN;
	return 100 * (double)profile_tallied(profile, TALLY_TIME, name) / cpu_ns;
}

char *summary_headline(const struct profile *profile, const struct terminal *terminal)
{
	static const char *const origins[] = {
		[SOURCE_SNAPSHOT] = "from branch snapshots",
		[SOURCE_RECORDS] = "from branch records",
		[SOURCE_LOOKAHEAD] = "from look-ahead",
	};
	struct stream stream = main_stream(profile);
	g_autofree char *title = cell_text(FIELD_TEXT, value_text(profile->title ?: "profile"),
					   terminal, TITLE_WIDTH);
	g_autofree char *event =
		cell_text(FIELD_TEXT, value_text(stream.event), terminal, TITLE_WIDTH);
	g_autofree char *samples = cell_count(profile->samples);
	g_autofree char *lost = cell_count(profile_tallied(profile, TALLY_LOST, NULL));
	double seconds = (double)duration_ns(profile) / NS_PER_S;
	double overhead = share_of_cpu(profile, TIME_OVERHEAD);
	GString *text = g_string_new(title);

	if (seconds >= 1e-3)
		g_string_append_printf(text, ", %.*f s", seconds < 1 ? 3 : 1, seconds);
	g_string_append_printf(text, ", %s sample%s", samples, profile->samples == 1 ? "" : "s");
	if (!profile->entries)
		g_string_append(text, " without branches");
	else if (origins[stream.source])
		g_string_append_printf(text, " %s", origins[stream.source]);
	else if (stream.event)
		g_string_append_printf(text, " of %s", event);
	g_string_append_printf(text, ", %s lost", lost);
	if (!isnan(overhead))
		g_string_append_printf(text, ", overhead ~%.1f%%", overhead);
	return g_string_free(text, false);
}

static void say_reasons(GString *text, const struct profile *profile, enum tally_group group,
			const char *subject)
{
	g_autoptr(GArray) reasons = reasons_of(profile, group);

	if (group == TALLY_WINDOW_END && reasons->len > MAX_WINDOW_ENDS) {
		struct reason *rest = &g_array_index(reasons, struct reason, MAX_WINDOW_ENDS - 1);

		rest->name = "otherwise";
		for (uint32_t i = MAX_WINDOW_ENDS; i < reasons->len; i++)
			rest->count += g_array_index(reasons, struct reason, i).count;
		g_array_set_size(reasons, MAX_WINDOW_ENDS);
	}
	for (uint32_t i = 0; i < reasons->len; i++) {
		const struct reason *reason = &g_array_index(reasons, struct reason, i);
		g_autofree char *count = cell_count(reason->count), *name = g_strdup(reason->name);

		g_string_append_printf(text, "%s %s %s%s", i ? "" : subject, count,
				       g_strdelimit(name, "_", ' '),
				       i + 1 < reasons->len ? "," : ". ");
	}
}

/* Sampling misses the kernel unless asked, and what a task runs after its last tick. */
static const char *why_unsampled(const struct profile *profile)
{
	uint64_t kernel_ns = profile_tallied(profile, TALLY_TIME, TIME_KERNEL);
	uint64_t unsampled_ns = profile_tallied(profile, TALLY_TIME, TIME_UNSAMPLED);

	return kernel_ns >= unsampled_ns / 2 && kernel_ns <= unsampled_ns
		       ? " (in the kernel; see --kernel)"
		       : " (tasks too short to sample; see -F)";
}

static bool has_filtered_stream(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->contexts->len; i++)
		if (profile_context(profile, i)->stream.filtered)
			return true;
	return false;
}

static bool has_cycles(const GArray *rows, size_t offset)
{
	for (uint32_t i = 0; rows && i < rows->len; i++)
		if (((const struct figure *)((const char *)row_at(rows, i) + offset))->kind)
			return true;
	return false;
}

/* Where cycles that no recorder counted come from, or why there are none. */
static void say_cycles(GString *text, const struct analysis *analysis)
{
	const GArray *blocks = analysis->rows[VIEW_BLOCKS], *loops = analysis->rows[VIEW_LOOPS];

	if (analysis->profile->cycles || !((blocks && blocks->len) || (loops && loops->len)))
		return;
	if (!has_cycles(blocks, offsetof(struct block_row, avg_cycles)) &&
	    !has_cycles(loops, offsetof(struct loop_row, cycles_per_iteration)))
		g_string_append(text, "Cycles were not counted, and could not be estimated. ");
	else if (analysis->clock_ghz)
		g_string_append_printf(text, "Estimated cycles are time at %.2f GHz. ",
				       analysis->clock_ghz);
}

char *summary_essentials(const struct analysis *analysis, const struct terminal *terminal)
{
	const struct profile *profile = analysis->profile;
	double unsampled = share_of_cpu(profile, TIME_UNSAMPLED);
	g_autoptr(GString) text = g_string_new(NULL);

	say_reasons(text, profile, TALLY_LOST, "Lost:");
	say_reasons(text, profile, TALLY_DISCARDED, "Discarded:");
	say_reasons(text, profile, TALLY_DROPPED, "No room for:");
	if (!isnan(unsampled))
		g_string_append_printf(text, "Not sampled: %.1f%% of the CPU time%s. ", unsampled,
				       unsampled >= 1 ? why_unsampled(profile) : "");
	if (has_filtered_stream(profile))
		g_string_append(text, "Only some branches were recorded, and those give no blocks; "
				      "record with perf record -b. ");
	if (analysis->filter->relative)
		g_string_append(text, "Shares are relative to what the filters pass. ");
	return terminal_text(terminal, g_strchomp(text->str));
}

char *summary_caveats(const struct analysis *analysis, const struct terminal *terminal)
{
	const struct profile *profile = analysis->profile;
	g_autofree char *essentials = summary_essentials(analysis, terminal);
	g_autoptr(GString) text = g_string_append_c(g_string_new(essentials), ' ');

	say_reasons(text, profile, TALLY_WINDOW_END, "Windows ended:");
	if (profile->samples && profile->samples < FEW_SAMPLES)
		g_string_append_printf(text,
				       "With so few samples, a share may be %.0f points out. ",
				       WORST_SHARE_ERROR / sqrt((double)profile->samples));
	say_cycles(text, analysis);
	if (!analysis->share_of_time)
		g_string_append(text, "Time is unknown, so shares are of executions. ");
	return terminal_text(terminal, g_strstrip(text->str));
}

static struct json_object *json_text(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	return valid ? json_object_new_string(valid) : NULL;
}

static struct json_object *json_real(double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	if (!isfinite(value))
		return NULL;
	return json_object_new_double_s(value, g_ascii_formatd(text, sizeof(text), "%.6g", value));
}

static struct json_object *json_reasons(const struct profile *profile, enum tally_group group)
{
	g_autoptr(GArray) reasons = reasons_of(profile, group);
	struct json_object *object = json_object_new_object();

	for (uint32_t i = 0; i < reasons->len; i++) {
		const struct reason *reason = &g_array_index(reasons, struct reason, i);
		g_autofree char *name = g_utf8_make_valid(reason->name, -1);

		json_object_object_add(object, name, json_object_new_uint64(reason->count));
	}
	return object;
}

static struct json_object *json_totals(const struct analysis *analysis)
{
	const struct profile *profile = analysis->profile;
	uint64_t ns = duration_ns(profile);
	const struct {
		const char *key;
		struct json_object *value;
	} members[] = {
		{ "samples", json_object_new_uint64(profile->samples) },
		{ "entries", json_object_new_uint64(profile->entries) },
		{ "cycles", json_object_new_uint64(profile->cycles) },
		{ "lost", json_object_new_uint64(profile_tallied(profile, TALLY_LOST, NULL)) },
		{ "lost_by_reason", json_reasons(profile, TALLY_LOST) },
		{ "discarded", json_reasons(profile, TALLY_DISCARDED) },
		{ "dropped", json_reasons(profile, TALLY_DROPPED) },
		{ "window_ends", json_reasons(profile, TALLY_WINDOW_END) },
		{ "share_of", json_text(analysis->share_of_time ? "time" : "executions") },
		{ "percentage", json_text(analysis->filter->relative ? "relative" : "absolute") },
		{ "seconds", json_real(ns ? (double)ns / NS_PER_S : NAN) },
		{ "overhead", json_real(share_of_cpu(profile, TIME_OVERHEAD)) },
		{ "unsampled", json_real(share_of_cpu(profile, TIME_UNSAMPLED)) },
		{ "clock_ghz", json_real(analysis->clock_ghz ?: NAN) },
	};
	struct json_object *totals = json_object_new_object();

	for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
		json_object_object_add(totals, members[i].key, members[i].value);
	return totals;
}

struct json_object *summary_json(const struct analysis *analysis)
{
	struct stream stream = main_stream(analysis->profile);
	struct json_object *summary = json_object_new_object();

	json_object_object_add(summary, "schema", json_object_new_int(SCHEMA_VERSION));
	json_object_object_add(summary, "source", json_text(source_name(stream.source)));
	json_object_object_add(summary, "title", json_text(analysis->profile->title));
	json_object_object_add(summary, "event", json_text(stream.event));
	json_object_object_add(summary, "totals", json_totals(analysis));
	return summary;
}
