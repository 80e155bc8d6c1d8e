#include "support/unit.h"

#include <math.h>

#include "output/cell.h"
#include "output/scalar.h"

static const struct {
	enum field_kind kind;
	struct figure figure;
	const char *text;
} cases[] = {
	{ FIELD_NUMBER, { FIGURE_MEASURED, 12, 12, 12 }, "12.0" },
	{ FIELD_NUMBER, { FIGURE_ESTIMATED, 12.2, 11, 13 }, "~12" },
	{ FIELD_NUMBER, { FIGURE_AT_LEAST, 31, 31, INFINITY }, ">=31" },
	{ FIELD_NUMBER, { FIGURE_MISSING, 0, 0, 0 }, "-" },
	{ FIELD_NUMBER, { FIGURE_ESTIMATED, NAN, 0, 0 }, "-" },
	{ FIELD_NUMBER, { FIGURE_ESTIMATED, 0.0031, 0, 1 }, "~0.003" },
	{ FIELD_NUMBER, { FIGURE_ESTIMATED, 9597, 0, 1e4 }, "~9600" },
	{ FIELD_NUMBER, { FIGURE_ESTIMATED, 999700, 0, 1e7 }, "~1.0M" },
	{ FIELD_INTERVAL, { FIGURE_ESTIMATED, 250, 238, 263 }, "~250 (238..263)" },
	{ FIELD_INTERVAL, { FIGURE_AT_LEAST, 31, 31, INFINITY }, ">=31" },
	{ FIELD_PERCENT, { FIGURE_MEASURED, 100.0 / 3, 30, 36 }, "33.33%" },
	{ FIELD_PERCENT, { FIGURE_ESTIMATED, 50, 40, 60 }, "~50.00%" },
	{ FIELD_PERCENT, { FIGURE_MEASURED, 0.001, 0, 1 }, "<0.01%" },
	{ FIELD_PERCENT, { FIGURE_MEASURED, 0, 0, 3 }, "~0%" },
	{ FIELD_PERCENT, { FIGURE_MEASURED, 0, 0, 0 }, "0.00%" },
	{ FIELD_CHANGE, { FIGURE_ESTIMATED, -19.3, -30, -9 }, "~-19.3%" },
};

static void a_figure_shows_how_far_it_can_be_trusted(void **state G_GNUC_UNUSED)
{
	struct terminal terminal = { .columns = 100 };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = cell_text(cases[i].kind, value_figure(cases[i].figure),
						  &terminal, terminal.columns);

		assert_string_equal(text, cases[i].text);
	}
}

static void numbers_for_programs_keep_six_digits(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GString) text = g_string_new(NULL);

	for (int i = 0; i < 20000; i++) {
		double number = pow(10, g_rand_double_range(random, -30, 30)) * (i % 2 ? 1 : -1);
		struct value value = value_figure(figure_exact(number));
		char *end;

		scalar_append(g_string_truncate(text, 0), FIELD_NUMBER, &value, ',');
		assert_true(fabs(g_ascii_strtod(text->str, &end) / number - 1) < 1e-5);
		assert_int_equal(*end, '\0');
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_figure_shows_how_far_it_can_be_trusted),
		cmocka_unit_test(numbers_for_programs_keep_six_digits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
