#include "agent/agent.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/server.h"
#include "agent/writer.h"
#include "base/clock.h"
#include "base/log.h"

#define BEAT_NS NS_PER_S
#define RETRY_NS (50 * NS_PER_MS)
#define MIN_CLOCK_STEP_NS (10 * NS_PER_S)

struct agent {
	const struct agent_opts *opts;
	int stop_fd, order_fd, wake_fd, listen_fd;
	union endpoint endpoint;
	char *token;
	struct archive *archive;
	struct metrics *metrics;
	struct orders *orders;
	struct capture *capture;
	struct server *server;
	struct writer *writer;

	uint64_t cut_ns; /* where the latest slice ended */
	uint64_t interval_end_ns;
	uint64_t clock_steps_ns; /* what the time of day has jumped by, modulo 2^64 */
	bool late;
};

/* capture_poll() wakes for one descriptor, so this joins two. */
static int open_wakeups(struct agent *agent)
{
	struct epoll_event readable = { .events = EPOLLIN };

	agent->order_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	agent->wake_fd = epoll_create1(EPOLL_CLOEXEC);
	if (agent->order_fd < 0 || agent->wake_fd < 0 ||
	    epoll_ctl(agent->wake_fd, EPOLL_CTL_ADD, agent->order_fd, &readable) ||
	    epoll_ctl(agent->wake_fd, EPOLL_CTL_ADD, agent->stop_fd, &readable))
		return log_error(-errno, "cannot wait for events: %s", strerror(errno));
	return 0;
}

/* All that a mistyped option can make fail, before anything is sampled or launched. */
static int prepare(struct agent *agent)
{
	const struct agent_opts *opts = agent->opts;
	int err = opts->token_path ? token_read(opts->token_path, &agent->token) : 0;

	if (err)
		return err;
	if (opts->listen) {
		agent->listen_fd = endpoint_listen(&agent->endpoint);
		if (agent->listen_fd < 0)
			return agent->listen_fd;
	}
	err = archive_open(&opts->archive, &agent->archive);
	return err ? err : open_wakeups(agent);
}

static int start_threads(struct agent *agent)
{
	agent->metrics = metrics_new();
	agent->orders = orders_new(agent->order_fd);
	if (agent->opts->listen) {
		g_autofree char *address = endpoint_text(&agent->endpoint);
		int err = server_start(agent->listen_fd, agent->token, agent->metrics,
				       agent->orders, &agent->server);

		if (err)
			return err;
		agent->listen_fd = -1;
		log_note("listening on http://%s", address);
	}
	agent->writer =
		writer_start(agent->archive, agent->orders, agent->server ? agent->metrics : NULL);
	log_note("writing a profile to %s every %g s", agent->opts->archive.dir,
		 (double)agent->opts->every_ns / NS_PER_S);
	return 0;
}

/*
 * A capture counts on from the time of day at its start. An agent outlives that: it may start
 * before the clock is set, or its host may be suspended. --since must still find its files.
 */
static void follow_clock(struct agent *agent, struct profile *profile)
{
	uint64_t off_ns = clock_ns(CLOCK_REALTIME) - (profile->end_ns + agent->clock_steps_ns);

	if (MIN(off_ns, -off_ns) > MIN_CLOCK_STEP_NS)
		agent->clock_steps_ns += off_ns;
	profile->start_ns += agent->clock_steps_ns;
	profile->end_ns += agent->clock_steps_ns;
}

static void cut(struct agent *agent, uint64_t now_ns, bool last)
{
	struct slice slice = {
		.profile = capture_take(agent->capture),
		.from_ns = agent->cut_ns,
		.to_ns = now_ns,
		.ends_interval = last || now_ns >= agent->interval_end_ns,
		.last = last,
	};

	follow_clock(agent, slice.profile);
	writer_push(agent->writer, &slice);
	agent->cut_ns = now_ns;
	if (!slice.ends_interval)
		return;
	/* An interval that ran late is followed by a whole one, not by a sliver. */
	agent->interval_end_ns += agent->opts->every_ns;
	if (agent->interval_end_ns < now_ns + agent->opts->every_ns / 2)
		agent->interval_end_ns = now_ns + agent->opts->every_ns;
	agent->late = false;
}

/* Returns when to look again. While the writer is behind, samples add up where they are. */
static uint64_t cut_if_due(struct agent *agent, uint64_t now_ns)
{
	uint64_t order_ns = orders_next_cut(agent->orders, agent->cut_ns);
	uint64_t due_ns = MIN(agent->interval_end_ns, order_ns);

	if (now_ns < due_ns)
		return due_ns;
	if (!writer_is_behind(agent->writer)) {
		cut(agent, now_ns, false);
		return now_ns;
	}
	if (now_ns >= agent->interval_end_ns && !agent->late) {
		agent->late = true;
		metrics_count(agent->metrics, EVENT_INTERVAL_LATE);
	}
	return now_ns + RETRY_NS;
}

static bool told_to_stop(const struct agent *agent)
{
	return poll(&(struct pollfd){ .fd = agent->stop_fd, .events = POLLIN }, 1, 0) > 0;
}

static int sample(struct agent *agent)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t end_ns = agent->opts->duration_ns ? now_ns + agent->opts->duration_ns : UINT64_MAX;
	int alive = 1;

	agent->cut_ns = now_ns;
	agent->interval_end_ns = now_ns + agent->opts->every_ns;
	while (alive > 0 && now_ns < end_ns && !told_to_stop(agent)) {
		uint64_t next_ns = cut_if_due(agent, now_ns);
		uint64_t wait_ns = MIN(MIN(next_ns, end_ns) - now_ns, BEAT_NS);

		alive = capture_poll(agent->capture, (int)((wait_ns + NS_PER_MS - 1) / NS_PER_MS),
				     agent->wake_fd);
		eventfd_read(agent->order_fd, &(eventfd_t){ 0 });
		metrics_beat(agent->metrics);
		now_ns = clock_ns(CLOCK_MONOTONIC);
	}
	capture_stop(agent->capture);
	cut(agent, now_ns, true);

	int err = writer_finish(agent->writer);

	return alive < 0 ? alive : err;
}

static void deinit(struct agent *agent)
{
	const int fds[] = { agent->order_fd, agent->wake_fd, agent->listen_fd };

	server_free(agent->server);
	capture_free(agent->capture);
	orders_free(agent->orders);
	metrics_free(agent->metrics);
	archive_free(agent->archive);
	g_free(agent->token);
	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

int agent_run(const struct agent_opts *opts, const struct capture_opts *capture, int stop_fd)
{
	struct agent agent = {
		.opts = opts,
		.endpoint = opts->endpoint,
		.stop_fd = stop_fd,
		.order_fd = -1,
		.wake_fd = -1,
		.listen_fd = -1,
	};
	int err = prepare(&agent);

	if (!err)
		err = capture_start(capture, &agent.capture);
	if (!err) {
		/* Only now, so that a launched command does not inherit it. */
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
		err = start_threads(&agent);
	}
	if (!err)
		err = sample(&agent);
	deinit(&agent);
	return err;
}
