#include "profile/collector.h"

#include "profile/paths.h"

#define MAX_BLOCK_BYTES 0x10000

/* A range of run-time addresses that become locations by adding one number. */
struct span {
	uint64_t start, size, to_loc;
};

struct collector {
	const struct processes *processes;
	unsigned int collect;
	struct profile *profile;
	struct binary *unmapped_kernel;

	/* What the latest window had, and the next one most likely has. */
	const struct process *process, *kernel;
	uint64_t process_version, kernel_version;
	const struct stream *stream;
	const char *core_type;
	uint32_t context;
	struct span span;

	struct branch_entry kept[WINDOW_MAX_ENTRIES];
	uint32_t runs[WINDOW_MAX_ENTRIES];
};

struct collector *collector_new(const struct processes *processes, unsigned int collect)
{
	struct collector *collector = g_new0(struct collector, 1);

	collector->processes = processes;
	collector->collect = collect;
	collector->profile = profile_new();
	collector->unmapped_kernel = binary_new(BINARY_KERNEL, "[kernel]");
	return collector;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	profile_free(collector->profile);
	binary_unref(collector->unmapped_kernel);
	g_free(collector);
}

struct profile *collector_profile(struct collector *collector)
{
	return collector->profile;
}

struct profile *collector_take(struct collector *collector)
{
	struct profile *profile = collector->profile;

	collector->profile = profile_new();
	collector->stream = NULL;
	return profile;
}

uint32_t collector_context(struct collector *collector, const struct window *window)
{
	const struct process *process = processes_find(collector->processes, window->pid);
	const struct process *kernel = processes_find(collector->processes, KERNEL_PID);
	uint64_t process_version = process ? process->version : 0;
	uint64_t kernel_version = kernel ? kernel->version : 0;

	if (collector->stream == window->stream && collector->core_type == window->core_type &&
	    collector->process_version == process_version &&
	    collector->kernel_version == kernel_version)
		return collector->context;

	struct context context = { .stream = *window->stream, .core_type = window->core_type };

	if (process) {
		context.comm = process->comm;
		context.container = process->container;
		context.pod = process->pod;
	}
	collector->process = process;
	collector->kernel = kernel;
	collector->process_version = process_version;
	collector->kernel_version = kernel_version;
	collector->stream = window->stream;
	collector->core_type = window->core_type;
	collector->span = (struct span){ 0 };
	collector->context = profile_add_context(collector->profile, &context);
	return collector->context;
}

static bool in_kernel(uint64_t runtime_addr)
{
	return (int64_t)runtime_addr < 0;
}

static loc_t locate_slowly(struct collector *collector, uint64_t runtime_addr)
{
	const struct process *owner =
		in_kernel(runtime_addr) ? collector->kernel : collector->process;
	const struct mapping *mapping = owner ? process_mapping(owner, runtime_addr) : NULL;

	if (!mapping && in_kernel(runtime_addr))
		return loc_make(profile_add_binary(collector->profile, collector->unmapped_kernel),
				runtime_addr);
	if (!mapping)
		return loc_make(0, runtime_addr);

	uint64_t offset = loc_offset(mapping->offset), size = mapping->end - mapping->start;
	loc_t start = loc_make(profile_add_binary(collector->profile, mapping->binary), offset);

	/* An offset that overflowed would change the binary's index. */
	size = MIN(size, LOC_OFFSET_MASK - offset);
	if (runtime_addr - mapping->start >= size)
		return loc_make(0, runtime_addr);
	collector->span = (struct span){ mapping->start, size, start - mapping->start };
	return runtime_addr + collector->span.to_loc;
}

static inline loc_t locate(struct collector *collector, uint64_t runtime_addr)
{
	if (G_LIKELY(runtime_addr - collector->span.start < collector->span.size))
		return runtime_addr + collector->span.to_loc;
	return locate_slowly(collector, runtime_addr);
}

loc_t collector_locate(struct collector *collector, const struct window *window,
		       uint64_t runtime_addr)
{
	collector_context(collector, window);
	return locate(collector, runtime_addr);
}

