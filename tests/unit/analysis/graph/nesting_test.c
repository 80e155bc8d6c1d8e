#include "support/unit.h"

#include "support/nesting_check.h"

static void random_graphs_nest_by_definition(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct edge edges[3 * CHECKED_NODES];

	for (int round = 0; round < 3000; round++) {
		int nr_nodes = g_rand_int_range(random, 1, round % 10 ? 12 : CHECKED_NODES + 1);
		int nr_edges = g_rand_int_range(random, 0, 3 * nr_nodes);

		for (int i = 0; i < nr_edges; i++) {
			edges[i].from = g_rand_int_range(random, 0, nr_nodes);
			edges[i].to = g_rand_int_range(random, 0, nr_nodes);
		}
		assert_true(nesting_is_right(nr_nodes, round % 8, edges, nr_edges));
	}
}

/* As gcc -O0 lays a loop out: the entry jumps over the body to the test. */
static void the_header_is_the_dominator(void **state G_GNUC_UNUSED)
{
	const struct edge edges[] = { { 0, 2 }, { 1, 2 }, { 2, 1 }, { 2, 3 } };
	const bool is_root[4] = { true };
	struct nesting nesting;

	nesting_init(&nesting, 4, is_root, edges, G_N_ELEMENTS(edges));
	assert_int_equal(nesting.nr_loops, 2);
	assert_int_equal(nesting.loops[1].header, 2);
	nesting_deinit(&nesting);
}

static void a_huge_nest_is_cut_off(void **state G_GNUC_UNUSED)
{
	const uint32_t nr = 200000;
	g_autofree struct edge *edges = g_new(struct edge, 2 * (size_t)nr);
	g_autofree bool *is_root = g_new0(bool, nr);
	struct nesting nesting;

	for (uint32_t i = 0; i + 1 < nr; i++) {
		edges[i] = (struct edge){ i, i + 1 };
		edges[nr - 1 + i] = (struct edge){ nr - 1, i };
	}
	nesting_init(&nesting, nr, is_root, edges, 2 * (nr - 1));
	assert_int_equal(nesting.nr_loops, 1 + MAX_LOOP_DEPTH);
	assert_int_equal(nesting.loop_of[nr - 1], MAX_LOOP_DEPTH);
	nesting_deinit(&nesting);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_graphs_nest_by_definition),
		cmocka_unit_test(the_header_is_the_dominator),
		cmocka_unit_test(a_huge_nest_is_cut_off),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
