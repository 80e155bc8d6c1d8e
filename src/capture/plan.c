#include "capture/plan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/cpus.h"
#include "capture/event_name.h"

#define TRIAL_PERIOD 500009
#define SWITCHES_PER_REPORT 8
#define NEVER_PERIOD (1ULL << 62) /* with 0, some kernels would leave the recorder off */
#define MIN_CLOCK_PERIOD_NS 10000 /* the kernel would lengthen a shorter one, and not say so */

struct planner {
	const struct machine *machine;
	const struct capture_opts *opts;
	struct plan *plan;
	struct named_event named; /* what the options' event means, if there is one */
};

bool check_fails(struct source_check *check, const char *reason, const char *remedy)
{
	*check = (struct source_check){ 0 };
	g_strlcpy(check->reason, reason, sizeof(check->reason));
	g_strlcpy(check->remedy, remedy, sizeof(check->remedy));
	return false;
}

bool check_suggests(struct source_check *check, const char *reason, const char *remedy,
		    const char *instead)
{
	check_fails(check, reason, remedy);
	check->instead = instead;
	return false;
}

bool check_fails_with(struct source_check *check, const char *what, int err)
{
	bool denied = err == -EACCES || err == -EPERM;
	g_autofree char *reason = denied ? g_strdup_printf("no permission to %s", what)
					 : g_strdup_printf("cannot %s: %s", what, strerror(-err));

	if (denied)
		return check_fails(
			check, reason,
			"run as root, or with CAP_BPF and CAP_PERFMON (and CAP_SYS_ADMIN "
			"where kernel.perf_event_paranoid is 3)");
	if (err == -EMFILE)
		return check_fails(check, reason, "raise the limit on open files (ulimit -n)");
	return check_fails(check, reason, err == -ENOMEM ? "free some memory" : "");
}

int check_report(const struct source_check *check, int err, const char *what)
{
	const char *link = *check->remedy ? ", or try " : "; try ";

	return log_error(err, "cannot sample %s: %s%s%s%s%s", what, check->reason,
			 *check->remedy ? "; " : "", check->remedy, check->instead ? link : "",
			 check->instead ? check->instead : "");
}

static bool recorder_fails(struct source_check *check, int err)
{
	switch (err) {
	case -ENOENT:
	case -ENODEV:
		return check_suggests(
			check, "this machine has no PMU",
			"use bare metal, or a VM that passes on the PMU and its recorder",
			"--source lookahead");
	case -EOPNOTSUPP:
		return check_suggests(
			check, "the PMU has no branch recorder",
			"use a CPU with LBR, BRS or BRBE (in a VM, have the host enable it)",
			"--source lookahead");
	case -EBUSY:
		return check_fails(check, "another tracer has taken the branch recorder",
				   "stop the program that uses BTS or Intel PT");
	default:
		return check_fails_with(check, "open a branch-recording event", err);
	}
}

static const struct pmu *pmu_at(const struct machine *machine, uint32_t index)
{
	return index < machine->pmus->len ? machine->pmus->pdata[index] : NULL;
}

/* What the user's event means to the first PMU that has it. */
static int parse_anywhere(const struct machine *machine, const char *name,
			  struct named_event *event)
{
	int err = event_name_parse(name, pmu_at(machine, 0), event);

	for (uint32_t i = 1; err && i < machine->pmus->len; i++) {
		struct named_event other;
		int other_err = event_name_parse(name, pmu_at(machine, i), &other);

		if (other_err != -ENODEV) {
			*event = other;
			err = other_err;
		}
	}
	return err;
}

