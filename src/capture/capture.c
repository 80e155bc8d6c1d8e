#include "capture/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/cpus.h"
#include "capture/events.h"
#include "capture/governor.h"
#include "capture/intake.h"

#define ROUND_MS 100
#define FIRST_ROUND_MS 10 /* doubling, so that the budget finds the rate early */
#define REST_MS 2	  /* between rounds, however often we are woken */
#define TIDY_NS (200 * NS_PER_MS)
#define HOTPLUG_NS NS_PER_S

/* Running totals, of which each profile gets the growth. */
struct totals {
	struct sampler_cpu counters;
	uint64_t cost_ns, unticked_ns, elapsed_ns;
};

struct capture {
	struct target target;
	struct machine machine;
	GArray *cpus;
	struct processes *processes;
	struct source_host host;
	struct choice choice;
	struct intake intake;
	struct events *events;
	struct governor governor;
	int epoll_fd, round_ms;
	bool stopped;

	/* On the monotonic clock. */
	uint64_t began_ns, stopped_ns, round_due_ns, rested_ns, tidied_ns, hotplug_ns;
	uint64_t began_real_ns;
	struct totals taken;
};

static int open_buffers(struct capture *capture)
{
	struct source_check check;
	int err = sideband_new(capture->cpus, &capture->intake.sideband);

	if (!err && (capture->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
		err = -errno;
	if (err) {
		check_fails_with(&check, "map perf's buffers", err);
		return check_report(&check, err, capture->target.title);
	}
	rings_watch(sampler_rings(capture->host.sampler), capture->epoll_fd);
	sideband_watch(capture->intake.sideband, capture->epoll_fd);
	target_watch(&capture->target, capture->epoll_fd);
	return 0;
}

/* Changes are heard first, and /proc is read last, while the first samples wait in the rings. */
static int begin_sampling(struct capture *capture)
{
	const struct target *target = &capture->target;
	enum follow follow = target->pids->len ? FOLLOW_KNOWN : FOLLOW_ALL;
	struct tracker *tracker =
		tracker_new(capture->processes, target->command ? FOLLOW_CHILDREN : follow);

	capture->intake.tracker = tracker;
	events_listen(capture->events);
	if (capture->host.opts->kernel)
		tracker_add_kernel(tracker);
	events_start(capture->events);
	capture->began_ns = clock_ns(CLOCK_MONOTONIC);
	capture->began_real_ns = clock_ns(CLOCK_REALTIME);
	capture->round_ms = FIRST_ROUND_MS;
	for (uint32_t i = 0; i < target->pids->len; i++)
		tracker_add(tracker, g_array_index(target->pids, pid_t, i));
	return target_release(&capture->target);
}

static int set_up(struct capture *capture, const struct capture_opts *opts)
{
	int err = target_init(&capture->target, opts);

	if (err)
		return err;
	machine_init(&capture->machine, "/");
	capture->cpus = cpus_present();
	capture->processes = processes_new();
	capture->host = (struct source_host){
		.opts = opts,
		.processes = capture->processes,
		.collector = collector_new(capture->processes, opts->collect),
	};
	capture->intake = (struct intake){ .host = &capture->host,
					   .choice = &capture->choice,
					   .governor = &capture->governor,
					   .machine = &capture->machine };
	err = choice_init(&capture->choice, &capture->machine, &capture->host);
	if (!err)
		err = open_buffers(capture);
	if (err)
		return err;
	governor_init(&capture->governor, &capture->choice, &capture->host);
	err = events_new(&(struct events_opts){ .target = &capture->target,
						.plan = &capture->choice.plan,
						.sampler = capture->host.sampler,
						.sideband = capture->intake.sideband,
						.cpus = capture->cpus,
						.program_fd = capture->choice.program_fd },
			 &capture->events);
	return err ? err : begin_sampling(capture);
}

int capture_start(const struct capture_opts *opts, struct capture **out)
{
	struct capture *capture = g_new0(struct capture, 1);

	capture->epoll_fd = -1;

	int err = set_up(capture, opts);

	if (err) {
		capture_free(capture);
		return err;
	}
	choice_announce(&capture->choice);
	*out = capture;
	return 0;
}

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	events_free(capture->events);
	if (capture->epoll_fd >= 0)
		close(capture->epoll_fd);
	tracker_free(capture->intake.tracker);
	sideband_free(capture->intake.sideband);
	choice_deinit(&capture->choice, &capture->host);
	collector_free(capture->host.collector);
	processes_free(capture->processes);
	g_clear_pointer(&capture->cpus, g_array_unref);
	machine_deinit(&capture->machine);
	target_deinit(&capture->target);
	g_free(capture);
}

static void account(struct capture *capture)
{
	struct intake *intake = &capture->intake;

	governor_account(&capture->governor,
			 events_are_inherited(capture->events) ? intake->births : 0,
			 sideband_take_wakeups(intake->sideband));
	intake->births = 0;
}

static void tally_lost(struct capture *capture, const char *name, uint64_t n)
{
	if (n)
		profile_tally(collector_profile(capture->host.collector), TALLY_LOST, name, n);
}

static void follow_cpus(struct capture *capture)
{
	uint64_t gone = 0;

	/* Whatever processes did on a CPU between its return and now went unheard. */
	if (events_follow_cpus(capture->events, &gone))
		tracker_apply(capture->intake.tracker, &(struct change){ .kind = CHANGE_UNKNOWN });
	tally_lost(capture, "cpu_offline", gone);
}

static void run_round(struct capture *capture)
{
	const struct choice *choice = &capture->choice;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	int next_ms = capture->round_ms;

	intake_round(&capture->intake);
	if (capture->stopped)
		return;
	account(capture);
	if (now_ns - capture->tidied_ns >= TIDY_NS) {
		tracker_tidy(capture->intake.tracker);
		capture->tidied_ns = now_ns;
	}
	if (now_ns - capture->hotplug_ns >= HOTPLUG_NS) {
		follow_cpus(capture);
		capture->hotplug_ns = now_ns;
	}
	if (choice->ops->on_round) {
		int wanted_ms = choice->ops->on_round(choice->self);

		next_ms = wanted_ms < 0 ? next_ms : MIN(next_ms, wanted_ms);
	}
	/* A change that was held back names a file that may soon be out of reach. */
	if (sideband_first(capture->intake.sideband))
		next_ms = MIN(next_ms, REST_MS);
	capture->round_ms = MIN(2 * capture->round_ms, ROUND_MS);

	uint64_t steer_due_ns = governor_steer(&capture->governor, capture->events);

	capture->round_due_ns = MIN(now_ns + next_ms * NS_PER_MS, steer_due_ns);
	capture->rested_ns = MIN(now_ns + REST_MS * NS_PER_MS, capture->round_due_ns);
}

/* Returns whether wake_fd became readable, or a signal came. */
static bool wait_until(uint64_t until_ns, int wake_fd, int epoll_fd)
{
	struct pollfd fds[] = { { wake_fd, POLLIN, 0 }, { epoll_fd, POLLIN, 0 } };
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), left_ns = MAX(until_ns, now_ns) - now_ns;
	struct timespec left = { (time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S) };
	struct epoll_event ready[64];

	if (ppoll(fds, G_N_ELEMENTS(fds), &left, NULL) < 0)
		return true;
	if (fds[1].revents)
		epoll_wait(epoll_fd, ready, G_N_ELEMENTS(ready), 0);
	return fds[0].revents;
}

