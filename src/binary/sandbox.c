#include "binary/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define CHANNEL_FD 3
#define NOBODY 65534
#define MAX_ANSWER_SIZE (256U << 20)
#define MAX_QUESTIONS 256

#ifdef __x86_64__
#define OWN_AUDIT_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_AUDIT_ARCH AUDIT_ARCH_AARCH64
#endif

enum message_kind {
	MESSAGE_QUESTION,
	MESSAGE_ANSWER,
	MESSAGE_NO_ANSWER
};

struct message_header {
	uint64_t kind, size;
};

/* One byte, which may carry a descriptor. */
struct parcel {
	char byte;
	struct iovec vector;
	struct msghdr message;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void parcel_init(struct parcel *parcel, bool with_room)
{
	*parcel = (struct parcel){
		.vector = { &parcel->byte, 1 },
		.message = { .msg_iov = &parcel->vector,
			     .msg_iovlen = 1,
			     .msg_control = parcel->control,
			     .msg_controllen = with_room ? sizeof(parcel->control) : 0 },
	};
}

/* The child blocks every signal, so its writes are never cut short. */
static void send_message(enum message_kind kind, const void *data, size_t size)
{
	struct message_header header = { kind, size };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)data, size } };

	if (writev(CHANNEL_FD, parts, G_N_ELEMENTS(parts)) < 0)
		_exit(EXIT_FAILURE);
}

int sandbox_ask(const void *question, size_t size)
{
	struct parcel parcel;
	int fd = -1;

	send_message(MESSAGE_QUESTION, question, size);
	parcel_init(&parcel, true);
	if (recvmsg(CHANNEL_FD, &parcel.message, 0) == 1 && CMSG_FIRSTHDR(&parcel.message))
		memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&parcel.message)), sizeof(fd));
	return fd;
}

/* A shared mapping of a BPF map or ring is as good as its descriptor. */
static bool unmap_shared_memory(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	g_autofree char *line = NULL;
	size_t room = 0;

	if (!maps)
		return false;
	while (getline(&line, &room, maps) > 0) {
		char *at;
		uintptr_t start = strtoul(line, &at, 16), end = strtoul(at + 1, &at, 16);

		if (at[strlen(" rwx")] == 's')
			munmap((void *)start, end - start);
	}
	return !fclose(maps);
}

static void lower_limit(int resource, uint64_t most)
{
	struct rlimit limit;

	getrlimit(resource, &limit);
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, most);
	setrlimit(resource, &limit);
}

static bool set_limits(const struct sandbox_job *job)
{
	g_autofree char *status = NULL;

	if (!g_file_get_contents("/proc/self/status", &status, NULL, NULL))
		return false;

	const char *inherited_kib = strstr(status, "\nVmData:");
	int score_fd = open("/proc/self/oom_score_adj", O_WRONLY);

	/* If memory runs out before the limit does, it is the child that should go. */
	if (score_fd >= 0) {
		dprintf(score_fd, "1000");
		close(score_fd);
	}
	if (!inherited_kib)
		return false;
	lower_limit(RLIMIT_DATA,
		    (strtoull(strchr(inherited_kib, ':') + 1, NULL, 10) << 10) + job->max_memory);
	lower_limit(RLIMIT_CPU, job->max_ns / NS_PER_S + 1);
	lower_limit(RLIMIT_CORE, 0);
	return true;
}

/* Changing user takes a capability that a container may lack; the rest cannot be refused. */
static bool drop_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_setgroups, 0, NULL);
	syscall(SYS_setresgid, NOBODY, NOBODY, NOBODY);
	syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY);
	return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_DUMPABLE, 0) &&
	       !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_PDEATHSIG, SIGKILL);
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, then_skip, else_skip)                                                      \
	BPF_JUMP(BPF_JMP | BPF_JEQ, value, then_skip, else_skip)
#define RETURN(action) BPF_STMT(BPF_RET, action)
#define ALLOW(call) IF_EQUAL(SYS_##call, 0, 1), RETURN(SECCOMP_RET_ALLOW)

