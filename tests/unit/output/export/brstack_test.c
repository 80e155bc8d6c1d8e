#include "output/export/brstack.h"

#include <errno.h>
#include <unistd.h>

#include "support/unit.h"

#define MMAP_LINE(pid, start)                                                                      \
	" " #pid " PERF_RECORD_MMAP2 " #pid "/" #pid ": [" #start                                  \
	"(0x1000) @ 0x2000 00:00 0 0]: r-xp /a?b\n"

static void add_window(struct brstack_writer *writer, pid_t pid, bool ahead,
		       const struct branch_entry *entries, uint32_t nr)
{
	struct processes *processes = processes_new();
	struct binary *binary = binary_new(BINARY_FILE, "/a\nb");
	struct window window = { .stream = &(struct stream){ .ahead = ahead },
				 .pid = pid,
				 .entries = entries,
				 .nr_entries = nr };

	processes_map(processes, 12345, &(struct mapping){ 0x1000, 0x2000, 0x2000, binary });
	brstack_writer_add(&window, processes, writer);
	brstack_writer_add(&window, processes, writer);
	binary_unref(binary);
	processes_free(processes);
}

static void assert_written(pid_t pid, bool ahead, const struct branch_entry *entries, uint32_t nr,
			   const char *expected)
{
	g_autofree char *path = NULL, *text = NULL;
	struct brstack_writer *writer;

	close(g_file_open_tmp(NULL, &path, NULL));
	assert_true(g_file_set_contents(path, "earlier text", -1, NULL));
	assert_int_equal(brstack_writer_open(path, &writer), 0);
	add_window(writer, pid, ahead, entries, nr);
	assert_int_equal(brstack_writer_close(writer), 0);
	assert_true(g_file_get_contents(path, &text, NULL, NULL));
	unlink(path);
	assert_string_equal(text, expected);
}

static void test_look_ahead_is_written_newest_first_and_unjudged(void **state G_GNUC_UNUSED)
{
	const struct branch_entry entries[] = { { 0x1010, 0x1020, 0 }, { 0x1030, 0x1040, 0 } };

	assert_written(
		12345, true, entries, 2,
		MMAP_LINE(12345,
			  0x1000) "12345  0x1030/0x1040/-/-/-/0/  0x1010/0x1020/-/-/-/0/ \n"
				  "12345  0x1030/0x1040/-/-/-/0/  0x1010/0x1020/-/-/-/0/ \n");
}

static void test_recorded_flags_are_kept(void **state G_GNUC_UNUSED)
{
	const struct branch_entry entries[] = {
		{ 1, 2, ENTRY_MISPREDICTED | 7 << ENTRY_CYCLES_SHIFT },
		{ 3, 4, ENTRY_WRONG_PATH },
		{ 5, 6, ENTRY_PREDICTED | ENTRY_NOT_TAKEN },
	};

	assert_written(101, false, entries, 3,
		       "  101  0x1/0x2/M/-/-/7/  0x5/0x6/PN/-/-/0/ \n"
		       "  101  0x1/0x2/M/-/-/7/  0x5/0x6/PN/-/-/0/ \n");
}

static void test_a_run_without_windows_leaves_the_file(void **state G_GNUC_UNUSED)
{
	assert_written(100, true, NULL, 0, "earlier text");
}

static void test_a_full_disk_is_reported(void **state G_GNUC_UNUSED)
{
	struct brstack_writer *writer;

	assert_int_equal(brstack_writer_open("/dev/full", &writer), 0);
	add_window(writer, 100, true, &(struct branch_entry){ 1, 2, 0 }, 1);
	assert_int_equal(brstack_writer_close(writer), -ENOSPC);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_look_ahead_is_written_newest_first_and_unjudged),
		cmocka_unit_test(test_recorded_flags_are_kept),
		cmocka_unit_test(test_a_run_without_windows_leaves_the_file),
		cmocka_unit_test(test_a_full_disk_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
