#include "capture/events.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/cgroup.h"
#include "capture/cpus.h"

#define ATTACH_TRIES 8
#define FEW_THREADS 16
/*
 * An inherited event can report changes only if it is tied to one CPU, so each thread needs one for
 * every CPU, and each fork copies them all. Past these sizes, listening to every task costs less.
 */
#define MAX_FOLLOWING_CPUS 16
#define MAX_FOLLOWING_EVENTS 8192

enum reach {
	REACH_THREADS,
	REACH_CGROUP,
	REACH_ALL,
};

struct event {
	int fd;
	int cpu; /* -1 for a thread's event, which survives a CPU's going offline */
	pid_t tid;
	enum role role;
	uint64_t period;
};

struct events {
	struct events_opts opts;
	enum reach samples, changes;
	struct planned_event listener;
	GArray *open; /* struct event */
	uint64_t *incarnations;
};

struct reading {
	uint64_t count, enabled_ns, running_ns;
};

#define for_each_event(event, events)                                                              \
	for (struct event *event = (struct event *)(events)->open->data;                           \
	     event && event < (struct event *)(events)->open->data + (events)->open->len; event++)

static void clear_event(void *event)
{
	close(((struct event *)event)->fd);
}

static struct reading read_event(const struct event *event)
{
	struct reading reading;

	if (read(event->fd, &reading, sizeof(reading)) != sizeof(reading))
		return (struct reading){ 0 };
	return reading;
}

/* tid is -1 for an event on a CPU. */
static int open_event(struct events *events, const struct planned_event *planned, pid_t tid,
		      int cpu)
{
	const struct events_opts *opts = &events->opts;
	struct perf_event_attr attr = planned->attr;
	struct event event = { .cpu = tid < 0 ? cpu : -1,
			       .tid = tid,
			       .role = planned->role,
			       .period = attr.sample_period };
	enum reach reach = planned->role == ROLE_SIDEBAND ? events->changes : events->samples;

	attr.inherit = reach == REACH_THREADS;
	attr.inherit_thread = attr.inherit && !opts->target->command;
	attr.enable_on_exec = attr.inherit && opts->target->command;
	event.fd = reach == REACH_CGROUP
			   ? perf_open(&attr, opts->target->cgroup_fd, cpu, PERF_FLAG_PID_CGROUP)
			   : perf_open(&attr, tid, cpu, 0);
	/* The thread has ended, or the CPU is offline. */
	if (event.fd == -ESRCH || event.fd == -ENODEV)
		return 0;
	if (event.fd < 0)
		return event.fd;
	g_array_append_val(events->open, event);
	if (event.role == ROLE_SIDEBAND)
		return sideband_attach(opts->sideband, cpu, event.fd);
	if (event.role != ROLE_HOLDER && ioctl(event.fd, PERF_EVENT_IOC_SET_BPF, opts->program_fd))
		return -errno;
	return 0;
}

static int open_planned(struct events *events, pid_t tid, int cpu)
{
	const struct plan *plan = events->opts.plan;
	const struct planned_event switches = plan_switch_counter(events->samples == REACH_CGROUP);
	int err = events->samples == REACH_ALL ? 0 : open_event(events, &switches, tid, cpu);

	for (uint32_t i = 0; i < plan->nr_events && !err; i++)
		if (cpu < 0 || plan_covers(&plan->events[i], cpu))
			err = open_event(events, &plan->events[i], tid, cpu);
	return err;
}

static int open_on_cpu(struct events *events, uint32_t index)
{
	int cpu = g_array_index(events->opts.cpus, int, index), err = 0;

	events->incarnations[index] = cpu_incarnation(cpu);
	if (events->changes != REACH_THREADS)
		err = open_event(events, &events->listener, -1, cpu);
	return err || events->samples == REACH_THREADS ? err : open_planned(events, -1, cpu);
}