/* The row for a key, or NULL after counting that the table is full. */
static inline void *row_for(struct collector *collector, enum table_id id, const uint64_t *key,
			    uint32_t key_words)
{
	void *row = table_get(&collector->profile->tables[id], key, key_words);

	if (G_UNLIKELY(!row))
		profile_tally(collector->profile, TALLY_DROPPED, schema_of(id)->name, 1);
	return row;
}

static bool was_executed(const struct branch_entry *entry)
{
	return (entry->flags & ENTRY_SPECULATION) != ENTRY_WRONG_PATH;
}

/* Leaves out branches that were not taken, or only speculatively. Their cycles pass to the next. */
static void keep_taken(struct collector *collector, struct window *window)
{
	struct branch_entry *end = collector->kept + WINDOW_MAX_ENTRIES, *kept = end;
	uint64_t cycles = 0;

	for (uint32_t i = window->nr_entries; i--;) {
		const struct branch_entry *entry = &window->entries[i];

		cycles += ENTRY_CYCLES(entry->flags);
		if (!was_executed(entry) || entry->flags & ENTRY_NOT_TAKEN) {
			profile_tally(collector->profile, TALLY_DISCARDED,
				      was_executed(entry) ? "not_taken" : "wrong_path", 1);
			continue;
		}
		*--kept = *entry;
		kept->flags &= ~(0xffffULL << ENTRY_CYCLES_SHIFT);
		kept->flags |= MIN(cycles, 0xffff) << ENTRY_CYCLES_SHIFT;
		cycles = 0;
	}
	window->entries = kept;
	window->nr_entries = end - kept;
}

/* Why the run from `before` to `entry` is no block, or 0. */
static inline uint64_t judge(const struct branch_entry *before, const struct branch_entry *entry,
			     loc_t start, loc_t end, bool newest)
{
	if (G_LIKELY(before && start && end - start < MAX_BLOCK_BYTES &&
		     !(entry->flags & ENTRY_ABORT)))
		return entry->to ? 0 : RUN_INTERRUPTED;
	if (!entry->from || !entry->to || entry->flags & ENTRY_ABORT)
		return RUN_INTERRUPTED;
	if (!before || !before->to)
		return RUN_OLDEST;
	if (in_kernel(entry->from) && !in_kernel(before->to))
		return RUN_INTERRUPTED;
	if (newest && entry->from == before->from && entry->to == before->to)
		return RUN_DOUBLED;
	return RUN_IMPOSSIBLE;
}

static inline void count_run(struct run_row *run, uint64_t flags, uint64_t period, uint64_t arrival)
{
	uint64_t cycles = ENTRY_CYCLES(flags);

	if (cycles) {
		if (run->count < RUN_FIRSTS)
			run->firsts[run->count] = arrival << FIRST_CYCLES_BITS | cycles;
		run->cycles += cycles;
		run->min_cycles = MIN(run->min_cycles - 1, cycles - 1) + 1;
		run->max_cycles = MAX(run->max_cycles, cycles);
		run->histogram[MIN(63 - __builtin_clzll(cycles), RUN_BUCKETS - 1)]++;
	}
	run->count++;
	run->weight += period;
	run->mispredicted += !!(flags & ENTRY_MISPREDICTED);
	run->predicted += !!(flags & ENTRY_PREDICTED);
}

/* Visits the entries in the order of their execution. Returns false if the table was full. */
static bool add_runs(struct collector *collector, const struct window *window)
{
	struct profile *profile = collector->profile;
	uint32_t nr = window->nr_entries, newest = window->stream->ahead ? nr - 1 : 0;
	uint64_t common = ENTRY_CYCLES(window->entries[newest].flags) ? 0 : RUN_SAMPLE_UNTIMED;
	const struct branch_entry *before = NULL;
	bool complete = true;
	loc_t start = 0;

	if (window->stream->filtered)
		common |= RUN_FILTERED;
	for (uint32_t i = 0; i < nr; i++) {
		uint32_t lag = window->stream->ahead ? i : nr - 1 - i;
		const struct branch_entry *entry = &window->entries[lag];
		loc_t end = locate(collector, entry->from), to = locate(collector, entry->to);
		uint64_t flags = common | (ENTRY_CYCLES(entry->flags) ? RUN_TIMED : 0) |
				 judge(before, entry, start, end, lag == newest);
		struct run_row *run = row_for(collector, TABLE_RUNS,
					      TABLE_KEY(collector->context, start, end, to, flags));

		if (run) {
			count_run(run, entry->flags, window->period, profile->entries + i);
			collector->runs[lag] =
				run - (struct run_row *)profile->tables[TABLE_RUNS].rows + 1;
		}
		complete &= run != NULL;
		before = entry;
		start = to;
	}
	return complete;
}

