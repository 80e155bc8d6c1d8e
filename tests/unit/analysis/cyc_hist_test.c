/* The expected records were read from perf's memory and reports, for the same samples. */
#include "support/unit.h"

#include "analysis/cyc_hist.h"
#include "support/script.h"

/*
 * Folds a script's samples. Each record is a line: END: HAVE_START START CYCLES NUM SPARK,SPARK
 * RESET CYCLES_AGGR NUM_AGGR MIN MAX SHARE, with addresses as offsets in their function.
 */
static void expect(const char *samples, const char *expected)
{
	g_autofree char *script = g_strconcat("map self;", samples, NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	struct profile *profile = script_profile(script);
	struct filter filter = { 0 };
	struct analysis *analysis = analysis_new(profile, &filter, VIEW_BIT(VIEW_CYC_HIST));
	const GArray *rows = analysis->rows[VIEW_CYC_HIST];

	for (uint32_t i = 0; i < rows->len; i++) {
		const struct cyc_hist_row *row = row_at(rows, i);
		const struct function *function = row->row.place.function;

		if (!function)
			continue;
		g_string_append_printf(
			text, "%s%s+%lu: %d %lu %lu %lu %lu,%lu %d %lu %lu %lu %lu %.2f%%",
			text->len ? "\n" : "", function->name,
			row->row.place.address - function->address, row->have_start,
			row->start - (row->have_start ? function->address : 0), row->cycles,
			row->num, row->cycles_spark[0], row->cycles_spark[1], row->reset,
			row->cycles_aggr, row->num_aggr, row->cycles_min, row->cycles_max,
			row->row.share.value);
	}
	analysis_free(analysis);
	profile_free(profile);
	assert_string_equal(text->str, expected);
}

static void the_longest_block_wins(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *arrives, *record;
	} steps[] = {
		{ "block ?..f+32:7;", "f+32: 0 0 7 1 7,0 0 7 1 7 7 100.00%" },
		{ "block f+16..f+32:4;", "f+32: 1 16 4 1 4,0 1 11 2 4 7 100.00%" },
		{ "block f+16..f+32:6;", "f+32: 1 16 10 2 4,6 1 17 3 4 7 100.00%" },
		{ "block f+8..f+32:10;", "f+32: 1 8 10 1 10,6 2 27 4 4 10 100.00%" },
		{ "block f+16..f+32:3;", "f+32: 1 8 10 1 10,6 2 30 5 3 10 100.00%" },
		{ "block ?..f+32:5;", "f+32: 1 8 10 1 10,6 2 35 6 3 10 100.00%" },
		{ "block f+8..f+32:20;", "f+32: 1 8 30 2 10,20 2 55 7 3 20 100.00%" },
	};
	g_autoptr(GString) forward = g_string_new(NULL), backward = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
		g_string_append(forward, steps[i].arrives);
		g_string_prepend(backward, steps[i].arrives);
		expect(forward->str, steps[i].record);
	}
	expect(backward->str, "f+32: 1 8 30 2 20,10 0 55 7 3 20 100.00%");
}

static void shares_are_of_all_cycles(void **state G_GNUC_UNUSED)
{
	expect("block f+8..f+32:10; block f+8..f+32:20; block f+8..f+32:30; block f+40..f+48:5",
	       "f+32: 1 8 60 3 10,20 0 60 3 10 30 92.31%\n"
	       "f+48: 1 40 5 1 5,0 0 5 1 5 5 7.69%");
	expect("block f+8..f+32:5; sample 0x1000>f:15", "f+32: 1 8 5 1 5,0 0 5 1 5 5 25.00%");
	expect("block f+8..f+32:1; block f+16..f+32:89; block f+40..f+48:10",
	       "f+32: 1 8 1 1 1,0 0 90 2 1 89 90.00%\n"
	       "f+48: 1 40 10 1 10,0 0 10 1 10 10 10.00%");
}

static void some_starts_are_unknown(void **state G_GNUC_UNUSED)
{
	static const char record[] = "f+32: 0 0 5 1 5,0 0 5 1 5 5 100.00%";

	expect("block f+32..f+32:5", record);
	expect("block f+48..f+32:5", record);
	expect("event cycles filter=call; block f+8..f+32:5", record);
	expect("block f+8..g+32:5", "g+32: 0 0 5 1 5,0 0 5 1 5 5 100.00%");
}

static void entries_without_cycles_only_start_blocks(void **state G_GNUC_UNUSED)
{
	expect("sample f+48>f+62:6 f+32>f+40:0 f+4>f+16:5", "f+48: 1 40 6 1 6,0 0 6 1 6 6 54.55%\n"
							    "f+4: 0 0 5 1 5,0 0 5 1 5 5 45.45%");
}

static void a_sample_whose_newest_entry_has_no_cycles_is_ignored(void **state G_GNUC_UNUSED)
{
	expect("sample f+48>f:0 f+32>f+40:99 f+4>f+8:99; block f+8..f+32:5",
	       "f+32: 1 8 5 1 5,0 0 5 1 5 5 100.00%");
}

/* perf has these records too, but its report finds only those in a branch's target. */
static void a_function_that_is_no_target_is_shown(void **state G_GNUC_UNUSED)
{
	expect("sample f+32>g:5 g+9>g+1:15", "g+9: 0 0 15 1 15,0 0 15 1 15 15 75.00%\n"
					     "f+32: 0 0 5 1 5,0 0 5 1 5 5 25.00%");
}

static void doubled_and_saturated_entries_count(void **state G_GNUC_UNUSED)
{
	expect("sample f+32>f+40:65535 f+32>f+40:65535 h>f+8",
	       "f+32: 1 8 65535 1 65535,0 0 131070 2 65535 65535 100.00%");
}

static void records_are_shared_by_processes_and_events(void **state G_GNUC_UNUSED)
{
	expect("event cycles; block f+16..f+32:4 x=20; process 2 other; map self;"
	       "event instructions; block f+8..f+32:9 period=77; event cycles; block f+8..f+32:3",
	       "f+32: 1 8 12 2 9,3 1 92 22 3 9 100.00%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_longest_block_wins),
		cmocka_unit_test(shares_are_of_all_cycles),
		cmocka_unit_test(some_starts_are_unknown),
		cmocka_unit_test(entries_without_cycles_only_start_blocks),
		cmocka_unit_test(a_sample_whose_newest_entry_has_no_cycles_is_ignored),
		cmocka_unit_test(a_function_that_is_no_target_is_shown),
		cmocka_unit_test(doubled_and_saturated_entries_count),
		cmocka_unit_test(records_are_shared_by_processes_and_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