static int open_on_cpus(struct events *events, enum reach samples, enum reach changes)
{
	int err = 0;

	g_array_set_size(events->open, 0);
	events->samples = samples;
	events->changes = changes;
	for (uint32_t i = 0; i < events->opts.cpus->len && !err; i++)
		err = open_on_cpu(events, i);
	return err;
}

static int open_on_threads(struct events *events, const GArray *tids)
{
	const GArray *cpus = events->opts.cpus;
	bool follow =
		cpus->len <= MAX_FOLLOWING_CPUS && cpus->len * tids->len <= MAX_FOLLOWING_EVENTS;
	int err = open_on_cpus(events, REACH_THREADS, follow ? REACH_THREADS : REACH_ALL);

	for (uint32_t i = 0; i < tids->len && !err; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);

		err = open_planned(events, tid, -1);
		for (uint32_t j = 0; follow && j < cpus->len && !err; j++)
			err = open_event(events, &events->listener, tid,
					 g_array_index(cpus, int, j));
	}
	return err;
}

/* Both are ascending. */
static bool has_newcomer(const GArray *before, const GArray *after)
{
	for (uint32_t i = 0, j = 0; j < after->len; j++) {
		pid_t tid = g_array_index(after, pid_t, j);

		while (i < before->len && g_array_index(before, pid_t, i) < tid)
			i++;
		if (i == before->len || g_array_index(before, pid_t, i) != tid)
			return true;
	}
	return false;
}

/* A thread born meanwhile may or may not have inherited events, and must not have two sets. */
static int open_on_processes(struct events *events)
{
	const struct target *target = events->opts.target;
	int err = -EAGAIN;

	for (int i = 0; i < ATTACH_TRIES && err == -EAGAIN; i++) {
		g_array_set_size(events->open, 0);

		g_autoptr(GArray) before = target_threads(target);

		err = open_on_threads(events, before);

		g_autoptr(GArray) after = target_threads(target);

		if (!err && has_newcomer(before, after))
			err = -EAGAIN;
	}
	if (target->command || (err != -EAGAIN && err != -EMFILE))
		return err;
	log_detail("cannot follow each thread (%s): sampling every CPU, and keeping the target's",
		   strerror(-err));
	err = sampler_only_pids(events->opts.sampler, target->pids);
	return err ? err : open_on_cpus(events, REACH_ALL, REACH_ALL);
}

static int open_on_cgroup(struct events *events)
{
	int cgroup_fd = events->opts.target->cgroup_fd;
	int err = open_on_cpus(events, REACH_CGROUP, REACH_CGROUP);

	if (err != -ENOENT || !cgroup_is_v2(cgroup_fd))
		return err;
	log_detail("the cgroup lacks the perf_event controller: sampling every CPU, and keeping "
		   "its own");
	err = sampler_only_cgroup(events->opts.sampler, cgroup_fd);
	return err ? err : open_on_cpus(events, REACH_ALL, REACH_ALL);
}

int events_new(const struct events_opts *opts, struct events **out)
{
	struct events *events = g_new0(struct events, 1);
	struct source_check check;
	int err;

	events->opts = *opts;
	events->listener = (struct planned_event){ .attr = sideband_attr(), .role = ROLE_SIDEBAND };
	events->incarnations = g_new0(uint64_t, opts->cpus->len);
	events->open = g_array_new(false, false, sizeof(struct event));
	g_array_set_clear_func(events->open, clear_event);
	if (opts->target->pids->len)
		err = open_on_processes(events);
	else if (opts->target->cgroup_fd >= 0)
		err = open_on_cgroup(events);
	else
		err = open_on_cpus(events, REACH_ALL, REACH_ALL);
	if (!err) {
		*out = events;
		return 0;
	}
	events_free(events);
	check_fails_with(&check, "open perf events on the target", err);
	return check_report(&check, err, opts->target->title);
}

void events_free(struct events *events)
{
	if (!events)
		return;
	g_array_unref(events->open);
	g_free(events->incarnations);
	g_free(events);
}

