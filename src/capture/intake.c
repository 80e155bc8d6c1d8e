#include "capture/intake.h"

_Static_assert(sizeof(struct sample_entry) == sizeof(struct branch_entry), "read in place");

/* NULL unless the process has code there. */
static const struct binary *binary_at(const struct process *process, uint64_t runtime_addr)
{
	const struct mapping *mapping = process ? process_mapping(process, runtime_addr) : NULL;

	return mapping ? mapping->binary : NULL;
}

/* Keeps the frames up to the first that is not code: without frame pointers the walk finds data. */
static uint32_t keep_frames(struct intake *intake, const struct sample *sample, const __u64 *frames)
{
	const struct process *process =
		processes_find(intake->host->processes, (pid_t)sample->header.pid);
	uint64_t leaf_caller = sample->leaf_caller & ~LEAF_THROUGH_GOT;
	const struct binary *caller = binary_at(process, leaf_caller);
	bool through_got = sample->leaf_caller & LEAF_THROUGH_GOT;
	bool in_kernel = (int64_t)sample->ip < 0;
	/* The walk starts with the sampled address. */
	uint32_t i = frames[0] == sample->ip, nr = 0;

	if (caller && through_got == (caller != binary_at(process, sample->ip)) &&
	    (i == sample->nr_frames || frames[i] != leaf_caller))
		intake->frames[nr++] = leaf_caller;
	for (; i < sample->nr_frames; i++) {
		in_kernel &= (int64_t)frames[i] < 0;
		if (!in_kernel && !binary_at(process, frames[i]))
			break;
		intake->frames[nr++] = frames[i];
	}
	return nr;
}

static void add_sample(struct intake *intake, const struct sample *sample, struct window *window)
{
	const struct choice *choice = intake->choice;
	const struct source_host *host = intake->host;
	const struct branch_entry *entries = (const void *)(sample + 1);

	tracker_expect(intake->tracker, window->pid, sample->cgroup_id);
	governor_on_sample(intake->governor, sample->header.tid);
	window->stream = &choice->plan.streams[sample->pace];
	window->ip = sample->ip;
	window->period = sample->period;
	window->stop = sample->stop;
	window->entries = entries;
	window->nr_entries = sample->nr_entries;
	if (sample->nr_frames) {
		window->frames = intake->frames;
		window->nr_frames =
			keep_frames(intake, sample, (const void *)(entries + sample->nr_entries));
	}
	if (choice->ops->on_sample)
		choice->ops->on_sample(choice->self, sample, window);
	if (host->opts->on_window)
		host->opts->on_window(window, host->processes, host->opts->on_window_data);
	collector_add(host->collector, window);
}

static bool is_whole(const struct sample *sample, size_t size)
{
	return size >= sizeof(*sample) && sample->pace < NR_PACES &&
	       sample->nr_entries <= SAMPLE_MAX_ENTRIES &&
	       sample->nr_frames <= 2 * SAMPLE_MAX_FRAMES &&
	       size == sizeof(*sample) + sample->nr_entries * sizeof(struct sample_entry) +
			       sample->nr_frames * sizeof(__u64);
}

static void on_record(const struct record_header *record, size_t size, void *data)
{
	struct intake *intake = data;
	const struct choice *choice = intake->choice;
	struct window window = { .stream = intake->host->stream,
				 .pid = (pid_t)record->pid,
				 .core_type = machine_core_type(intake->machine, (int)record->cpu),
				 .period = 1 };

	if (record->kind != RECORD_SAMPLE && choice->ops->on_record)
		choice->ops->on_record(choice->self, record, size, &window);
	else if (record->kind == RECORD_SAMPLE && is_whole((const void *)record, size))
		add_sample(intake, (const void *)record, &window);
	else
		profile_tally(collector_profile(intake->host->collector), TALLY_LOST, "malformed",
			      1);
}

/*
 * A change is written before any sample that depends on it, so reading the changes last leaves none
 * of those missing. One that came after the rings were marked waits, for samples may precede it.
 */
void intake_round(struct intake *intake)
{
	struct rings *rings = sampler_rings(intake->host->sampler);
	uint64_t settled_ns = sideband_read(intake->sideband);
	const struct change *change;

	rings_mark(rings);
	sideband_read(intake->sideband);
	while ((change = sideband_first(intake->sideband))) {
		if (!rings_read(rings, change->time_ns, on_record, intake) &&
		    change->time_ns > settled_ns)
			return;
		intake->births += change->kind == CHANGE_FORK;
		tracker_apply(intake->tracker, change);
		sideband_drop_first(intake->sideband);
	}
	rings_read(rings, UINT64_MAX, on_record, intake);
}
