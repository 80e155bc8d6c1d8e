#include "capture/choice.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/proc.h"
#include "capture/recorder.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define LOADING_FDS 32

static const struct {
	const struct source_ops *ops;
	const char *title;
} sources[] = {
	[SOURCE_SNAPSHOT] = { &snapshot_source, "branch snapshots" },
	[SOURCE_RECORDS] = { &records_source, "branch records" },
#ifdef __x86_64__
	[SOURCE_LOOKAHEAD] = { &lookahead_source, "look-ahead" },
#endif
	[SOURCE_CLOCK] = { &clock_source, "addresses only" },
};

/* Only explains a failure: a kernel with the features backported is never turned away. */
static bool kernel_is_before(long wanted_major, long wanted_minor)
{
	struct utsname system;
	char *rest;

	uname(&system);

	long major = strtol(system.release, &rest, 10), minor = strtol(rest + 1, NULL, 10);

	return major < wanted_major || (major == wanted_major && minor < wanted_minor);
}

static bool load_fails(struct source_check *check, enum source source, int err)
{
	/* libbpf takes a probe that failed for want of a descriptor for a missing feature. */
	if (err != -EPERM && proc_spare_fds() < LOADING_FDS)
		err = -EMFILE;
	if (err == -EPERM || err == -EMFILE || err == -ENOMEM)
		return check_fails_with(check, "load BPF programs", err);
	if (source == SOURCE_LOOKAHEAD && kernel_is_before(6, 1))
		return check_fails(check, "this kernel is too old for look-ahead",
				   "use Linux 6.1 or later");
	if (kernel_is_before(5, 17))
		return check_fails(check, "this kernel is too old", "use Linux 5.17 or later");
	if (access(KERNEL_BTF, R_OK))
		return check_fails(check, "this kernel has no BTF (" KERNEL_BTF ")",
				   "use a kernel built with CONFIG_DEBUG_INFO_BTF");
	/* libbpf's word for any failure to read the file that we have just seen. */
	if (err == -ESRCH && source != SOURCE_SNAPSHOT)
		return check_fails(check, "cannot load the kernel's BTF", "free some memory");
	if (source == SOURCE_SNAPSHOT)
		return check_suggests(
			check, "this kernel cannot tell how much of a snapshot is valid",
			"use a kernel built with CONFIG_KALLSYMS_ALL", "--source records");
	return check_fails(check, "the kernel refused the BPF program",
			   "run with --verbose for the verifier's log");
}

static void unload(struct choice *choice)
{
	if (choice->ops)
		choice->ops->free(choice->self);
	choice->ops = NULL;
	choice->self = NULL;
}

static bool load(struct choice *choice, struct source_host *host, enum source source,
		 struct source_check *check)
{
	int err = host->sampler ? 0 : sampler_new(host->opts, &host->sampler);

	if (err)
		return load_fails(check, SOURCE_CLOCK, err);
	choice->ops = sources[source].ops;
	choice->program_fd = choice->ops->load(host, &choice->self);
	return choice->program_fd >= 0 || load_fails(check, source, choice->program_fd);
}

static bool passes_trial(struct choice *choice, struct source_host *host,
			 struct source_check *check)
{
	const struct stream *stream = &choice->plan.streams[choice->plan.pace];
	int err = trial_run(&choice->plan, host->sampler, choice->program_fd, &choice->trial);

	if (err)
		return check_fails_with(check, "attach a BPF program to a perf event", err);
	if (stream->trigger == TRIGGER_OTHER)
		return true;
	if (!choice->trial.samples)
		return check_suggests(check, "the event opens, but never interrupts", "",
				      "another with -e");
	if (stream->source == SOURCE_SNAPSHOT && !choice->trial.entries)
		return check_suggests(check,
				      "this CPU or kernel takes no snapshots of the recorder", "",
				      "--source records");
	if (stream->source == SOURCE_RECORDS && !choice->trial.entries)
		return check_suggests(check, "the PMU's branch recorder stays empty",
				      "in a VM, have the host enable it", "--source lookahead");
	return true;
}

