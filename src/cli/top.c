/* cycbpf top: waits for keys, signals and samples, and keeps the screen up to date. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/report_opts.h"
#include "cli/target_opts.h"
#include "cli/top_feed.h"
#include "input/input.h"
#include "output/top/screen.h"
#include "output/top/top.h"

/* Refreshes are spaced so as to take at most one part in this many of a core. */
#define REFRESH_BUDGET 100
#define LONGEST_REFRESH_S 30

struct top_opts {
	struct target_opts target;
	struct report_style style;
	struct filter filter;
	struct resolve_opts resolve;
	GPtrArray *files;
};

enum waker {
	WAKER_KEYBOARD,
	WAKER_STOP,
	WAKER_RESIZE,
	NR_WAKERS
};

struct session {
	struct top *top;
	struct top_wishes wishes;
	int epoll_fd, stop_fd, resize_fd;
	uint64_t due_ns, last_cost_ns; /* of the next and of the last refresh */
};

static error_t parse_top(int key, char *arg, struct argp_state *state)
{
	struct top_opts *opts = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &opts->target;
		state->child_inputs[1] = &opts->filter;
		state->child_inputs[2] = &opts->resolve;
		return 0;
	case ARGP_KEY_ARG:
		if (state->quoted)
			return ARGP_ERR_UNKNOWN;
		g_ptr_array_add(opts->files, arg);
		return 0;
	case ARGP_KEY_END:
		if (target_opts_has_target(&opts->target) == (opts->files->len > 0))
			usage_error(state, "give either a target, such as -p PID or -- COMMAND, "
					   "or a saved profile");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int session_open(struct session *session)
{
	int keyboard_fd = screen_open();
	sigset_t resize;

	if (keyboard_fd < 0)
		return keyboard_fd;
	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	sigprocmask(SIG_BLOCK, &resize, NULL);
	session->resize_fd = signalfd(-1, &resize, SFD_CLOEXEC | SFD_NONBLOCK);
	session->epoll_fd = epoll_create1(EPOLL_CLOEXEC);

	const int fds[NR_WAKERS] = { keyboard_fd, session->stop_fd, session->resize_fd };

	for (uint32_t waker = 0; waker < NR_WAKERS; waker++)
		if (epoll_ctl(session->epoll_fd, EPOLL_CTL_ADD, fds[waker],
			      &(struct epoll_event){ EPOLLIN, { .u32 = waker } }))
			return log_error(-errno, "cannot wait for keys: %s", strerror(errno));
	return 0;
}

/* Handles whatever wakes it within the timeout. */
static void session_wait(struct session *session, int timeout_ms)
{
	struct epoll_event events[NR_WAKERS];
	struct signalfd_siginfo signal;
	int nr = epoll_wait(session->epoll_fd, events, NR_WAKERS, timeout_ms);

	for (int i = 0; i < nr; i++) {
		if (events[i].data.u32 == WAKER_STOP || events[i].events & (EPOLLHUP | EPOLLERR))
			session->wishes.quit = true;
		else if (events[i].data.u32 == WAKER_KEYBOARD)
			top_read_keys(session->top);
		else if (read(session->resize_fd, &signal, sizeof(signal)) > 0)
			screen_resize();
	}
}

static void browse(struct session *session)
{
	while (!session->wishes.quit) {
		top_draw(session->top);
		session_wait(session, -1);
	}
}

static int show(struct session *session, struct top_feed *feed, bool takes_samples)
{
	top_show(session->top, NULL);
	if (takes_samples)
		top_feed_update(feed);

	int err = top_feed_resolve(feed, session->wishes.source_lines);

	session->wishes.source_lines = false;
	top_show(session->top, err ? NULL : feed->shown);
	return err;
}

/* With that of the children that read binaries. */
static uint64_t own_cpu_ns(void)
{
	struct rusage children;
	struct timeval sum;

	getrusage(RUSAGE_CHILDREN, &children);
	timeradd(&children.ru_utime, &children.ru_stime, &sum);
	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) + sum.tv_sec * NS_PER_S + sum.tv_usec * 1000;
}

/* Shows the newest samples, and says on the screen if a large profile stretches the interval. */
static int refresh_view(struct session *session, struct top_feed *feed)
{
	uint64_t before_ns = own_cpu_ns();
	int err = show(session, feed, true);
	uint64_t cost_ns = own_cpu_ns() - before_ns;
	/* One dear refresh is only the reading of new source lines. */
	uint64_t usual_ns = MIN(cost_ns, session->last_cost_ns);
	unsigned int seconds = MIN(1 + usual_ns * REFRESH_BUDGET / NS_PER_S, LONGEST_REFRESH_S);
	g_autofree char *state = g_strdup_printf("live, every %u s", seconds);

	top_set_state(session->top, seconds > 1 ? state : "live", true);
	session->last_cost_ns = cost_ns;
	session->due_ns += seconds * NS_PER_S;
	return err;
}