static void tell(struct events *events, enum role role, unsigned long request)
{
	for_each_event(event, events)
		if (event->role == role)
			ioctl(event->fd, request, 0);
}

void events_listen(struct events *events)
{
	if (!events->opts.target->command || events->changes != REACH_THREADS)
		tell(events, ROLE_SIDEBAND, PERF_EVENT_IOC_ENABLE);
}

void events_start(struct events *events)
{
	if (!events->opts.target->command)
		events_pause(events, false);
}

void events_pause(struct events *events, bool paused)
{
	/* The clock must always find the recorder on. */
	static const enum role order[] = { ROLE_HOLDER, ROLE_SWITCHES, ROLE_COUNTER, ROLE_CLOCK };
	const size_t last = G_N_ELEMENTS(order) - 1;

	for (size_t i = 0; i <= last; i++)
		tell(events, order[paused ? last - i : i],
		     paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE);
}

void events_stop(struct events *events)
{
	uint64_t enabled_ns = 0, running_ns = 0;

	events_pause(events, true);
	/* A hybrid CPU's events take turns as a thread moves, so the clock is the yardstick. */
	for_each_event(event, events) {
		if (event->role == ROLE_SIDEBAND || event->role == ROLE_SWITCHES ||
		    events->opts.plan->nr_events == 1)
			continue;
		*(event->role == ROLE_CLOCK ? &enabled_ns : &running_ns) +=
			read_event(event).running_ns;
	}
	if (running_ns < enabled_ns / 10 * 8)
		log_warning(
			"the PMU's event ran for only %.0f%% of the time: another profiler may be "
			"using the counters or the branch recorder",
			100.0 * (double)running_ns / (double)enabled_ns);
}

bool events_set_period(struct events *events, enum pace pace, uint64_t period, const bool *busy)
{
	bool few = events_count(events, pace) <= FEW_THREADS, any = false;

	plan_set_period(events->opts.plan, pace, period);
	for_each_event(event, events) {
		if (event->role != (enum role)pace || event->period == period ||
		    !(few || event->tid < 0 || busy[event->tid % THREAD_SLOTS]))
			continue;
		ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &period);
		event->period = period;
		any = true;
	}
	return any;
}

uint32_t events_count(const struct events *events, enum pace pace)
{
	uint32_t count = 0;

	for_each_event(event, events)
		count += event->role == (enum role)pace;
	return count;
}

bool events_are_inherited(const struct events *events)
{
	return events->samples == REACH_THREADS;
}

uint64_t events_cpu_ns(const struct events *events)
{
	uint64_t ns = 0;

	/* A cgroup's clock is left out too: the root's includes the time that CPUs are idle. */
	if (events->samples != REACH_THREADS)
		return 0;
	for_each_event(event, events)
		if (event->role == ROLE_CLOCK)
			ns += read_event(event).count;
	return ns;
}

bool events_follow_cpus(struct events *events, uint64_t *gone)
{
	const GArray *cpus = events->opts.cpus;
	bool reopened = false;

	for (uint32_t i = 0; events->changes != REACH_THREADS && i < cpus->len; i++) {
		int cpu = g_array_index(cpus, int, i);

		if (cpu_incarnation(cpu) == events->incarnations[i])
			continue;
		*gone += !!events->incarnations[i];
		for (uint32_t j = events->open->len; j--;)
			if (g_array_index(events->open, struct event, j).cpu == cpu)
				g_array_remove_index_fast(events->open, j);

		uint32_t before = events->open->len;
		int err = open_on_cpu(events, i);

		if (err)
			log_warning("cannot sample CPU %d again: %s", cpu, strerror(-err));
		/* A CPU that is only half online takes no events yet. */
		else if (events->open->len == before)
			events->incarnations[i] = 0;
		reopened |= events->open->len > before;
		for (uint32_t j = before; j < events->open->len; j++)
			ioctl(g_array_index(events->open, struct event, j).fd,
			      PERF_EVENT_IOC_ENABLE, 0);
	}
	return reopened;
}
