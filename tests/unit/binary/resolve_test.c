/* Live binaries: this program's own file, vDSO and kernel, and a child's JIT map. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary/image.h"
#include "support/unit.h"

static volatile sig_atomic_t nr_children;

static void count_child(int signal G_GNUC_UNUSED)
{
	nr_children++;
}

__attribute__((noinline)) static int first_target(int x)
{
	return x * 3;
}

__attribute__((noinline)) static int other_target(int x)
{
	return x * 5;
}

static int to_offset(struct dl_phdr_info *info, size_t size G_GNUC_UNUSED, void *data)
{
	uint64_t *place = data;

	for (const Elf64_Phdr *header = info->dlpi_phdr;; header++) {
		uint64_t at = *place - info->dlpi_addr - header->p_vaddr;

		if (header->p_type == PT_LOAD && at < header->p_filesz) {
			*place = header->p_offset + at;
			return 1;
		}
	}
}

static uint64_t offset_of(int (*function)(int))
{
	uint64_t place = (uintptr_t)function;

	dl_iterate_phdr(to_offset, &place);
	return place;
}

/* A live copy of this program, in which a symbol may have its first letter changed. */
static struct binary *copy_of_self(const char *renamed)
{
	struct binary *binary = binary_new(BINARY_FILE, "/nowhere/prog");
	g_autofree char *bytes = NULL;
	size_t size;

	assert_true(g_file_get_contents("/proc/self/exe", &bytes, &size, NULL));
	for (char *at = bytes;
	     renamed && (at = memmem(at, bytes + size - at, renamed, strlen(renamed) + 1));)
		*at = 'X';
	binary->live = true;
	binary->fd = memfd_create("copy", 0);
	assert_int_equal(write(binary->fd, bytes, size), size);
	return binary;
}

static const struct function *resolve(struct binary *binary, uint64_t offset, unsigned int want)
{
	struct resolve_request request = { binary, &offset, 1 };

	assert_int_equal(binaries_resolve(&request, 1, &(struct resolve_opts){ .want = want }), 0);
	return binary_function(binary, binary_address(binary, offset));
}

static const char *name_at(struct binary *binary, uint64_t offset)
{
	const struct function *function = resolve(binary, offset, 0);

	return function && function->name ? function->name : "";
}

static void what_is_known_is_not_read_again(void **state G_GNUC_UNUSED)
{
	g_autoptr(binary_t) binary = copy_of_self(NULL);
	uint64_t offset = offset_of(first_target), no_function = 1;

	nr_children = 0;
	for (int i = 0; i < 3; i++) {
		assert_string_equal(name_at(binary, offset + i), "first_target");
		assert_string_equal(name_at(binary, no_function), "");
	}
	assert_int_equal(nr_children, 2);
	assert_null(resolve(binary, offset, 0)->code);

	const struct function *function = resolve(binary, offset, WANT_ALL);

	assert_memory_equal(function->code, first_target, function->size);
	assert_true(g_str_has_suffix(binary_line(binary, function->address)->file, __FILE__));
	resolve(binary, offset, WANT_LINES);
	assert_int_equal(nr_children, 3);
}

static void emptied_file_keeps_what_was_read(void **state G_GNUC_UNUSED)
{
	g_autoptr(binary_t) binary = copy_of_self(NULL);

	name_at(binary, offset_of(first_target));
	assert_int_equal(ftruncate(binary->fd, 0), 0);
	assert_string_equal(name_at(binary, offset_of(other_target)), "");
	nr_children = 0;
	assert_string_equal(name_at(binary, offset_of(other_target)), "");
	assert_string_equal(name_at(binary, offset_of(first_target)), "first_target");
	assert_int_equal(nr_children, 0);
}

static void lost_file_is_not_sought_by_path(void **state G_GNUC_UNUSED)
{
	g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
	g_autoptr(binary_t) binary = binary_new(BINARY_FILE, path);
	g_autoptr(binary_t) saved = NULL;

	binary->live = true;
	assert_string_equal(name_at(binary, offset_of(first_target)), "");

	g_autoptr(GBytes) packed = binary_pack(&(struct resolve_request){ binary, NULL, 0 }, true);

	assert_int_equal(
		binary_unpack(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), &saved), 0);
	assert_string_equal(name_at(saved, offset_of(first_target)), "");
}

static void absorbed_names_give_way_to_the_file(void **state G_GNUC_UNUSED)
{
	g_autoptr(binary_t) victim = copy_of_self(NULL);
	g_autoptr(binary_t) tenant = copy_of_self("other_target");

	assert_false(binary_same(victim, tenant));
	name_at(victim, offset_of(first_target));
	assert_string_equal(name_at(tenant, offset_of(other_target)), "Xther_target");
	assert_true(binary_same(victim, tenant));
	assert_int_equal(binary_hash(victim), binary_hash(tenant));
	binary_absorb(victim, tenant);
	assert_string_equal(name_at(victim, offset_of(other_target)), "other_target");
	assert_false(binary_same(victim, tenant));
}

