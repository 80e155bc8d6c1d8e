#include "agent/hottest.h"

#include <string.h>

#include "agent/exposition.h"
#include "support/unit.h"

struct fixture {
	struct analysis analysis;
	struct binary *binary;
	GPtrArray *memory;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new0(struct fixture, 1);

	fixture->analysis.share_of_time = true;
	fixture->analysis.rows[VIEW_FUNCTIONS] = g_array_new(0, 0, sizeof(struct function_row));
	fixture->analysis.rows[VIEW_LOOPS] = g_array_new(0, 0, sizeof(struct loop_row));
	fixture->binary = binary_new(BINARY_FILE, "/app");
	fixture->memory = g_ptr_array_new_with_free_func(g_free);
	return 0;
}

static int tear_down(void **state)
{
	g_autofree struct fixture *fixture = *state;

	g_array_unref(fixture->analysis.rows[VIEW_FUNCTIONS]);
	g_array_unref(fixture->analysis.rows[VIEW_LOOPS]);
	binary_unref(fixture->binary);
	g_ptr_array_unref(fixture->memory);
	return 0;
}

static void *keep(struct fixture *fixture, void *memory)
{
	g_ptr_array_add(fixture->memory, memory);
	return memory;
}

static struct row add_function(struct fixture *fixture, const char *container, const char *name,
			       double share)
{
	struct function *function = keep(fixture, g_new0(struct function, 1));
	struct function_row row = { .row = { .place = { fixture->binary, function, 0x10 },
					     .container = container,
					     .share = figure_exact(share) } };

	function->name = name;
	g_array_append_val(fixture->analysis.rows[VIEW_FUNCTIONS], row);
	return row.row;
}

static const char *text_of(struct fixture *fixture)
{
	GString *text = g_string_new(NULL);

	hottest_write(text, &fixture->analysis);
	return keep(fixture, g_string_free(text, false));
}

static int occurrences(const char *text, const char *part)
{
	int nr = 0;

	for (; (text = strstr(text, part)); text++)
		nr++;
	return nr;
}

static void test_series_are_bounded(void **state)
{
	for (int container = 0; container < 3 * HOTTEST_CONTAINERS; container++)
		for (int function = 0; function < 20; function++)
			add_function(*state, keep(*state, g_strdup_printf("c%d", container)),
				     keep(*state, g_strdup_printf("f%d", function)),
				     1e-5 * (container + 1) * (function + 1));

	const char *text = text_of(*state);

	assert_int_equal(occurrences(text, "cycbpf_function_share_ratio{"),
			 HOTTEST_CONTAINERS * HOTTEST_PER_CONTAINER);
	assert_int_equal(occurrences(text, "symbol=\"f19\""), HOTTEST_CONTAINERS);
	assert_int_equal(occurrences(text, "\"c149\""), 1 + HOTTEST_PER_CONTAINER);
	assert_int_equal(occurrences(text, "\"c0\""), 0);
}

static void test_names_stay_text(void **state)
{
	add_function(*state, "c", "a\"} 1\nb\\\xff", 50);
	assert_non_null(strstr(text_of(*state), "symbol=\"a\\\"} 1?b\\\\"));
	assert_true(g_utf8_validate(text_of(*state), -1, NULL));
}

/* Prometheus refuses a scrape that has one series twice. */
static void test_names_cut_to_the_same_label_are_one_series(void **state)
{
	add_function(*state, "c", keep(*state, g_strnfill(MAX_LABEL_CHARS + 1, 'x')), 25);
	add_function(*state, "c", keep(*state, g_strnfill(MAX_LABEL_CHARS + 2, 'x')), 50);
	assert_int_equal(occurrences(text_of(*state), "cycbpf_function_share_ratio{"), 1);
	assert_non_null(strstr(text_of(*state), "x\",share_of=\"time\"} 0.75\n"));
}

static void test_figures_say_their_kind_or_are_absent(void **state)
{
	struct fixture *fixture = *state;
	struct loop_row loop = { .row = add_function(fixture, "c", "f", 50),
				 .trips = { .kind = FIGURE_AT_LEAST, .value = 31 } };

	g_array_append_val(fixture->analysis.rows[VIEW_LOOPS], loop);
	assert_non_null(strstr(text_of(fixture), "kind=\"at_least\"} 31\n"));
	assert_null(strstr(text_of(fixture), "cycbpf_loop_iteration_seconds{"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_series_are_bounded, set_up, tear_down),
		cmocka_unit_test_setup_teardown(test_names_stay_text, set_up, tear_down),
		cmocka_unit_test_setup_teardown(test_names_cut_to_the_same_label_are_one_series,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(test_figures_say_their_kind_or_are_absent, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
