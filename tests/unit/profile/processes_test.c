#include "support/unit.h"

#include "profile/processes.h"

static uint64_t offset_at(const struct processes *processes, pid_t pid, uint64_t runtime_addr)
{
	const struct mapping *mapping =
		process_mapping(processes_find(processes, pid), runtime_addr);

	return mapping ? mapping->offset + runtime_addr - mapping->start : 0;
}

static void mappings_follow_overlap_fork_and_exec(void **state G_GNUC_UNUSED)
{
	struct processes *processes = processes_new();
	struct binary *binary = binary_new(BINARY_FILE, "/a");

	processes_map(processes, 1, &(struct mapping){ 0x1000, 0x5000, 0x100000, binary });
	processes_map(processes, 1, &(struct mapping){ 0x2000, 0x3000, 0x200000, binary });
	binary_unref(binary);
	assert_int_equal(offset_at(processes, 1, 0xfff), 0);
	assert_int_equal(offset_at(processes, 1, 0x1fff), 0x100fff);
	assert_int_equal(offset_at(processes, 1, 0x2000), 0x200000);
	assert_int_equal(offset_at(processes, 1, 0x3000), 0x102000);
	assert_int_equal(offset_at(processes, 1, 0x5000), 0);

	processes_fork(processes, 1, 2);
	processes_exec(processes, 1);
	assert_int_equal(offset_at(processes, 1, 0x2000), 0);
	assert_int_equal(offset_at(processes, 2, 0x2000), 0x200000);
	processes_exit(processes, 2);
	assert_null(processes_find(processes, 2));
	processes_free(processes);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		mappings_follow_overlap_fork_and_exec) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