/* Other calls fail and do not kill: libdw tries to open files that the DWARF names. */
static bool restrict_system_calls(void)
{
	struct sock_filter filter[] = {
		LOAD(arch),
		IF_EQUAL(OWN_AUDIT_ARCH, 1, 0),
		RETURN(SECCOMP_RET_KILL_PROCESS),
		LOAD(nr),
		ALLOW(read),
		ALLOW(pread64),
		ALLOW(lseek),
		ALLOW(fstat),
		ALLOW(newfstatat),
		ALLOW(close),
		ALLOW(writev),
		ALLOW(recvmsg),
		ALLOW(brk),
		ALLOW(mmap),
		ALLOW(mremap),
		ALLOW(munmap),
		ALLOW(mprotect),
		ALLOW(madvise),
		ALLOW(clock_gettime),
		ALLOW(exit_group),
		/* A wait, for a lock that another thread held at the fork, would never end. */
		IF_EQUAL(SYS_futex, 0, 4),
		LOAD(args[1]),
		IF_EQUAL(FUTEX_WAKE_PRIVATE, 0, 1),
		RETURN(SECCOMP_RET_ALLOW),
		RETURN(SECCOMP_RET_KILL_PROCESS),
		RETURN(SECCOMP_RET_ERRNO | EPERM),
	};
	struct sock_fprog program = { G_N_ELEMENTS(filter), filter };

	/* EINVAL is a kernel without seccomp. */
	return !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			&program) ||
	       errno == EINVAL || errno == ENOSYS;
}

G_NORETURN static void run_child(const struct sandbox_job *job, int channel)
{
	sigset_t all;

	/* Ctrl-C reaches the whole process group, and ends sampling, not the report. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	if (dup2(channel, CHANNEL_FD) < 0)
		_exit(EXIT_FAILURE);
	closefrom(CHANNEL_FD + 1);
	for (int fd = 0; fd < CHANNEL_FD; fd++)
		close(fd);
	if (!unmap_shared_memory() || !set_limits(job) || !drop_privileges() ||
	    !restrict_system_calls())
		_exit(EXIT_FAILURE);

	GBytes *answer = job->work(job->data);

	if (answer)
		send_message(MESSAGE_ANSWER, g_bytes_get_data(answer, NULL),
			     g_bytes_get_size(answer));
	else
		send_message(MESSAGE_NO_ANSWER, NULL, 0);
	_exit(EXIT_SUCCESS);
}

static int receive(int channel, void *data, size_t size, uint64_t deadline_ns)
{
	struct pollfd waiting = { .fd = channel, .events = POLLIN };

	while (size) {
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

		if (now_ns >= deadline_ns)
			return -ETIME;
		if (poll(&waiting, 1, (int)((deadline_ns - now_ns) / NS_PER_MS) + 1) <= 0)
			continue;

		ssize_t got = TEMP_FAILURE_RETRY(read(channel, data, size));

		if (got <= 0)
			return -EFAULT;
		data = (char *)data + got;
		size -= got;
	}
	return 0;
}

static void give_descriptor(int channel, int fd)
{
	struct parcel parcel;

	parcel_init(&parcel, fd >= 0);
	if (fd >= 0) {
		struct cmsghdr *control = (struct cmsghdr *)parcel.control;

		control->cmsg_len = CMSG_LEN(sizeof(fd));
		control->cmsg_level = SOL_SOCKET;
		control->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(control), &fd, sizeof(fd));
	}
	sendmsg(channel, &parcel.message, MSG_NOSIGNAL | MSG_DONTWAIT);
	if (fd >= 0)
		close(fd);
}

static int serve_child(const struct sandbox_job *job, int channel, GBytes **answer)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + job->max_ns;

	for (int i = 0; i < MAX_QUESTIONS; i++) {
		struct message_header header;
		int err = receive(channel, &header, sizeof(header), deadline_ns);

		if (err)
			return err;
		if (header.kind == MESSAGE_NO_ANSWER)
			return -ENODATA;
		if (header.kind == MESSAGE_ANSWER ? header.size > MAX_ANSWER_SIZE
						  : header.size != job->question_size)
			return -EFAULT;

		g_autofree void *data = g_malloc(header.size);

		err = receive(channel, data, header.size, deadline_ns);
		if (err)
			return err;
		if (header.kind == MESSAGE_ANSWER) {
			*answer = g_bytes_new_take(g_steal_pointer(&data), header.size);
			return 0;
		}

		uint64_t asked_ns = clock_ns(CLOCK_MONOTONIC);

		give_descriptor(channel, job->serve(job->data, data));
		deadline_ns += clock_ns(CLOCK_MONOTONIC) - asked_ns;
	}
	return -EFAULT;
}

/* Returns the signal that ended it, or 0. */
static int end_child(pid_t child)
{
	int status = 0;

	/* If we may not signal its new user, the child ends at its limit on CPU time. */
	kill(child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

int sandbox_run(const struct sandbox_job *job, GBytes **answer)
{
	int channel[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		return -errno;

	pid_t child = fork();
	int err = child < 0 ? -errno : 0;

	if (!child)
		run_child(job, channel[1]);
	close(channel[1]);
	if (!err)
		err = serve_child(job, channel[0], answer);
	close(channel[0]);
	if (child > 0 && end_child(child) == SIGSYS && err)
		return -EDEADLK;
	return err;
}
