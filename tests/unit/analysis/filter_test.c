/* Random recordings under random filters: a filter selects rows, and changes no share's meaning. */
#include "support/unit.h"

#include "analysis/analysis.h"
#include "support/script.h"

#define ALL_VIEWS (VIEW_BIT(NR_VIEWS) - 1)
#define NR_SEEDS 24
#define TOLERANCE 1e-6

static const char *const events[] = { "taken", "cycles period=1000", "cpu-clock period=1000" };
static const char *const functions[] = { "f", "g", "h" };
static const char *const comms[] = { "a", "b", "c" };

#define PICK(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

/* Each process calls f, g, h and code without a name in turn, and each of those has a loop. */
static struct profile *random_profile(GRand *random)
{
	g_autoptr(GString) script = g_string_new(NULL);
	int most_cycles = g_rand_boolean(random) * 30;

	g_string_printf(script, "event %s\n", PICK(random, events));
	for (size_t i = 0; i < G_N_ELEMENTS(comms); i++) {
		g_string_append_printf(script,
				       "process %zu %s; map self; map /lib/other 0x1000 0x1000\n"
				       "trace every=%d depth=%d %d*(",
				       i + 1, comms[i], g_rand_int_range(random, 7, 40),
				       g_rand_int_range(random, 4, 33),
				       g_rand_int_range(random, 20, 90));
		for (size_t j = 0; j < G_N_ELEMENTS(functions); j++) {
			const char *name = functions[j];
			int cycles = most_cycles ? g_rand_int_range(random, 1, most_cycles) : 0;

			g_string_append_printf(script,
					       " 0x1040>%s:%d %d*( %s+30>%s+8:%d ) %s+40>0x1000:%d"
					       " 2*( 0x1020>0x1010:%d )",
					       name, cycles, g_rand_int_range(random, 1, 20), name,
					       name, cycles, name, cycles, cycles);
		}
		g_string_append(script, " )\n");
	}
	return script_profile(script->str);
}

/* Deals the names out to two lists, neither of them empty. */
static void split(GRand *random, const char *const names[3], char *one[3], char *other[3])
{
	int alone = g_rand_int_range(random, 0, 3);

	one[0] = (char *)names[alone];
	other[0] = (char *)names[(alone + 1) % 3];
	other[1] = (char *)names[(alone + 2) % 3];
}

/* The sum of the shares of the rows that pass a filter's --symbols and --dsos. */
static double total(const struct analysis *analysis, enum view view, const struct filter *filter)
{
	double sum = 0;

	for (uint32_t i = 0; i < analysis->rows[view]->len; i++) {
		const struct row *row = row_at(analysis->rows[view], i);

		if (filter_passes_place(filter, &row->place))
			sum += row->share.value;
	}
	return sum;
}

static void check_view(const struct analysis *absolute, const struct analysis *relative,
		       enum view view, double factor)
{
	const GArray *rows = absolute->rows[view];
	struct filter none = { 0 };

	assert_int_equal(rows->len, relative->rows[view]->len);
	for (uint32_t i = 0; i < rows->len; i++) {
		const struct row *row = row_at(rows, i), *twin = row_at(relative->rows[view], i);

		assert_true(filter_passes_place(absolute->filter, &row->place));
		assert_true(twin->share.value >= row->share.value - TOLERANCE);
		assert_true(twin->share.value <= 100 + TOLERANCE);
		if (view != VIEW_LOOPS && view != VIEW_HISTORY)
			assert_float_equal(row->share.value * factor, twin->share.value, 1e-4);
	}
	assert_true(total(absolute, view, &none) > 0);
}

/* Relative shares are the absolute ones, scaled up to add to 100. */
static struct analysis *analyse_both_ways(const struct profile *profile,
					  const struct filter *filter)
{
	struct filter other = *filter;

	other.relative = true;

	struct analysis *absolute = analysis_new(profile, filter, ALL_VIEWS);
	struct analysis *relative = analysis_new(profile, &other, ALL_VIEWS);

	for (int view = 0; view < NR_VIEWS; view++)
		check_view(absolute, relative, view, 100 / total(absolute, view, filter));
	analysis_free(relative);
	return absolute;
}

static void check_profile(GRand *random, const struct profile *profile)
{
	char *some_comms[3] = { 0 }, *other_comms[3] = { 0 }, *some[3] = { 0 }, *others[3] = { 0 };

	split(random, comms, some_comms, other_comms);
	split(random, functions, some, others);

	const struct filter filters[] = {
		{ .comms = some_comms },
		{ .comms = other_comms },
		{ .symbols = others },
		{ .dsos = (char *[]){ "other", NULL } },
		{ .comms = other_comms, .symbols = some },
	};
	struct filter none = { 0 };
	struct analysis *whole = analysis_new(profile, &none, ALL_VIEWS),
			*part[G_N_ELEMENTS(filters)];

	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
		part[i] = analyse_both_ways(profile, &filters[i]);
	for (int view = 0; view < NR_VIEWS; view++) {
		/* A place keeps its absolute share. */
		assert_float_equal(total(part[2], view, &none), total(whole, view, &filters[2]),
				   1e-4);
		assert_float_equal(total(part[3], view, &none), total(whole, view, &filters[3]),
				   1e-4);
		assert_float_equal(total(part[4], view, &none), total(part[1], view, &filters[4]),
				   1e-4);

		/* The processes add up to the whole, but for spots to which one has no path. */
		double rest = total(whole, view, &none) - total(part[0], view, &none) -
			      total(part[1], view, &none);

		assert_true(rest > -1e-4 && (rest < 1e-4 || view == VIEW_HISTORY));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
		analysis_free(part[i]);
	analysis_free(whole);
}

static void filters_keep_shares_consistent(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 1; seed <= NR_SEEDS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		struct profile *profile = random_profile(random);

		check_profile(random, profile);
		profile_free(profile);
	}
}

static void a_container_goes_by_its_name_pod_or_the_start_of_its_id(void **state G_GNUC_UNUSED)
{
	struct filter filter = { .containers = (char *[]){ "3f2a", "web", "shop", NULL } };

	assert_true(filter_passes_context(&filter, &(struct context){ .container = "3f2a9c01" }));
	assert_true(filter_passes_context(&filter, &(struct context){ .container = "web" }));
	assert_true(filter_passes_context(&filter,
					  &(struct context){ .container = "01", .pod = "shop" }));
	assert_false(
		filter_passes_context(&filter, &(struct context){ .container = "web.service" }));
	assert_false(filter_passes_context(&filter, &(struct context){ .comm = "web" }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(filters_keep_shares_consistent),
		cmocka_unit_test(a_container_goes_by_its_name_pod_or_the_start_of_its_id),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