int plan_check_opts(const struct machine *machine, const struct capture_opts *opts)
{
	g_autofree char *limit = read_setting("/proc/sys/kernel", "perf_event_max_sample_rate");
	struct named_event event = { .trigger =
					     machine->pmus->len ? TRIGGER_UNKNOWN : TRIGGER_CLOCK };

	if (limit && opts->frequency_hz > strtoull(limit, NULL, 10))
		return log_error(-EINVAL,
				 "-F is above this kernel's limit of %s samples a second "
				 "(kernel.perf_event_max_sample_rate)",
				 limit);
	if (opts->event && parse_anywhere(machine, opts->event, &event))
		return log_error(-EINVAL, "-e %s: %s", opts->event, event.problem);
	if (event.wants_kernel && !opts->kernel)
		return log_error(-EINVAL, "-e %s: to sample the kernel, add --kernel", opts->event);

	uint64_t period = opts->period ? opts->period : event.attr.sample_period;

	if (event.trigger == TRIGGER_CLOCK && period && period < MIN_CLOCK_PERIOD_NS)
		return log_error(
			-EINVAL,
			"a period counts nanoseconds of the CPU clock here, and needs %d or more",
			MIN_CLOCK_PERIOD_NS);
	return 0;
}

/* Adds the event to the plan if it opens. */
static int add_event(struct planner *planner, enum role role, const struct pmu *pmu,
		     const struct perf_event_attr *base, bool branches)
{
	struct plan *plan = planner->plan;
	struct perf_event_attr attr = *base;

	if (plan->nr_events == PLAN_MAX_EVENTS)
		return -E2BIG;
	/* Unused without sigtrap, and inherited, unlike a BPF cookie. */
	attr.sig_data = role;
	attr.disabled = attr.exclude_hv = attr.exclude_guest = true;
	/* The clock interrupts the kernel anyway, and the program counts the time spent there. */
	attr.exclude_kernel = role != ROLE_CLOCK && !planner->opts->kernel;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (branches) {
		attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER |
					  (planner->opts->kernel ? PERF_SAMPLE_BRANCH_KERNEL : 0);
	}

	struct perf_event_attr tried = attr;

	if (!tried.sample_period)
		tried.sample_period = TRIAL_PERIOD;

	int err = planner->machine->try_event(&tried);

	if (!err)
		plan->events[plan->nr_events++] = (struct planned_event){ attr, role, pmu };
	return err;
}

static void set_rate(struct planner *planner, struct perf_event_attr *attr, bool clock)
{
	const struct capture_opts *opts = planner->opts;

	if (opts->period)
		attr->sample_period = opts->period;
	if (!attr->sample_period && opts->frequency_hz) {
		attr->freq = !clock;
		attr->sample_period = clock ? NS_PER_S / opts->frequency_hz : opts->frequency_hz;
	}
	planner->plan->fixed_rate = attr->sample_period;
}

/* Opens one event on each PMU that can serve, so that all kinds of core count the same thing. */
static int add_everywhere(struct planner *planner, const char *name, enum role role, bool branches)
{
	struct plan *plan = planner->plan;
	uint32_t before = plan->nr_events;
	int err = -ENOENT;

	for (uint32_t i = 0; i < MAX(planner->machine->pmus->len, 1); i++) {
		const struct pmu *pmu = pmu_at(planner->machine, i);
		struct named_event event;
		int refused = event_name_parse(name, pmu, &event);

		if (refused == -ENODEV)
			continue;

		bool software = !refused && event.attr.type == PERF_TYPE_SOFTWARE;

		if (role == ROLE_HOLDER)
			event.attr.sample_period = NEVER_PERIOD;
		else
			set_rate(planner, &event.attr, false);
		if (refused || (branches && (software || !pmu || !pmu->depth)))
			err = -EOPNOTSUPP;
		else
			err = add_event(planner, role, software ? NULL : pmu, &event.attr,
					branches);
		if (role == ROLE_COUNTER)
			plan->streams[PACE_COUNTER].trigger = event.trigger;
		if (err || software)
			break;
	}
	if (err)
		plan->nr_events = before;
	return err;
}

static int add_counter(struct planner *planner, bool branches)
{
	const char *recipes[] = { "br_inst_retired.near_taken", "branches", "cycles" };
	const char *chosen = planner->opts->event;
	/* Without a recorder, cycles would tell no more than the clock does. */
	size_t nr = chosen ? 1 : G_N_ELEMENTS(recipes) - !branches;
	struct stream *stream = &planner->plan->streams[PACE_COUNTER];
	int err = -ENOENT;

	for (size_t i = 0; i < nr && err; i++) {
		err = add_everywhere(planner, chosen ? chosen : recipes[i], ROLE_COUNTER, branches);
		stream->event = chosen ? chosen : i ? recipes[i] : "taken-branches";
	}
	if (!err)
		planner->plan->pace = PACE_COUNTER;
	return err;
}