static void add_pairs(struct collector *collector, const struct window *window, uint64_t sample)
{
	for (uint32_t lag = 0; lag < window->nr_entries; lag++) {
		struct pair_row *pair =
			row_for(collector, TABLE_PAIRS, TABLE_KEY(collector->runs[lag], sample));

		if (pair) {
			pair->count++;
			pair->weight += window->period;
		}
	}
}

static void add_stop(struct collector *collector, const struct window *window, uint64_t sample)
{
	uint32_t nr = window->nr_entries;
	loc_t start = nr ? locate(collector, window->entries[nr - 1].to) : 0;
	loc_t at = locate(collector, window->stop);
	struct stop_row *stop = row_for(collector, TABLE_STOPS, TABLE_KEY(sample, start, at));

	if (stop) {
		stop->count++;
		stop->weight += window->period;
		stop->lag += nr;
	}
}

/* Returns the innermost caller's index + 1, or 0 if there was no room. */
static uint64_t add_stack(struct collector *collector, const struct window *window, loc_t ip)
{
	struct table *frames = &collector->profile->tables[TABLE_FRAMES];
	uint64_t frame = 0;

	for (uint32_t i = MIN(window->nr_frames, WINDOW_MAX_FRAMES); i--;) {
		loc_t address = locate(collector, window->frames[i]);
		struct frame_row *row = row_for(collector, TABLE_FRAMES, TABLE_KEY(frame, address));

		if (!row)
			return 0;
		frame = table_index(frames, row) + 1;
	}

	struct stack_row *stack =
		row_for(collector, TABLE_STACKS, TABLE_KEY(collector->context, ip, frame));

	if (stack) {
		stack->count++;
		stack->weight += window->period;
	}
	return frame;
}

static loc_t anchor_of(struct collector *collector, const struct window *window)
{
	if (!window->nr_entries)
		return 0;
	return locate(collector,
		      window->stream->ahead ? window->entries->from : window->entries->to);
}

void collector_add(struct collector *collector, const struct window *given)
{
	struct profile *profile = collector->profile;
	struct window window = *given;
	uint64_t cycles = 0, all_flags = 0;

	for (uint32_t i = 0; i < window.nr_entries; i++) {
		cycles += ENTRY_CYCLES(window.entries[i].flags);
		all_flags |= window.entries[i].flags;
	}
	if (window.nr_entries > WINDOW_MAX_ENTRIES) {
		profile_tally(profile, TALLY_DISCARDED, "too_deep",
			      window.nr_entries - WINDOW_MAX_ENTRIES);
		window.nr_entries = WINDOW_MAX_ENTRIES;
	}
	if (all_flags & (ENTRY_NOT_TAKEN | ENTRY_WRONG_PATH))
		keep_taken(collector, &window);

	uint32_t context = collector_context(collector, &window);
	loc_t ip = locate(collector, window.ip), anchor = anchor_of(collector, &window);
	struct sample_row *sample =
		row_for(collector, TABLE_SAMPLES, TABLE_KEY(context, ip, anchor));
	uint64_t frame = window.nr_frames ? add_stack(collector, &window, ip) : 0;
	uint64_t row = sample ? table_index(&profile->tables[TABLE_SAMPLES], sample) + 1 : 0;

	if (sample) {
		sample->count++;
		sample->weight += window.period;
	}
	if (sample && window.stop)
		add_stop(collector, &window, row);
	if (window.nr_entries && add_runs(collector, &window)) {
		if (sample && collector->collect & COLLECT_PAIRS &&
		    (window.stream->ahead || window.stream->trigger != TRIGGER_TAKEN_BRANCHES))
			add_pairs(collector, &window, row);
		if (collector->collect & COLLECT_PATHS)
			paths_add(profile, collector->runs, window.nr_entries, frame,
				  window.period);
	}
	profile->samples++;
	profile->entries += given->nr_entries;
	profile->cycles += cycles;
}
