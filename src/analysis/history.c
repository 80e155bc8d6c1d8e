#include "analysis/history.h"

#include <string.h>

#include "analysis/blend.h"
#include "analysis/row_index.h"
#include "profile/paths.h"

/* Paths are cut shorter, down to MIN_DEPTH, until this few hold half of a spot's windows. */
#define COMMON_PATHS 3
#define MIN_DEPTH 4
#define DEPTH_STEP 2
#define MAX_CALLERS 128

/* A row of the paths table, with its steps at hand, nearest to the sample first. */
struct path {
	const struct path_row *row;
	const struct context *context;
	const struct run_row *runs[PATH_DEPTH];
	loc_t spot;
	uint32_t depth;
	uint32_t kept;	    /* of the steps, after cutting */
	uint64_t signature; /* equal where the kept steps are, in any order within a fold */
};

struct history {
	const struct profile *profile;
	GArray *spots_by_start, *spots_by_end; /* indexes of the blocks that pass the filter */
	GArray *blocks, *loops;		       /* and of all */
	double weight;			       /* of the windows that shares are of */
	GArray *rows;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static struct place place_at(const struct profile *profile, loc_t loc)
{
	struct place place = { profile_binary(profile, loc), NULL, profile_address(profile, loc) };

	place.function = binary_function(place.binary, place.address);
	return place;
}

static void unpack(const struct profile *profile, const struct path_row *row, struct path *path)
{
	const struct run_row *runs[PATH_DEPTH];
	uint64_t index = row->step;
	uint32_t depth = 0;

	do {
		const struct step_row *step = table_row(&profile->tables[TABLE_STEPS], index - 1);

		runs[depth++] = table_row(&profile->tables[TABLE_RUNS], step->run - 1);
		index = step->nearer;
	} while (index && depth < PATH_DEPTH);

	*path = (struct path){ .row = row, .depth = depth };
	for (uint32_t i = 0; i < depth; i++)
		path->runs[i] = runs[depth - 1 - i];
	path->context = profile_context(profile, path->runs[0]->context);
	path->spot = path->context->stream.ahead ? path->runs[0]->end : path->runs[0]->to;
}

static int compare_spots(const void *left, const void *right)
{
	const struct path *a = left, *b = right;
	int order = ORDER(a->spot, b->spot);

	if (!order)
		order = a->context->stream.ahead - b->context->stream.ahead;
	if (!order)
		order = g_strcmp0(a->context->container, b->context->container);
	return order ?: g_strcmp0(a->context->core_type, b->context->core_type);
}

static bool is_linked(const struct path *path, uint32_t step)
{
	return step < path->depth && path->row->links >> step & 1;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* Keeps `depth` steps, and the rest of a fold that they end in. */
static void cut(struct path *path, uint32_t depth)
{
	path->signature = 0;
	for (path->kept = 0; path->kept < MIN(depth, path->depth);) {
		uint64_t members = 0;

		do {
			const struct run_row *run = path->runs[path->kept++];

			members += mix(mix(mix(0, run->start), run->end), run->to);
		} while (is_linked(path, path->kept));
		path->signature = mix(path->signature, members);
	}
}

static int compare_signatures(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
	const struct path *a = left, *b = right;

	return ORDER(a->signature, b->signature) ?: ORDER(a->row->frame, b->row->frame);
}

static uint32_t count_alike(const struct path *paths, uint32_t nr)
{
	uint32_t alike = 1;

	while (alike < nr && paths[alike].signature == paths[0].signature)
		alike++;
	return alike;
}

static double weight_of(const struct path *paths, uint32_t nr)
{
	double weight = 0;

	for (uint32_t i = 0; i < nr; i++)
		weight += (double)paths[i].row->weight;
	return weight;
}

/* Cuts and sorts one spot's paths, and tells whether the commonest few then hold half. */
static bool cut_all(struct path *paths, uint32_t nr, uint32_t depth)
{
	double most[COMMON_PATHS] = { 0 }, common = 0;

	for (uint32_t i = 0; i < nr; i++)
		cut(&paths[i], depth);
	g_qsort_with_data(paths, (int)nr, sizeof(*paths), compare_signatures, NULL);
	for (uint32_t i = 0, alike; i < nr; i += alike) {
		double weight = weight_of(paths + i, alike = count_alike(paths + i, nr - i));
		double *least = most;

		for (double *other = most; other < most + COMMON_PATHS; other++)
			least = *other < *least ? other : least;
		common += MAX(weight - *least, 0);
		*least = MAX(weight, *least);
	}
	return 2 * common >= weight_of(paths, nr);
}

static bool in_context(const struct row *row, const struct context *context)
{
	return !g_strcmp0(row->container, context->container) &&
	       !g_strcmp0(row->core_type, context->core_type);
}

/* The time in the blocks that were in progress. Looking ahead, the hottest names the spot. */
static struct row spot_of(const struct history *history, const struct path *paths, uint32_t nr)
{
	const struct context *context = paths->context;
	struct place at = place_at(history->profile, paths->spot);
	struct row spot = { at, context->container, context->pod, context->core_type, { 0 } };
	struct row_range blocks = row_index_find(context->stream.ahead ? history->spots_by_end
								       : history->spots_by_start,
						 at.binary, at.address, at.address);
	struct blend share = { 0 };

	for (const struct row_entry *entry = blocks.end; entry-- > blocks.first;) {
		const struct row *block = entry->row;

		if (in_context(block, context)) {
			blend_add(&share, block->share, 1);
			spot.place = block->place;
		}
	}
	spot.share = blend_sum(&share);
	if (!history->blocks->len)
		spot.share = figure_exact(100 * weight_of(paths, nr) / history->weight);
	return spot;
}

static bool same_jump(const struct run_row *a, const struct run_row *b)
{
	return a->end == b->end && a->to == b->to;
}

static double mean_passes(const struct path *paths, uint32_t nr, const struct run_row *run)
{
	double passes = 0, windows = 0;

	for (const struct path *path = paths; path < paths + nr; path++) {
		windows += (double)path->row->count;
		for (uint32_t i = 0; i < path->kept; i++)
			if (same_jump(path->runs[i], run) &&
			    (path->runs[i]->start == run->start || !path->runs[i]->start))
				passes += (double)path->row->passes[i];
	}
	return passes / windows;
}

static struct history_step step_of(const struct history *history, const struct context *context,
				   const struct run_row *run)
{
	bool is_block = !(run->flags & RUN_NOT_BLOCK);
	double judged = (double)run->mispredicted + (double)run->predicted;
	struct history_step step = {
		.place = place_at(history->profile, is_block ? run->start : run->end),
		.to = place_at(history->profile, run->to),
		.end = is_block ? profile_address(history->profile, run->end) : 0,
	};
	struct row_range blocks = row_index_find(history->blocks, step.place.binary,
						 step.place.address, step.place.address);

	for (const struct row_entry *entry = blocks.first; entry < blocks.end; entry++) {
		const struct block_row *block = entry->row;

		if (block->end == step.end && in_context(&block->row, context))
			step.cycles = block->avg_cycles;
	}
	if (judged)
		step.mispredicted = figure_exact(100 * (double)run->mispredicted / judged);
	return step;
}

/* A loop's trips go to a step that starts at its header, or else to one that runs over it. */
static void add_trips(const struct history *history, const struct context *context, GArray *steps)
{
	const struct loop_row *placed[PATH_DEPTH] = { 0 };

	for (uint32_t turn = 0; turn < 2 * steps->len; turn++) {
		uint32_t i = turn % steps->len;
		struct history_step *step = row_at(steps, i);
		struct row_range loops =
			row_index_find(history->loops, step->place.binary, step->place.address,
				       turn == i ? step->place.address : step->end);

		for (const struct row_entry *entry = loops.first; entry < loops.end; entry++) {
			bool taken = placed[i] || !in_context(entry->row, context);

			for (uint32_t j = 0; j < steps->len; j++)
				taken |= placed[j] == entry->row;
			if (!taken) {
				placed[i] = entry->row;
				step->trips = placed[i]->trips;
			}
		}
	}
}

/* Looking ahead, the first entry has no start. If the path comes round to it, that says more. */
static bool comes_round(const struct path *path)
{
	for (uint32_t i = 1; i < path->kept && !path->runs[0]->start; i++)
		if (same_jump(path->runs[i], path->runs[0]))
			return true;
	return false;
}

/* The steps of the commonest of some paths that are alike, with the repeats of them all. */
static GArray *steps_of(const struct history *history, const struct path *paths, uint32_t nr)
{
	GArray *steps = g_array_new(false, false, sizeof(struct history_step));
	const struct path *path = paths;
	uint32_t folds = 0;

	for (const struct path *other = paths; other < paths + nr; other++)
		path = other->row->weight > path->row->weight ? other : path;
	for (uint32_t i = comes_round(path); i < path->kept; i++) {
		struct history_step step = step_of(history, path->context, path->runs[i]);
		double passes = mean_passes(paths, nr, path->runs[i]);

		if (is_linked(path, i) || is_linked(path, i + 1) || passes > 1) {
			folds += !is_linked(path, i);
			step.fold = folds;
			step.repeats = figure_exact(passes);
		}
		g_array_insert_val(steps, path->context->stream.ahead ? steps->len : 0, step);
	}
	add_trips(history, path->context, steps);
	return steps;
}

/* The paths come sorted by their call stacks. */
static void add_callers(const struct profile *profile, const struct path *paths, uint32_t nr,
			struct history_row *row)
{
	double most = 0, weight = 0;
	uint64_t index = 0;

	for (uint32_t i = 0; i < nr; i++) {
		if (i && paths[i].row->frame != paths[i - 1].row->frame)
			weight = 0;
		weight += (double)paths[i].row->weight;
		if (paths[i].row->frame && weight > most) {
			most = weight;
			index = paths[i].row->frame;
		}
	}
	if (index)
		row->callers_share = figure_exact(100 * most / weight_of(paths, nr));
	row->callers = g_array_new(false, false, sizeof(struct place));
	while (index && row->callers->len < MAX_CALLERS) {
		const struct frame_row *frame =
			table_row(&profile->tables[TABLE_FRAMES], index - 1);
		struct place caller = place_at(profile, frame->address);

		g_array_append_val(row->callers, caller);
		index = frame->caller;
	}
}

static void add_spot(const struct history *history, struct path *paths, uint32_t nr)
{
	struct row spot = spot_of(history, paths, nr);
	double weight = weight_of(paths, nr);
	uint32_t depth = PATH_DEPTH;

	while (!cut_all(paths, nr, depth) && depth > MIN_DEPTH)
		depth -= DEPTH_STEP;
	for (uint32_t i = 0, alike; i < nr && weight; i += alike) {
		double part = weight_of(paths + i, alike = count_alike(paths + i, nr - i)) / weight;
		struct history_row row = {
			.row = spot,
			.ahead = paths->context->stream.ahead,
			.path_share = figure_exact(100 * part),
			.steps = steps_of(history, paths + i, alike),
		};

		row.row.share = figure_scaled(spot.share, part);
		for (uint32_t j = i; j < i + alike; j++)
			row.count += paths[j].row->count;
		add_callers(history->profile, paths + i, alike, &row);
		g_array_append_val(history->rows, row);
	}
}

static void clear_row(void *data)
{
	struct history_row *row = data;

	g_array_unref(row->steps);
	g_array_unref(row->callers);
}

/* The paths that pass the filter, sorted by spot. */
static GArray *gather_paths(struct history *history, const struct filter *filter)
{
	GArray *paths = g_array_new(false, false, sizeof(struct path));

	table_for_each(const struct path_row, row, &history->profile->tables[TABLE_PATHS]) {
		struct path path;

		unpack(history->profile, row, &path);

		struct place spot = place_at(history->profile, path.spot);
		bool passes = filter_passes_context(filter, path.context) &&
			      filter_passes_place(filter, &spot);

		if (passes)
			g_array_append_val(paths, path);
		if (passes || !filter->relative)
			history->weight += (double)row->weight;
	}
	g_array_sort(paths, compare_spots);
	return paths;
}

GArray *history_rows(const struct analysis *analysis)
{
	/* A filter selects spots, but a path's steps may lie in any function. */
	struct filter any_place = { .comms = analysis->filter->comms,
				    .containers = analysis->filter->containers };
	struct analysis *wider =
		analysis->filter->dsos || analysis->filter->symbols
			? analysis_new(analysis->profile, &any_place,
				       VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS))
			: NULL;
	const struct analysis *whole = wider ?: analysis;
	const GArray *blocks = analysis->rows[VIEW_BLOCKS];
	g_autoptr(GArray) spots_by_start = row_index_new(blocks, BY_PLACE);
	g_autoptr(GArray) spots_by_end = row_index_new(blocks, offsetof(struct block_row, end));
	g_autoptr(GArray) all_blocks = row_index_new(whole->rows[VIEW_BLOCKS], BY_PLACE);
	g_autoptr(GArray) all_loops = row_index_new(whole->rows[VIEW_LOOPS], BY_PLACE);
	struct history history = {
		.profile = analysis->profile,
		.spots_by_start = spots_by_start,
		.spots_by_end = spots_by_end,
		.blocks = all_blocks,
		.loops = all_loops,
		.rows = g_array_new(false, false, sizeof(struct history_row)),
	};
	g_autoptr(GArray) paths = gather_paths(&history, analysis->filter);

	g_array_set_clear_func(history.rows, clear_row);
	for (uint32_t i = 0, nr; i < paths->len; i += nr) {
		struct path *first = row_at(paths, i);

		for (nr = 1; i + nr < paths->len && !compare_spots(first, first + nr); nr++)
			;
		add_spot(&history, first, nr);
	}
	if (wider)
		analysis_free(wider);
	return history.rows;
}