/* Whether the user named an event other than the clock. */
static bool needs_counter(const struct planner *planner)
{
	return planner->opts->event && planner->named.trigger != TRIGGER_CLOCK;
}

static bool plan_snapshot(struct planner *planner, struct source_check *check)
{
	int err = add_everywhere(planner, "cycles", ROLE_HOLDER, true);

	if (err)
		return recorder_fails(check, err);
	if (planner->opts->kernel || needs_counter(planner))
		return check_suggests(check, "snapshots follow the clock, and see only user space",
				      "", "--source records");
	return true;
}

static bool plan_records(struct planner *planner, struct source_check *check)
{
	if (planner->opts->event && planner->named.attr.type == PERF_TYPE_SOFTWARE)
		return check_suggests(check, "a software event has no branch records", "",
				      "-e cycles");

	int err = add_counter(planner, true);
	struct named_event brs;

	if (err == -EINVAL && !parse_anywhere(planner->machine, "branch-brs", &brs))
		return check_fails(check, "AMD's BRS records on one event only, at a fixed period",
				   "use -e branch-brs, and -c in place of -F");
	return err ? recorder_fails(check, err) : true;
}

static bool plan_without_recorder(struct planner *planner, bool try_counter,
				  struct source_check *check)
{
	if (needs_counter(planner)) {
		int err = add_counter(planner, false);

		return err ? check_fails_with(check, "sample that event", err) : true;
	}
	if (try_counter && !planner->opts->event)
		add_counter(planner, false);
	return true;
}

bool plan_source(const struct machine *machine, const struct capture_opts *opts, enum source source,
		 bool clock_only, struct plan *plan, struct source_check *check)
{
	const struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_CPU_CLOCK };
	const struct stream stream = { source, TRIGGER_CLOCK, "cpu-clock",
				       .ahead = source == SOURCE_LOOKAHEAD };
	struct planner planner = { .machine = machine, .opts = opts, .plan = plan };

	*plan = (struct plan){ .streams = { stream, stream } };
	if (opts->event)
		parse_anywhere(machine, opts->event, &planner.named);

	int err = add_event(&planner, ROLE_CLOCK, NULL, &clock, false);
	bool works;

	if (err)
		return check_fails_with(check, "open a perf event", err);
	if (source == SOURCE_SNAPSHOT)
		works = plan_snapshot(&planner, check);
	else if (source == SOURCE_RECORDS)
		works = plan_records(&planner, check);
	else
		works = plan_without_recorder(&planner, stream.ahead && !clock_only, check);
	if (plan->pace == PACE_CLOCK) {
		plan->events[0].attr.sample_period = planner.named.attr.sample_period;
		set_rate(&planner, &plan->events[0].attr, true);
	}
	return works;
}

struct planned_event plan_switch_counter(bool on_cgroup)
{
	return (struct planned_event){
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = on_cgroup ? PERF_COUNT_SW_CGROUP_SWITCHES
					      : PERF_COUNT_SW_CONTEXT_SWITCHES,
			  .sample_period = SWITCHES_PER_REPORT,
			  .sig_data = ROLE_SWITCHES,
			  .disabled = true },
		.role = ROLE_SWITCHES,
	};
}

bool plan_covers(const struct planned_event *event, int cpu)
{
	return !event->pmu || !event->pmu->cpus || cpus_contain(event->pmu->cpus, cpu);
}

void plan_set_period(struct plan *plan, enum pace pace, uint64_t period)
{
	for (uint32_t i = 0; i < plan->nr_events; i++) {
		if (plan->events[i].role != (enum role)pace)
			continue;
		plan->events[i].attr.freq = false;
		plan->events[i].attr.sample_period = period;
	}
}
