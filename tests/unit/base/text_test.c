#include "support/unit.h"

#include <glib.h>

#include "base/text.h"

static void controls_and_bad_bytes_become_visible(void **state G_GNUC_UNUSED)
{
	g_autofree char *text = text_printable("a\033[2J\n\xc2\x9b\xe2\x80\xaez\xff \xc3\xa9");

	assert_string_equal(text, "a?[2J???z\xef\xbf\xbd \xc3\xa9");
}

static void durations_parse(void **state G_GNUC_UNUSED)
{
	static const char *const wrong[] = {
		"", "s", "0", "-1s", "10x", "1e3", "0x10", "1 s", "nan", "1.2.3", "99999999999999h"
	};
	uint64_t ns;

	assert_int_equal(text_to_duration("500ms", &ns), 0);
	assert_int_equal(ns, 500000000);
	assert_int_equal(text_to_duration("1.5", &ns), 0);
	assert_int_equal(ns, 1500000000);
	assert_int_equal(text_to_duration("2m", &ns), 0);
	assert_int_equal(ns, 120000000000);
	for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
		assert_int_not_equal(text_to_duration(wrong[i], &ns), 0);
}

static void sizes_parse(void **state G_GNUC_UNUSED)
{
	uint64_t bytes;

	assert_int_equal(text_to_size("2GiB", &bytes), 0);
	assert_int_equal(bytes, 2ULL << 30);
	assert_int_not_equal(text_to_size("2X", &bytes), 0);
}

static void only_near_words_are_suggested(void **state G_GNUC_UNUSED)
{
	static const char *const words[] = { "blocks", "loops", "branches", NULL };

	assert_string_equal(text_nearest("lopos", words), "loops");
	assert_string_equal(text_nearest("Block", words), "blocks");
	assert_null(text_nearest("history", words));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_and_bad_bytes_become_visible),
		cmocka_unit_test(durations_parse),
		cmocka_unit_test(sizes_parse),
		cmocka_unit_test(only_near_words_are_suggested),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
