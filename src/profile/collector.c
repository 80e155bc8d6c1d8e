#include "profile/collector.h"

#include "profile/courses.h"
#include "profile/runs.h"

struct collector {
	struct run_cache cache; /* first, so that its sets fall on cache lines */
	struct scenes scenes;
	struct profile *profile;
	unsigned int collect;
	struct courses courses;

	/* Of the window in hand. */
	struct scene *scene;
	struct window taken;
	struct branch_entry kept[WINDOW_MAX_ENTRIES];
	uint32_t runs[WINDOW_MAX_ENTRIES];
};

static void begin_profile(struct collector *collector)
{
	collector->profile = profile_new();
	scenes_begin(&collector->scenes, collector->profile);
}

struct collector *collector_new(const struct processes *processes, unsigned int collect)
{
	struct collector *collector = g_aligned_alloc0(1, sizeof(*collector), 64);

	collector->collect = collect;
	courses_init(&collector->courses, collect & COLLECT_PATHS);
	run_cache_init(&collector->cache);
	scenes_init(&collector->scenes, processes);
	begin_profile(collector);
	return collector;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	profile_free(collector->profile);
	scenes_deinit(&collector->scenes);
	courses_deinit(&collector->courses);
	g_aligned_free(collector);
}

struct profile *collector_profile(struct collector *collector)
{
	return collector->profile;
}

struct profile *collector_take(struct collector *collector)
{
	struct profile *profile = collector->profile;

	run_cache_flush(&collector->cache, profile);
	courses_flush(&collector->courses, profile);
	begin_profile(collector);
	return profile;
}

uint32_t collector_context(struct collector *collector, const struct window *window)
{
	return scene_of(&collector->scenes, window)->context;
}

loc_t collector_locate(struct collector *collector, const struct window *window,
		       uint64_t runtime_addr)
{
	return scene_locate(scene_of(&collector->scenes, window), runtime_addr);
}

static inline void tally(struct collector *collector, enum tally_group group, const char *name,
			 uint64_t n)
{
	if (G_UNLIKELY(n))
		profile_tally(collector->profile, group, name, n);
}

static inline void tally_dropped(struct collector *collector, enum table_id id, uint64_t n)
{
	if (G_UNLIKELY(n))
		profile_tally(collector->profile, TALLY_DROPPED, schema_of(id)->name, n);
}

/* The row for a key, or NULL after counting that the table is full. */
static inline void *row_for(struct collector *collector, enum table_id id, const uint64_t *key,
			    uint32_t key_words)
{
	void *row = table_get(&collector->profile->tables[id], key, key_words);

	tally_dropped(collector, id, !row);
	return row;
}

/* Leaves out branches that were not taken, or only speculatively. Their cycles pass to the next. */
static const struct window *keep_taken(struct collector *collector, const struct window *window)
{
	struct branch_entry *end = collector->kept + WINDOW_MAX_ENTRIES, *kept = end;
	uint64_t cycles = 0, wrong_path = 0, not_taken = 0;

	for (uint32_t i = window->nr_entries; i--;) {
		const struct branch_entry *entry = &window->entries[i];

		cycles += ENTRY_CYCLES(entry->flags);
		if ((entry->flags & ENTRY_SPECULATION) == ENTRY_WRONG_PATH) {
			wrong_path++;
		} else if (entry->flags & ENTRY_NOT_TAKEN) {
			not_taken++;
		} else {
			*--kept = *entry;
			kept->flags &= ~(ENTRY_MAX_CYCLES << ENTRY_CYCLES_SHIFT);
			kept->flags |= MIN(cycles, ENTRY_MAX_CYCLES) << ENTRY_CYCLES_SHIFT;
			cycles = 0;
		}
	}
	tally(collector, TALLY_DISCARDED, "wrong_path", wrong_path);
	tally(collector, TALLY_DISCARDED, "not_taken", not_taken);
	collector->taken = *window;
	collector->taken.entries = kept;
	collector->taken.nr_entries = end - kept;
	return &collector->taken;
}

static void add_stop(struct collector *collector, const struct window *window, uint64_t sample)
{
	uint32_t nr = window->nr_entries;
	loc_t start = nr ? scene_locate(collector->scene, window->entries[nr - 1].to) : 0;
	loc_t at = scene_locate(collector->scene, window->stop);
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
		loc_t address = scene_locate(collector->scene, window->frames[i]);
		struct frame_row *row = row_for(collector, TABLE_FRAMES, TABLE_KEY(frame, address));

		if (!row)
			return 0;
		frame = table_index(frames, row) + 1;
	}

	struct stack_row *stack =
		row_for(collector, TABLE_STACKS, TABLE_KEY(collector->scene->context, ip, frame));

	if (stack) {
		stack->count++;
		stack->weight += window->period;
	}
	return frame;
}

/* Returns the row's index + 1, or 0 if there was no room. */
static uint64_t add_sample(struct collector *collector, const struct window *window, loc_t ip)
{
	const struct branch_entry *nearest = window->entries;
	loc_t anchor = 0;

	if (window->nr_entries)
		anchor = scene_locate(collector->scene,
				      window->stream->ahead ? nearest->from : nearest->to);

	struct sample_row *sample =
		row_for(collector, TABLE_SAMPLES, TABLE_KEY(collector->scene->context, ip, anchor));

	if (!sample)
		return 0;
	sample->count++;
	sample->weight += window->period;
	return sample - (struct sample_row *)collector->profile->tables[TABLE_SAMPLES].rows + 1;
}

static bool add_window(struct collector *collector, const struct window *window, bool aborts)
{
	const struct stream *stream = window->stream;
	loc_t ip = scene_locate(collector->scene, window->ip);
	uint64_t sample = add_sample(collector, window, ip);
	uint64_t frame = window->nr_frames ? add_stack(collector, window, ip) : 0;

	if (sample && window->stop)
		add_stop(collector, window, sample);
	if (!window->nr_entries)
		return sample;

	uint32_t dropped =
		runs_add(&collector->cache, collector->scene, window, aborts, collector->runs);

	tally_dropped(collector, TABLE_RUNS, dropped);
	if (dropped || !sample)
		return false;

	bool paired = collector->collect & COLLECT_PAIRS &&
		      (stream->ahead || stream->trigger != TRIGGER_TAKEN_BRANCHES);

	courses_add(&collector->courses, collector->profile,
		    &(struct course){ paired ? sample : 0, frame, collector->runs,
				      window->nr_entries, 1, window->period });
	return true;
}

bool collector_add(struct collector *collector, const struct window *given)
{
	struct profile *profile = collector->profile;
	const struct window *window = given;
	uint64_t cycles = 0, all_flags = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < given->nr_entries; i++) {
		cycles += given->entries[i].flags & ENTRY_MAX_CYCLES << ENTRY_CYCLES_SHIFT;
		all_flags |= given->entries[i].flags;
	}
	if (all_flags & (ENTRY_NOT_TAKEN | ENTRY_WRONG_PATH))
		window = keep_taken(collector, given);
	collector->scene = scene_of(&collector->scenes, window);

	bool fitted = add_window(collector, window, all_flags & ENTRY_ABORT);

	profile->samples++;
	profile->entries += given->nr_entries;
	profile->cycles += cycles >> ENTRY_CYCLES_SHIFT;
	return fitted;
}