int capture_poll(struct capture *capture, int timeout_ms, int wake_fd)
{
	uint64_t end_ns =
		clock_ns(CLOCK_MONOTONIC) + MIN((uint32_t)timeout_ms, INT_MAX) * NS_PER_MS;

	while (target_lives(&capture->target)) {
		uint64_t due_ns = capture->stopped ? end_ns : MIN(capture->round_due_ns, end_ns);
		bool woken = wait_until(due_ns, wake_fd, capture->epoll_fd);

		if (!woken && clock_ns(CLOCK_MONOTONIC) < capture->rested_ns)
			woken = wait_until(MIN(capture->rested_ns, end_ns), wake_fd, -1);
		run_round(capture);
		if (woken || clock_ns(CLOCK_MONOTONIC) >= end_ns)
			return target_lives(&capture->target);
	}
	return 0;
}

uint64_t capture_samples(const struct capture *capture)
{
	return collector_profile(capture->host.collector)->samples;
}

void capture_stop(struct capture *capture)
{
	if (capture->stopped)
		return;
	follow_cpus(capture);
	capture->stopped = true;
	capture->stopped_ns = clock_ns(CLOCK_MONOTONIC);
	events_stop(capture->events);
	governor_explain(&capture->governor);
	if (capture->choice.ops->on_stop)
		capture->choice.ops->on_stop(capture->choice.self);
}