static void large_image_forgets_what_is_unused(void **state G_GNUC_UNUSED)
{
	struct image *image = image_new();

	for (uint64_t i = 0; i < 1000; i++) {
		struct function function = { i << 12, 1000, image_string(image, "f"), NULL,
					     g_malloc0(1000) };

		image_append(image, &function)->used_ns = i;
		if (i == 10)
			image_trim(image, 990);
		assert_int_equal(image->functions->len, i + 1);
	}
	image_trim(image, 990);
	assert_int_equal(image->functions->len, 10);
	assert_string_equal(image_function(image, 995 << 12)->function.name, "f");
	image_free(image);
}

static void vdso_is_named(void **state G_GNUC_UNUSED)
{
	g_autoptr(binary_t) binary = binary_new(BINARY_VDSO, "[vdso]");
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void *function = vdso ? dlsym(vdso, "__vdso_clock_gettime") : NULL;
	uint64_t offset = (uintptr_t)function - getauxval(AT_SYSINFO_EHDR);

	if (!function) {
		print_message("there is no x86 vDSO\n");
		skip();
	}
	binary->live = true;
	assert_true(g_str_has_suffix(name_at(binary, offset), "clock_gettime"));
}

static void kernel_is_named(void **state G_GNUC_UNUSED)
{
	g_autoptr(binary_t) binary = binary_new(BINARY_KERNEL, "[kernel]");
	g_autofree char *symbols = NULL;

	g_file_get_contents("/proc/kallsyms", &symbols, NULL, NULL);

	const char *line = symbols ? strstr(symbols, " T vfs_read\n") : NULL;
	uint64_t address = line ? strtoull(line - 16, NULL, 16) : 0;

	if (!address) {
		print_message("kallsyms hides its addresses\n");
		skip();
	}
	binary->live = true;
	assert_int_equal(resolve(binary, (address + 4) << 16 >> 16, 0)->address, address);
	assert_string_equal(name_at(binary, address << 16 >> 16), "vfs_read");
}

/* As PID 1 with a /tmp of its own, adds a line to its map for each byte it gets, and answers. */
static int play_jit(void *data)
{
	const int *channel = data;
	char byte = 0;

	close(channel[0]);
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("none", "/tmp", "tmpfs", 0, NULL))
		_exit(1);
	while (write(channel[1], &byte, 1) == 1 && read(channel[1], &byte, 1) == 1)
		dprintf(open("/tmp/perf-1.map", O_CREAT | O_APPEND | O_WRONLY, 0644),
			"1000 10 compiled_%c\n", byte);
	_exit(0);
}

static void compile(int channel, char letter)
{
	assert_int_equal(write(channel, &letter, 1), 1);
	assert_int_equal(read(channel, &letter, 1), 1);
}

static void jit_map_is_found_in_a_container_even_after_exit(void **state G_GNUC_UNUSED)
{
	static char stack[1 << 18] __attribute__((aligned(16)));
	g_autoptr(binary_t) binary = binary_new(BINARY_ANON, "[anon]");
	int channel[2];
	char ready;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, channel), 0);

	pid_t pid = clone(play_jit, stack + sizeof(stack), CLONE_NEWNS | CLONE_NEWPID | SIGCHLD,
			  channel);

	close(channel[1]);
	if (read(channel[0], &ready, 1) != 1) {
		print_message("making namespaces needs root\n");
		g_clear_pointer(&binary, binary_unref);
		skip();
	}
	binary_set_process(binary, pid);
	assert_string_equal(name_at(binary, 0x1008), "");
	compile(channel[0], 'a');
	assert_string_equal(name_at(binary, 0x1008), "compiled_a");
	nr_children = 0;
	assert_string_equal(name_at(binary, 0x1008), "compiled_a");
	assert_int_equal(nr_children, 0);
	compile(channel[0], 'b');
	close(channel[0]);
	assert_int_equal(waitpid(pid, NULL, 0), pid);
	assert_string_equal(name_at(binary, 0x1008), "compiled_b");
}

static void jit_map_of_another_user_is_refused(void **state G_GNUC_UNUSED)
{
	g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());

	if (geteuid()) {
		print_message("giving a file away needs root\n");
		skip();
	}
	assert_true(g_file_set_contents(path, "1000 10 compiled\n", -1, NULL));
	for (uid_t owner = 0; owner < 2; owner++) {
		g_autoptr(binary_t) binary = binary_new(BINARY_ANON, "[anon]");

		assert_int_equal(chown(path, owner, 0), 0);
		binary_set_process(binary, getpid());
		assert_string_equal(name_at(binary, 0x1008), owner ? "" : "compiled");
	}
	unlink(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_known_is_not_read_again),
		cmocka_unit_test(emptied_file_keeps_what_was_read),
		cmocka_unit_test(lost_file_is_not_sought_by_path),
		cmocka_unit_test(absorbed_names_give_way_to_the_file),
		cmocka_unit_test(large_image_forgets_what_is_unused),
		cmocka_unit_test(vdso_is_named),
		cmocka_unit_test(kernel_is_named),
		cmocka_unit_test(jit_map_is_found_in_a_container_even_after_exit),
		cmocka_unit_test(jit_map_of_another_user_is_refused),
	};

	signal(SIGCHLD, count_child);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
