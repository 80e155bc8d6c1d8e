#include "analysis/diff.h"

#include <math.h>

#include "analysis/blend.h"
#include "analysis/diff_pairs.h"

#define Z95 1.96
/* Two runs of one program differ by more than their sampling errors: this much, in proportion. */
#define RUN_NOISE 0.03
/* And a share by this many points, however small it is. */
#define SHARE_NOISE 0.1
/* A mean of fewer passes than this could be anything. */
#define MIN_PASSES 5

/* The rows of one place, being added up. */
struct sum {
	uint64_t binary, address, end, core_type;

	struct diff_side side;
	struct blend share, cycles, trips;
	uint64_t min_cycles, max_cycles;
};

#define SUM_KEY_WORDS 4

static void add_block(struct sum *sum, const struct block_row *block)
{
	blend_add(&sum->cycles, block->avg_cycles, block->flow);
	sum->min_cycles = MIN(sum->min_cycles - 1, block->min_cycles - 1) + 1;
	sum->max_cycles = MAX(sum->max_cycles, block->max_cycles);
	for (int i = 0; i < RUN_BUCKETS; i++)
		sum->side.histogram[i] += block->histogram[i];
}

static void add_loop(struct sum *sum, const struct loop_row *loop)
{
	double weight = loop->row.share.value ?: 1;

	sum->side.depth = loop->depth;
	blend_add(&sum->cycles, loop->cycles_per_iteration, weight);
	blend_add(&sum->trips, loop->trips, weight);
}

/*
 * A mean of measured cycles is exact for the passes seen, but those are a sample. Each is taken to
 * lie anywhere in its bucket, and the passes of one window count as one.
 */
static struct figure with_sampling_error(const struct sum *sum, struct figure mean,
					 uint64_t samples)
{
	double passes = 0, squares = 0;

	for (int i = 0; i < RUN_BUCKETS; i++) {
		uint64_t top = i + 1 < RUN_BUCKETS ? (2U << i) - 1 : sum->max_cycles;
		double low = (double)MAX(1U << i, sum->min_cycles);
		double high = (double)MIN(top, sum->max_cycles);
		double count = (double)sum->side.histogram[i];

		passes += count;
		squares +=
			count * (pow((low + high) / 2 - mean.value, 2) + pow(high - low, 2) / 12);
	}
	if (!passes || mean.low != mean.high)
		return mean;

	double independent = MIN(passes, samples);
	double error =
		independent < MIN_PASSES ? INFINITY : Z95 * sqrt(squares / passes / independent);

	return (struct figure){ mean.kind, mean.value, MAX(mean.value - error, 0),
				mean.value + error };
}

static GArray *sides_of(const struct analysis *analysis, enum view view)
{
	GArray *sides = g_array_sized_new(false, false, sizeof(struct diff_side),
					  analysis->rows[view]->len);
	struct table sums;

	table_init(&sums, SUM_KEY_WORDS, TABLE_WORDS(struct sum), TABLE_NO_CAP);
	for (uint32_t i = 0; i < analysis->rows[view]->len; i++) {
		const struct row *row = row_at(analysis->rows[view], i);
		uint64_t end = view == VIEW_BLOCKS ? ((const struct block_row *)row)->end : 0;
		struct sum *sum = TABLE_GET(&sums, (uintptr_t)row->place.binary, row->place.address,
					    end, (uintptr_t)row->core_type);

		sum->side.row = (struct row){ .place = row->place, .core_type = row->core_type };
		sum->side.end = end;
		blend_add(&sum->share, row->share, 1);
		if (view == VIEW_BLOCKS)
			add_block(sum, (const struct block_row *)row);
		if (view == VIEW_LOOPS)
			add_loop(sum, (const struct loop_row *)row);
	}
	table_for_each(struct sum, sum, &sums) {
		sum->side.row.share = blend_sum(&sum->share);
		sum->side.trips = blend_mean(&sum->trips);
		sum->side.cycles = with_sampling_error(sum, blend_mean(&sum->cycles),
						       analysis->profile->samples);
		g_array_append_val(sides, sum->side);
	}
	table_deinit(&sums);
	return sides;
}