static struct totals read_totals(struct capture *capture)
{
	uint64_t now_ns = capture->stopped ? capture->stopped_ns : clock_ns(CLOCK_MONOTONIC);
	struct totals totals = { .elapsed_ns = now_ns - capture->began_ns };
	uint64_t cpu_ns = events_cpu_ns(capture->events);

	account(capture);
	totals.counters = capture->governor.budget.seen;
	totals.cost_ns = (uint64_t)capture->governor.budget.cost_ns;
	/* What threads ran after their last tick, which is all the life of a short one. */
	totals.unticked_ns = MAX(cpu_ns - MIN(cpu_ns, totals.counters.ticked[PACE_CLOCK]),
				 capture->taken.unticked_ns);
	return totals;
}

static void tally_times(struct capture *capture, struct profile *profile, const struct totals *now)
{
	const struct totals *before = &capture->taken;
	uint64_t user_ns = now->counters.user_ns - before->counters.user_ns;
	uint64_t kernel_ns = now->counters.kernel_ns - before->counters.kernel_ns;
	uint64_t ticked_ns = now->counters.ticked[PACE_CLOCK] - before->counters.ticked[PACE_CLOCK];
	double stretch = ticked_ns ? (double)(user_ns + kernel_ns) / (double)ticked_ns : 1;
	uint64_t unticked_ns =
		(uint64_t)((double)(now->unticked_ns - before->unticked_ns) * stretch);
	uint64_t unsampled_ns = (capture->host.opts->kernel ? 0 : kernel_ns) +
				(capture->choice.plan.pace == PACE_CLOCK ? unticked_ns : 0);

	log_detail("%" PRIu64 " ticks of the clock, %" PRIu64 " switches and %.3f ms of CPU time, "
		   "of which %.3f ms were ticks in user space",
		   (uint64_t)(now->counters.ticks[PACE_CLOCK] - before->counters.ticks[PACE_CLOCK]),
		   (uint64_t)(now->counters.switches - before->counters.switches),
		   (double)(user_ns + kernel_ns + unticked_ns) / NS_PER_MS,
		   (double)user_ns / NS_PER_MS);
	profile->start_ns = capture->began_real_ns + before->elapsed_ns;
	profile->end_ns = capture->began_real_ns + now->elapsed_ns;
	profile_tally(profile, TALLY_TIME, TIME_ELAPSED, now->elapsed_ns - before->elapsed_ns);
	profile_tally(profile, TALLY_TIME, TIME_USER, user_ns + unticked_ns);
	profile_tally(profile, TALLY_TIME, TIME_KERNEL, kernel_ns);
	profile_tally(profile, TALLY_TIME, TIME_UNSAMPLED, unsampled_ns);
	profile_tally(profile, TALLY_TIME, TIME_OVERHEAD, now->cost_ns - before->cost_ns);
}

struct profile *capture_take(struct capture *capture)
{
	static const char *const losses[NR_LOSSES] = {
		[LOSS_RING_FULL] = "ring_full",
		[LOSS_OTHER_NAMESPACE] = "other_pid_namespace",
		[LOSS_SKID] = "skid_into_kernel",
	};
	struct profile *profile = collector_profile(capture->host.collector);
	struct totals now = read_totals(capture);

	intake_round(&capture->intake);
	tracker_sweep(capture->intake.tracker);
	for (int loss = 0; loss < NR_LOSSES; loss++)
		tally_lost(capture, losses[loss],
			   now.counters.lost[loss] - capture->taken.counters.lost[loss]);
	tally_lost(capture, "mapping_records", sideband_take_lost(capture->intake.sideband));
	tally_times(capture, profile, &now);
	capture->taken = now;
	if (capture->choice.ops->on_take)
		capture->choice.ops->on_take(capture->choice.self, profile);
	profile->title = g_strdup(capture->target.title);
	return collector_take(capture->host.collector);
}
