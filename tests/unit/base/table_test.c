#include "support/unit.h"

#include <glib.h>

#include "base/table.h"

static void rows_keep_their_order_until_the_cap(void **state G_GNUC_UNUSED)
{
	struct table table;

	table_init(&table, 2, 3, 1000);
	assert_null(TABLE_FIND(&table, 0, 0));
	for (uint64_t i = 0; i < 3000; i++)
		((uint64_t *)TABLE_GET(&table, i % 1000, i % 1000 << 48))[2]++;
	assert_null(TABLE_GET(&table, 1000, 0));
	assert_int_equal(table.nr, 1000);
	for (uint64_t i = 0; i < 1000; i++) {
		uint64_t *row = TABLE_FIND(&table, i, i << 48);

		assert_int_equal(table_index(&table, row), i);
		assert_int_equal(row[2], 3);
	}
	table_deinit(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(rows_keep_their_order_until_the_cap) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