/* new - old, with the two intervals' near halves and the noise added in quadrature. */
static struct figure difference(struct figure old, struct figure new, double least_noise)
{
	double change = new.value - old.value;
	double noise = fmax(RUN_NOISE * fmax(old.value, new.value), least_noise);
	bool measured = old.kind == FIGURE_MEASURED && new.kind == FIGURE_MEASURED;

	if (!old.kind || !new.kind)
		return (struct figure){ 0 };
	return (struct figure){
		measured ? FIGURE_MEASURED : FIGURE_ESTIMATED,
		change,
		change - hypot(hypot(new.value - new.low, old.high - old.value), noise),
		change + hypot(hypot(new.high - new.value, old.value - old.low), noise),
	};
}

/* Between lower bounds, a change has no size. */
static struct figure percent_change(struct figure old, struct figure new)
{
	if (old.kind == FIGURE_AT_LEAST || new.kind == FIGURE_AT_LEAST || !(old.value > 0))
		return (struct figure){ 0 };
	return figure_scaled(difference(old, new, 0), 100 / old.value);
}

/* What was never seen has, with 95% confidence, fewer than three samples' worth. */
static struct figure share_of(const struct diff_side *side, const struct analysis *analysis)
{
	if (side->row.place.binary)
		return side->row.share;
	return (struct figure){ FIGURE_MEASURED, 0, 0, 300.0 / (double)analysis->profile->samples };
}

/* The first verdict if the change is surely upward, the next if it is surely downward. */
static enum verdict judge(struct figure change, enum verdict upward)
{
	return change.low > 0 ? upward : change.high < 0 ? upward + 1 : VERDICT_NOISE;
}

static struct diff_row compare(const struct analysis *old_analysis, const struct diff_side *old,
			       const struct analysis *new_analysis, const struct diff_side *new)
{
	bool paired = old->row.place.binary && new->row.place.binary;
	const struct diff_side *shown = new->row.place.binary ? new : old;
	struct diff_row row = {
		.row = shown->row,
		.end = shown->end,
		.old = *old,
		.new = *new,
		.cycles_change = percent_change(old->cycles, new->cycles),
		.trips_change = percent_change(old->trips, new->trips),
	};
	struct figure trips = difference(old->trips, new->trips, 0);

	/* A share of time and one of executions cannot be compared. */
	if (old_analysis->share_of_time == new_analysis->share_of_time)
		row.share_change = difference(share_of(old, old_analysis),
					      share_of(new, new_analysis), SHARE_NOISE);
	row.row.share =
		old->row.share.value > new->row.share.value ? old->row.share : shown->row.share;
	row.verdict = judge(row.cycles_change, VERDICT_SLOWER);
	if (!row.verdict)
		row.verdict = judge(trips, VERDICT_MORE_TRIPS);
	if (!row.verdict)
		row.verdict = judge(row.share_change, paired ? VERDICT_HOTTER : VERDICT_NEW);

	double relative = MAX(fabs(row.cycles_change.value), fabs(row.trips_change.value)) / 100;

	row.impact = MAX(fabs(row.share_change.value), row.row.share.value * MIN(relative, 1));
	return row;
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	double first = a->verdict ? a->impact : a->row.share.value;
	double second = b->verdict ? b->impact : b->row.share.value;

	return !a->verdict - !b->verdict ?: (first < second) - (first > second);
}

GArray *diff_rows(const struct analysis *old, const struct analysis *new, enum view view)
{
	static const struct diff_side none;
	g_autoptr(GArray) olds = sides_of(old, view), news = sides_of(new, view);
	g_autofree uint32_t *partners = diff_pair(old->profile, olds, new->profile, news);
	g_autofree bool *paired = g_new0(bool, olds->len + 1);
	GArray *rows = g_array_sized_new(false, false, sizeof(struct diff_row), news->len);

	for (uint32_t i = 0; i < news->len; i++) {
		struct diff_row row =
			compare(old, partners[i] ? row_at(olds, partners[i] - 1) : &none, new,
				row_at(news, i));

		paired[partners[i]] = true;
		g_array_append_val(rows, row);
	}
	for (uint32_t i = 0; i < olds->len; i++) {
		if (paired[i + 1])
			continue;

		struct diff_row row = compare(old, row_at(olds, i), new, &none);

		g_array_append_val(rows, row);
	}
	g_array_sort(rows, compare_rows);
	return rows;
}
