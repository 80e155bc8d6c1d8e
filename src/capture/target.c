#include "capture/target.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/cgroup.h"
#include "capture/proc.h"

#define EXIT_CANNOT_RUN 127

static bool has_ended(int pidfd)
{
	return poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, 0) > 0;
}

/* Takes over what pidfd_open() has just returned. */
static int add_process(struct target *target, pid_t pid, int pidfd)
{
	if (pidfd < 0)
		return log_error(-errno, "cannot watch process %d: %s", pid, strerror(errno));
	for (uint32_t i = 0; i < target->pids->len; i++)
		if (g_array_index(target->pids, pid_t, i) == pid)
			return close(pidfd);
	g_array_append_val(target->pids, pid);
	g_array_append_val(target->pidfds, pidfd);
	if (has_ended(pidfd))
		return log_error(-ESRCH, "process %d has already ended", pid);
	return 0;
}

/* Takes a thread's ID for its process's, as top -H shows those. */
static int add_by_id(struct target *target, pid_t id)
{
	int pidfd = pidfd_open(id, 0);

	if (pidfd >= 0 || errno == EMFILE)
		return add_process(target, id, pidfd);

	g_autofree char *status = proc_read(id, "status");
	const char *field = status ? strstr(status, "\nTgid:") : NULL;

	if (!field)
		return log_error(-ESRCH, "no process has the ID %d; pgrep NAME finds a program's",
				 id);

	pid_t pid = (pid_t)strtol(field + strlen("\nTgid:"), NULL, 10);

	if (pid != id)
		log_note("%d is a thread: profiling all of its process, %d", id, pid);
	return add_process(target, pid, pidfd_open(pid, 0));
}

static int add_processes(struct target *target, const GArray *ids)
{
	for (uint32_t i = 0; i < ids->len; i++) {
		int err = add_by_id(target, g_array_index(ids, pid_t, i));

		if (err)
			return err;
	}

	pid_t first = g_array_index(target->pids, pid_t, 0);
	g_autofree char *name = proc_comm(first);

	target->title = g_strdup_printf("%s (pid %d)", name ? name : "?", first);
	if (target->pids->len > 1) {
		g_autofree char *one = target->title;

		target->title = g_strdup_printf("%s and %u more", one, target->pids->len - 1);
	}
	return 0;
}

/* Only once a command has been forked, so that it keeps the user's limit. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* If cycbpf ends before it opens the gate, the command never starts. */
G_GNUC_NORETURN static void run_command(const struct capture_opts *opts, int gate_fd)
{
	sigset_t none;
	char go;

	if (read(gate_fd, &go, 1) != 1)
		_exit(EXIT_CANNOT_RUN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	if (opts->command_stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(opts->command[0], opts->command);

	int err = errno;

	send(gate_fd, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(EXIT_CANNOT_RUN);
}

static int fork_command(struct target *target, const struct capture_opts *opts)
{
	g_autofree char *name = g_path_get_basename(opts->command[0]);
	int gate[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return log_error(-errno, "cannot start %s: %s", name, strerror(errno));

	pid_t pid = fork();
	int err = errno;

	if (!pid) {
		close(gate[0]);
		run_command(opts, gate[1]);
	}
	raise_file_limit();
	close(gate[1]);
	target->gate_fd = gate[0];
	if (pid < 0)
		return log_error(-err, "cannot start %s: %s", name, strerror(err));
	target->command = opts->command[0];
	target->title = g_strdup_printf("%s (pid %d)", name, pid);
	return add_process(target, pid, pidfd_open(pid, 0));
}

int target_init(struct target *target, const struct capture_opts *opts)
{
	*target = (struct target){ .pids = g_array_new(false, false, sizeof(pid_t)),
				   .pidfds = g_array_new(false, false, sizeof(int)),
				   .cgroup_fd = -1,
				   .gate_fd = -1 };
	if (!proc_is_ours())
		return log_error(-ENOENT,
				 "/proc is not that of this PID namespace; mount one that is");
	if (opts->command)
		return fork_command(target, opts);
	raise_file_limit();
	if (opts->pids)
		return add_processes(target, opts->pids);
	if (opts->all) {
		target->title = g_strdup("all processes");
		return 0;
	}
	target->title = opts->cgroup ? g_strconcat("cgroup ", opts->cgroup, NULL)
				     : g_strconcat("container ", opts->container, NULL);
	target->cgroup_fd =
		opts->cgroup ? cgroup_open(opts->cgroup) : cgroup_open_container(opts->container);
	return MIN(target->cgroup_fd, 0);
}

void target_deinit(struct target *target)
{
	if (target->gate_fd >= 0) {
		close(target->gate_fd);
		if (target->pids->len)
			waitpid(g_array_index(target->pids, pid_t, 0), NULL, 0);
	} else if (target->command && target_lives(target)) {
		log_note("%s is still running", target->title);
	}
	for (uint32_t i = 0; i < target->pidfds->len; i++)
		close(g_array_index(target->pidfds, int, i));
	if (target->cgroup_fd >= 0)
		close(target->cgroup_fd);
	g_array_unref(target->pids);
	g_array_unref(target->pidfds);
	g_free(target->title);
}

int target_release(struct target *target)
{
	int err = 0;

	if (target->gate_fd < 0)
		return 0;
	/* A successful exec closes the other end. */
	if (send(target->gate_fd, "", 1, MSG_NOSIGNAL) == 1 &&
	    TEMP_FAILURE_RETRY(read(target->gate_fd, &err, sizeof(err))) > 0)
		return log_error(-err, "cannot run %s: %s", target->command, strerror(err));
	close(target->gate_fd);
	target->gate_fd = -1;
	return 0;
}

void target_watch(const struct target *target, int epoll_fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLONESHOT };

	for (uint32_t i = 0; i < target->pidfds->len; i++)
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, g_array_index(target->pidfds, int, i), &event);
}

static void reap_command(const struct target *target)
{
	int status;

	if (waitpid(g_array_index(target->pids, pid_t, 0), &status, WNOHANG) <= 0)
		return;
	if (WIFEXITED(status) && WEXITSTATUS(status))
		log_note("%s exited with status %d", target->title, WEXITSTATUS(status));
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT)
		log_note("%s ended on a signal: %s", target->title, strsignal(WTERMSIG(status)));
}

bool target_lives(struct target *target)
{
	GArray *pidfds = target->pidfds;

	if (target->cgroup_fd >= 0)
		return !faccessat(target->cgroup_fd, "cgroup.procs", F_OK, 0);
	/* One living process is enough, so only the last is looked at. */
	while (pidfds->len && has_ended(g_array_index(pidfds, int, pidfds->len - 1))) {
		close(g_array_index(pidfds, int, pidfds->len - 1));
		g_array_set_size(pidfds, pidfds->len - 1);
		if (target->command)
			reap_command(target);
	}
	return pidfds->len || !target->pids->len;
}

static int by_id(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

GArray *target_threads(const struct target *target)
{
	GArray *tids = g_array_new(false, false, sizeof(pid_t));

	for (uint32_t i = 0; i < target->pids->len; i++)
		proc_threads(g_array_index(target->pids, pid_t, i), tids);
	g_array_sort(tids, by_id);
	return tids;
}
