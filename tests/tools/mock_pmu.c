/*
 * Drives the mock PMU in the guest.
 *
 *   mock_pmu locate        prints the module's parameters that are addresses in the kernel
 *   mock_pmu print FILE    prints the stacks of a recording, as a user-only profile should see them
 *   mock_pmu repeat FILE   does that too, and has the PMU play them over and over
 *   mock_pmu once FILE     likewise, but only once
 *   mock_pmu spin N        runs until N stacks have been played
 */
#include <bpf/btf.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/cpus.h"
#include "guest/module/mock_pmu.h"
#include "input/input.h"

#define PARAMETERS "/sys/module/mock_pmu/parameters"

static GArray *stacks;

static uint64_t user_address(uint64_t runtime_addr)
{
	return (int64_t)runtime_addr < 0 ? 0 : runtime_addr;
}

/* The linker sends the readers' windows here. */
bool __wrap_collector_add(struct collector *collector, const struct window *window);
bool __wrap_collector_add(struct collector *collector, const struct window *window)
{
	struct mock_stack stack = { .nr = MIN(window->nr_entries, MOCK_DEPTH) };

	memcpy(stack.entries, window->entries, stack.nr * sizeof(*window->entries));
	g_array_append_val(stacks, stack);
	collector_profile(collector)->samples++;
	collector_profile(collector)->entries += stack.nr;
	for (uint32_t i = 0; i < stack.nr; i++) {
		const struct branch_entry *entry = &window->entries[i];

		printf("%" PRIx64 "/%" PRIx64 "/%" PRIx64 "%c", user_address(entry->from),
		       user_address(entry->to), entry->flags & 0xfffff,
		       i + 1 < stack.nr ? ' ' : '\n');
	}
	return true;
}

static void read_stacks(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct profile *profile;

	stacks = g_array_new(false, false, sizeof(struct mock_stack));
	if (fd < 0 || input_read(fd, path, &(struct input_opts){ 0 }, &profile))
		errx(1, "cannot read %s", path);
}

static void write_whole(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY);

	if (write(fd, data, size) != (ssize_t)size || close(fd))
		err(1, "%s", path);
}

static uint64_t symbol_address(const char *symbols, const char *name)
{
	g_autofree char *ending = g_strdup_printf(" %s\n", name);
	const char *found = strstr(symbols, ending);

	if (!found)
		errx(1, "the kernel has no %s", name);
	return strtoull(found - strlen("0123456789abcdef T"), NULL, 16);
}

static uint32_t driver_field(const struct btf *btf, const char *name)
{
	const struct btf_type *type =
		btf__type_by_id(btf, btf__find_by_name_kind(btf, "cpu_hw_events", BTF_KIND_STRUCT));

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off), name))
			return btf_member_bit_offset(type, i) / 8;
	errx(1, "cpu_hw_events has no %s", name);
}

static void locate(void)
{
	g_autofree char *symbols = read_setting("/proc", "kallsyms");
	struct btf *btf = btf__load_vmlinux_btf();

	if (!symbols || !btf)
		errx(1, "cannot read the kernel's symbols and types");

	uint64_t driver = symbol_address(symbols, "cpu_hw_events");

	printf("overflow_fn=%" PRIu64 " snapshot_key=%" PRIu64 " snapshot_tramp=%" PRIu64
	       " nr_at=%" PRIu64 " users_at=%" PRIu64 "\n",
	       symbol_address(symbols, "perf_event_overflow"),
	       symbol_address(symbols, "__SCK__perf_snapshot_branch_stack"),
	       symbol_address(symbols, "__SCT__perf_snapshot_branch_stack"),
	       driver + driver_field(btf, "lbr_stack"), driver + driver_field(btf, "lbr_users"));
	btf__free(btf);
}

static void spin(long wanted)
{
	for (;;) {
		g_autofree char *played = read_setting(PARAMETERS, "played");

		if (!played || strtol(played, NULL, 10) >= wanted)
			return;
		for (volatile int i = 0; i < 2000000; i++)
			;
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "locate")) {
		locate();
	} else if (argc != 3) {
		errx(2, "usage: mock_pmu locate | print FILE | repeat FILE | once FILE | spin N");
	} else if (!strcmp(argv[1], "spin")) {
		spin(strtol(argv[2], NULL, 10));
	} else {
		read_stacks(argv[2]);
		if (!strcmp(argv[1], "print"))
			return 0;
		write_whole(PARAMETERS "/once", strcmp(argv[1], "once") ? "0" : "1", 1);
		write_whole("/dev/mock_pmu", stacks->data, stacks->len * sizeof(struct mock_stack));
	}
	return 0;
}