static int keep_up(struct session *session, struct top_feed *feed, uint64_t now_ns)
{
	struct top_wishes *wishes = &session->wishes;

	if (wishes->restart) {
		top_show(session->top, NULL);
		top_feed_restart(feed);
		wishes->restart = wishes->source_lines = false;
		session->due_ns = now_ns + NS_PER_S;
	} else if (wishes->source_lines) {
		return show(session, feed, false);
	} else if (now_ns >= session->due_ns) {
		session->due_ns = now_ns + (wishes->pause ? NS_PER_S : 0);
		return wishes->pause ? 0 : refresh_view(session, feed);
	}
	return 0;
}

/* Until the user quits or time is up (1), or the target is gone (0). */
static int follow(struct session *session, struct top_feed *feed, uint64_t duration_ns)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t end_ns = duration_ns ? now_ns + duration_ns : UINT64_MAX;

	session->due_ns = now_ns + NS_PER_S;
	top_set_state(session->top, "live", true);
	for (;;) {
		uint64_t wake_ns = CLAMP(session->due_ns, now_ns, end_ns);

		top_draw(session->top);

		int alive = capture_poll(feed->capture, (int)((wake_ns - now_ns) / NS_PER_MS + 1),
					 session->epoll_fd);

		session_wait(session, 0);
		now_ns = clock_ns(CLOCK_MONOTONIC);
		if (alive <= 0 || session->wishes.quit || now_ns >= end_ns)
			return alive;

		int err = keep_up(session, feed, now_ns);

		if (err)
			return err;
	}
}

static int watch(struct session *session, struct top_feed *feed, uint64_t duration_ns)
{
	int alive = follow(session, feed, duration_ns);

	if (alive < 0 || session->wishes.quit)
		return alive < 0 ? alive : 0;
	capture_stop(feed->capture);
	top_set_state(session->top, alive ? "time is up" : "the target has exited", false);
	session->wishes.source_lines = true;

	int err = show(session, feed, true);

	if (!err)
		browse(session);
	return err;
}

static int run_session(const struct top_opts *opts, const struct profile *saved)
{
	struct session session = { .epoll_fd = -1, .resize_fd = -1, .stop_fd = stop_signals_fd() };
	struct top_feed feed = { 0 };
	int err = MIN(session.stop_fd, 0);

	session.top = top_new(&opts->style, &opts->filter, &session.wishes);
	if (!err && !saved)
		err = top_feed_init(&feed, &opts->target.capture, &opts->resolve);
	if (!err)
		err = session_open(&session);
	if (!err && saved) {
		top_show(session.top, saved);
		browse(&session);
	} else if (!err) {
		err = watch(&session, &feed, opts->target.duration_ns);
	}
	screen_close();
	top_free(session.top, err);
	top_feed_deinit(&feed);
	close(session.epoll_fd);
	close(session.resize_fd);
	close(session.stop_fd);
	return err;
}

static int run_top(int argc, char **argv)
{
	const struct argp_child children[] = {
		{ .argp = &target_argp }, { .argp = &filter_argp }, { .argp = &binary_argp }, { 0 }
	};
	const struct argp argp = {
		.parser = parse_top,
		.args_doc = "-p PID | -a | --cgroup PATH | --container ID\n-- COMMAND...\nFILE...",
		.doc = "Show hot blocks, loops and functions on a full screen, live or from a "
		       "saved profile. Press ? there for the keys.\v"
		       "Examples:\n"
		       "  cycbpf top -p 4242         watch a running process\n"
		       "  cycbpf top -- ./server     launch a command and watch it\n"
		       "  cycbpf top server.cyc      browse a saved profile",
		.children = children,
	};
	g_autoptr(GPtrArray) files = g_ptr_array_new_null_terminated(0, NULL, true);
	struct top_opts opts = { .files = files };
	struct profile *saved = NULL;

	command_parse(&argp, argc, argv, &opts);
	opts.resolve.want = WANT_ALL;
	opts.target.capture.collect = analysis_collects(TOP_VIEWS);

	const struct input_opts input = { opts.resolve, opts.target.capture.collect, 0 };
	int err = screen_check();

	if (!err && files->len)
		err = input_load((char **)files->pdata, &input, &saved);
	if (!err)
		err = run_session(&opts, saved);
	profile_free(saved);
	target_opts_deinit(&opts.target);
	filter_opts_deinit(&opts.filter);
	binary_opts_deinit(&opts.resolve);
	return err;
}

COMMAND(top, .name = "top", .summary = "Watch a target live, or browse a profile", .run = run_top);
