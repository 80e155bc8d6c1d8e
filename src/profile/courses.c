#include "profile/courses.h"

#include <string.h>

#include "profile/paths.h"
#include "profile/window.h"

#define MAX_HELD (1 << 14)
#define NR_PAIR_HINTS (1 << 19)
/* About as many as a CPU's own caches hold. */
#define CACHED_PAIRS (1 << 14)
#define ODD 0x9e3779b97f4a7c15ULL

struct held_course {
	uint64_t hash;

	uint64_t count, weight;
	uint32_t sample, frame;
	uint32_t runs[COURSE_DEPTH]; /* 0 past the last */
};

static void hold_none(struct courses *courses)
{
	table_init(&courses->held, 1, TABLE_WORDS(struct held_course), MAX_HELD);
}

void courses_init(struct courses *courses, bool with_paths)
{
	courses->with_paths = with_paths;
	courses->pair_hints = g_new0(uint32_t, NR_PAIR_HINTS);
	hold_none(courses);
}

void courses_deinit(struct courses *courses)
{
	table_deinit(&courses->held);
	g_free(courses->pair_hints);
}

/*
 * The runs of a window mostly have neighbouring indexes, so their hints share a few cache lines,
 * where the table's slots would take one each. A wrong hint costs only the usual look-up, and those
 * are left for last so that their waits for memory overlap.
 */
static void add_pairs(uint32_t *hints, struct profile *profile, struct course course)
{
	struct table *pairs = &profile->tables[TABLE_PAIRS];
	uint32_t first_hint = table_hash(TABLE_KEY(course.sample));
	uint32_t missed[WINDOW_MAX_ENTRIES], nr_missed = 0;
	uint64_t dropped = 0;

	for (uint32_t i = 0; i < course.nr_runs && pairs->nr > CACHED_PAIRS; i++)
		__builtin_prefetch((struct pair_row *)pairs->rows +
				   hints[(first_hint + course.runs[i]) % NR_PAIR_HINTS]);
	for (uint32_t i = 0; i < course.nr_runs; i++) {
		uint32_t run = course.runs[i], hint = hints[(first_hint + run) % NR_PAIR_HINTS];
		struct pair_row *pair =
			hint < pairs->nr ? (struct pair_row *)pairs->rows + hint : NULL;

		if (G_LIKELY(pair && pair->run == run && pair->sample == course.sample)) {
			pair->count += course.count;
			pair->weight += course.weight;
		} else {
			missed[nr_missed++] = run;
			__builtin_prefetch(&pairs->slots[table_hash(TABLE_KEY(run, course.sample)) &
							 pairs->mask]);
		}
	}
	for (uint32_t i = 0; i < nr_missed; i++) {
		struct pair_row *pair = TABLE_GET(pairs, missed[i], course.sample);

		if (!pair) {
			dropped += course.count;
			continue;
		}
		hints[(first_hint + missed[i]) % NR_PAIR_HINTS] =
			pair - (struct pair_row *)pairs->rows;
		pair->count += course.count;
		pair->weight += course.weight;
	}
	if (dropped)
		profile_tally(profile, TALLY_DROPPED, schema_of(TABLE_PAIRS)->name, dropped);
}

static void add_to_tables(struct courses *courses, struct profile *profile,
			  const struct course *course)
{
	if (course->sample)
		add_pairs(courses->pair_hints, profile, *course);
	if (courses->with_paths)
		paths_add(profile, course);
}

/* Unlike table_hash(), has no chain from each word to the next, which would take twice as long. */
static uint64_t hash_of(const struct course *course)
{
	uint64_t hash = course->sample << 32 | course->frame, factor = 1, two_runs;

#pragma GCC unroll 32
	for (size_t i = 0; i < COURSE_DEPTH; i += 2) {
		memcpy(&two_runs, course->runs + i, sizeof(two_runs));
		hash += two_runs * (factor *= ODD);
	}
	return hash;
}

static bool hold(struct table *table, const struct course *course)
{
	for (uint32_t i = course->nr_runs; i < COURSE_DEPTH; i++)
		course->runs[i] = 0;

	struct held_course *held = TABLE_GET(table, hash_of(course));

	if (!held)
		return false;
	if (!held->count) {
		held->sample = course->sample;
		held->frame = course->frame;
		memcpy(held->runs, course->runs, sizeof(held->runs));
	} else if (held->sample != course->sample || held->frame != course->frame ||
		   memcmp(held->runs, course->runs, sizeof(held->runs)) != 0) {
		return false;
	}
	held->count += course->count;
	held->weight += course->weight;
	return true;
}

void courses_add(struct courses *courses, struct profile *profile, const struct course *course)
{
	if (!course->sample && !courses->with_paths)
		return;
	if (course->nr_runs > COURSE_DEPTH || !hold(&courses->held, course))
		add_to_tables(courses, profile, course);
}

void courses_flush(struct courses *courses, struct profile *profile)
{
	table_for_each(struct held_course, held, &courses->held) {
		struct course course = { held->sample, held->frame, held->runs, 0,
					 held->count,  held->weight };

		while (course.nr_runs < COURSE_DEPTH && held->runs[course.nr_runs])
			course.nr_runs++;
		add_to_tables(courses, profile, &course);
	}
	table_deinit(&courses->held);
	hold_none(courses);
}
