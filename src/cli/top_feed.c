#include "cli/top_feed.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

/*
 * Sums cannot be taken apart again, so two profiles leapfrog, and what is shown covers between one
 * and two of these spans: enough samples for trips, and yet the view follows the program.
 */
#define SPAN_NS (15 * NS_PER_S)

/*
 * The lines of one new function can cost the unpacking of a library's whole DWARF, and latecomers
 * are mostly cold, so they are read after gaps that double.
 */
#define SHORTEST_LINES_GAP_NS (4 * NS_PER_S)
#define LONGEST_LINES_GAP_NS (30 * NS_PER_S)

#define NR_STREAMS 3

/* A command that shared the terminal would write over the screen and take the keys. */
static int launch_aside(struct top_feed *feed, const struct capture_opts *opts)
{
	int log = g_file_open_tmp("cycbpf-top-XXXXXX.log", &feed->log_path, NULL);
	int saved[NR_STREAMS];

	if (log < 0)
		return log_error(-EIO, "cannot make a file in %s for the command's output: %s",
				 g_get_tmp_dir(), strerror(errno));

	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	fcntl(log, F_SETFD, FD_CLOEXEC);
	for (int fd = 0; fd < NR_STREAMS; fd++) {
		saved[fd] = isatty(fd) ? fcntl(fd, F_DUPFD_CLOEXEC, NR_STREAMS) : -1;
		if (saved[fd] >= 0)
			dup2(fd == STDIN_FILENO ? nothing : log, fd);
	}

	int err = capture_start(opts, &feed->capture);

	for (int fd = 0; fd < NR_STREAMS; fd++) {
		if (saved[fd] < 0)
			continue;
		dup2(saved[fd], fd);
		close(saved[fd]);
	}
	close(nothing);
	close(log);
	return err;
}

int top_feed_init(struct top_feed *feed, const struct capture_opts *opts,
		  const struct resolve_opts *resolve)
{
	*feed = (struct top_feed){ .resolve = resolve };
	return opts->command ? launch_aside(feed, opts) : capture_start(opts, &feed->capture);
}

static void forget(struct top_feed *feed)
{
	g_clear_pointer(&feed->shown, profile_free);
	g_clear_pointer(&feed->next, profile_free);
}

void top_feed_deinit(struct top_feed *feed)
{
	struct stat status;

	if (feed->log_path && feed->capture && capture_poll(feed->capture, 0, -1) > 0)
		log_note("the command is still running, with its output in %s", feed->log_path);
	else if (feed->log_path && !stat(feed->log_path, &status) && status.st_size)
		log_note("the command's output is in %s", feed->log_path);
	else if (feed->log_path)
		unlink(feed->log_path);
	g_free(feed->log_path);
	forget(feed);
	capture_free(feed->capture);
}

void top_feed_update(struct top_feed *feed)
{
	struct profile *recent = capture_take(feed->capture);
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!feed->shown) {
		feed->shown = recent;
		feed->next_since_ns = now_ns;
	} else if (now_ns - feed->next_since_ns < SPAN_NS) {
		profile_merge(feed->shown, recent);
		if (feed->next)
			profile_merge(feed->next, recent);
		profile_free(recent);
	} else {
		if (feed->next) {
			profile_free(feed->shown);
			feed->shown = feed->next;
		}
		profile_merge(feed->shown, recent);
		feed->next = recent;
		feed->next_since_ns = now_ns;
	}
}

int top_feed_resolve(struct top_feed *feed, bool needs_lines)
{
	struct resolve_opts opts = *feed->resolve;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!needs_lines && now_ns < feed->lines_due_ns) {
		opts.want &= WANT_CODE;
	} else if (feed->shown->samples) {
		feed->lines_gap_ns =
			CLAMP(2 * feed->lines_gap_ns, SHORTEST_LINES_GAP_NS, LONGEST_LINES_GAP_NS);
		feed->lines_due_ns = now_ns + feed->lines_gap_ns;
	}
	return profile_resolve(feed->shown, &opts);
}

void top_feed_restart(struct top_feed *feed)
{
	profile_free(capture_take(feed->capture));
	forget(feed);
	feed->lines_due_ns = feed->lines_gap_ns = 0;
}
