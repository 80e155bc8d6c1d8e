#include "binary/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/unit.h"

#define MEMORY_LIMIT (64U << 20)
#define PAGE 4096

static GBytes *verdict(bool passed)
{
	return passed ? g_bytes_new("yes", 3) : NULL;
}

static int serve_copy(void *fd, const void *question)
{
	return *(const char *)question == '?' ? dup(*(int *)fd) : -1;
}

static int run_for(GBytes *(*work)(void *), void *data, uint64_t max_ns)
{
	struct sandbox_job job = { work, serve_copy, data, 1, MEMORY_LIMIT, max_ns };
	g_autoptr(GBytes) answer = NULL;
	int err = sandbox_run(&job, &answer);

	if (!err)
		assert_memory_equal(g_bytes_get_data(answer, NULL), "yes", 3);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	return err;
}

static int run(GBytes *(*work)(void *), void *data)
{
	return run_for(work, data, 60 * NS_PER_S);
}

static int page_of_file(void)
{
	int fd = memfd_create("test", 0);

	assert_int_equal(ftruncate(fd, PAGE), 0);
	return fd;
}

static GBytes *count_descriptors(void *unused G_GNUC_UNUSED)
{
	struct stat st;
	int nr = 0;

	for (int fd = 0; fd < 1024; fd++)
		nr += !fstat(fd, &st);
	return verdict(nr == 1);
}

static GBytes *look_for_mapping(void *page)
{
	return verdict(madvise(page, PAGE, MADV_NORMAL) && errno == ENOMEM);
}

static void child_inherits_no_descriptor_or_shared_memory(void **state G_GNUC_UNUSED)
{
	int fd = page_of_file();
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	assert_int_equal(run(count_descriptors, NULL), 0);
	assert_int_equal(run(look_for_mapping, page), 0);
	munmap(page, PAGE);
	close(fd);
}

static GBytes *try_to_reach_out(void *unused G_GNUC_UNUSED)
{
	int pair[2];

	return verdict(open("/proc/self/status", O_RDONLY) < 0 &&
		       socketpair(AF_UNIX, SOCK_STREAM, 0, pair) && kill(0, 0));
}

static void child_cannot_open_or_signal(void **state G_GNUC_UNUSED)
{
	assert_int_equal(run(try_to_reach_out, NULL), 0);
}

static GBytes *ask_once(void *unused G_GNUC_UNUSED)
{
	return verdict(sandbox_ask("?", 1) < 0);
}

static int read_child_status(void *status, const void *question G_GNUC_UNUSED)
{
	g_autofree char *child = NULL;

	if (!g_file_get_contents("/proc/thread-self/children", &child, NULL, NULL))
		return -1;

	g_autofree char *path = g_strdup_printf("/proc/%s/status", g_strstrip(child));

	g_file_get_contents(path, status, NULL, NULL);
	return -1;
}

static void child_has_no_privileges(void **state G_GNUC_UNUSED)
{
	char *status = NULL;
	struct sandbox_job job = { ask_once, read_child_status, &status,
				   1,	     MEMORY_LIMIT,	60 * NS_PER_S };
	g_autoptr(GBytes) answer = NULL;

	assert_int_equal(sandbox_run(&job, &answer), 0);
	if (!status) {
		print_message("this kernel does not list a process's children\n");
		skip();
		return;
	}
	assert_null(strstr(status, "Uid:\t0\t"));
	assert_non_null(strstr(status, "CapPrm:\t0000000000000000"));
	assert_non_null(strstr(status, "NoNewPrivs:\t1"));
	g_free(status);
}

static GBytes *allocate(void *unused G_GNUC_UNUSED)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS, access = PROT_READ | PROT_WRITE;

	return verdict(mmap(NULL, MEMORY_LIMIT / 2, access, flags, -1, 0) != MAP_FAILED &&
		       mmap(NULL, MEMORY_LIMIT, access, flags, -1, 0) == MAP_FAILED);
}

static GBytes *spin(void *flag)
{
	while (*(volatile bool *)flag)
		;
	return NULL;
}

static void memory_and_time_are_limited(void **state G_GNUC_UNUSED)
{
	assert_int_equal(run(allocate, NULL), 0);
	assert_int_equal(run_for(spin, &(bool){ true }, 50 * NS_PER_MS), -ETIME);
}

/* The second question has the parent empty the file. */
static GBytes *read_shrunken_file(void *unused G_GNUC_UNUSED)
{
	const volatile char *page =
		mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, sandbox_ask("?", 1), 0);

	if (page == MAP_FAILED || *page)
		return NULL;
	sandbox_ask("!", 1);
	return verdict(!*page);
}

static int serve_then_shrink(void *fd, const void *question)
{
	if (*(const char *)question == '!')
		assert_int_equal(ftruncate(*(int *)fd, 0), 0);
	return serve_copy(fd, question);
}

static void shrinking_file_ends_only_the_child(void **state G_GNUC_UNUSED)
{
	int fd = page_of_file();
	struct sandbox_job job = { read_shrunken_file, serve_then_shrink, &fd, 1,
				   MEMORY_LIMIT,       60 * NS_PER_S };
	GBytes *answer;

	assert_int_equal(sandbox_run(&job, &answer), -EFAULT);
	close(fd);
}

static GBytes *take_lock(void *lock)
{
	g_mutex_lock(lock);
	return verdict(true);
}

static void lock_held_at_the_fork_is_noticed(void **state G_GNUC_UNUSED)
{
	static GMutex lock;

	g_mutex_lock(&lock);
	assert_int_equal(run(take_lock, &lock), -EDEADLK);
	g_mutex_unlock(&lock);
	assert_int_equal(run(take_lock, &lock), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(child_inherits_no_descriptor_or_shared_memory),
		cmocka_unit_test(child_cannot_open_or_signal),
		cmocka_unit_test(child_has_no_privileges),
		cmocka_unit_test(memory_and_time_are_limited),
		cmocka_unit_test(shrinking_file_ends_only_the_child),
		cmocka_unit_test(lock_held_at_the_fork_is_noticed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