static bool try_source(struct choice *choice, const struct machine *machine,
		       struct source_host *host, enum source source, struct source_check *check)
{
	const struct capture_opts *opts = host->opts;

	unload(choice);
	if (!sources[source].ops)
		return check_fails(check, "look-ahead needs an x86-64 CPU", "");
	if (!plan_source(machine, opts, source, false, &choice->plan, check) ||
	    !load(choice, host, source, check))
		return false;
	if (passes_trial(choice, host, check))
		return true;
	/* Some hypervisors offer counters that never overflow. */
	return source == SOURCE_LOOKAHEAD && choice->plan.pace == PACE_COUNTER && !opts->event &&
	       plan_source(machine, opts, source, true, &choice->plan, check) &&
	       passes_trial(choice, host, check);
}

/* Leaves in `why` the reason for passing over the source before the one that works. */
static bool try_in_order(struct choice *choice, const struct machine *machine,
			 struct source_host *host, struct source_check *why)
{
	const struct capture_opts *opts = host->opts;
	struct source_check check;

	if (opts->kernel || opts->period) {
		check_fails(why, opts->kernel ? "--kernel was given" : "-c was given", "");
	} else if (try_source(choice, machine, host, SOURCE_SNAPSHOT, why)) {
		check_fails(why,
			    choice->trial.cycles ? "this CPU's recorder counts cycles"
						 : "this CPU's snapshots have no cycle counts",
			    "");
		if (choice->trial.cycles)
			return true;
	}
	for (enum source source = SOURCE_RECORDS; source <= SOURCE_CLOCK; source++) {
		if (try_source(choice, machine, host, source, &check))
			return true;
		*why = check;
	}
	return false;
}

int choice_init(struct choice *choice, const struct machine *machine, struct source_host *host)
{
	enum source asked = host->opts->source;
	struct source_check *why = &choice->why;
	int err = plan_check_opts(machine, host->opts);

	if (err)
		return err;
	if (asked && !try_source(choice, machine, host, asked, why)) {
		g_autofree char *how = g_strconcat("with --source ", source_name(asked), NULL);

		return check_report(why, -ENOTSUP, how);
	}
	if (!asked && !try_in_order(choice, machine, host, why))
		return check_report(why, -ENOTSUP, "here");
	host->stream = &choice->plan.streams[choice->plan.pace];
	if (asked)
		g_strlcpy(why->reason, "it was asked for", sizeof(why->reason));
	return 0;
}

void choice_announce(const struct choice *choice)
{
	const struct stream *stream = &choice->plan.streams[choice->plan.pace];

	log_note("sampling with %s on %s, because %s", sources[stream->source].title, stream->event,
		 choice->why.reason);
}

void choice_deinit(struct choice *choice, struct source_host *host)
{
	unload(choice);
	g_clear_pointer(&host->sampler, sampler_free);
}

void capture_check_source(enum source source, struct source_check *check)
{
	const struct capture_opts opts = { .source = source };
	struct processes *processes = processes_new();
	struct source_host host = { .opts = &opts,
				    .processes = processes,
				    .collector = collector_new(processes, 0) };
	struct choice choice = { 0 };
	struct machine machine;

	machine_init(&machine, "/");
	if (source ? try_source(&choice, &machine, &host, source, check)
		   : try_in_order(&choice, &machine, &host, check)) {
		if (source) {
			*check = (struct source_check){ 0 };
			g_snprintf(check->reason, sizeof(check->reason), "on %s, %s cycle counts",
				   choice.plan.streams[choice.plan.pace].event,
				   choice.trial.cycles ? "with" : "without");
		}
		check->works = true;
		check->source = choice.plan.streams->source;
	}
	choice_deinit(&choice, &host);
	machine_deinit(&machine);
	collector_free(host.collector);
	processes_free(processes);
}
