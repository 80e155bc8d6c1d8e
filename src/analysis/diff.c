#include "analysis/diff.h"

#include <math.h>

#include "analysis/blend.h"
#include "analysis/diff_pairs.h"
#include "analysis/model/amount.h"

/* Two runs of one program differ by more than their sampling errors: this much, in proportion. */
#define RUN_NOISE 0.03
/* And a share by this many points, however small it is. */
#define SHARE_NOISE 0.1
/* What was never seen in n samples has, with 95% confidence, a share below this over n. */
#define UNSEEN_PERCENT 300.0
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
	sum->side.loop_last = loop->last;
	blend_add(&sum->cycles, loop->cycles_per_iteration, weight);
	blend_add(&sum->trips, loop->trips, weight);
}

/* Each pass is taken to lie anywhere in its bucket, and there are no more of them than windows. */
static void find_spread(struct sum *sum, uint64_t samples)
{
	struct figure mean = sum->side.cycles;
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
	if (passes && mean.low == mean.high) {
		sum->side.variance = squares / passes;
		sum->side.passes = MIN(passes, samples);
	}
}

static struct figure widened(struct figure figure, double proportion)
{
	double error = proportion * figure.value;

	figure.low = fmax(figure.value - hypot(figure.value - figure.low, error), 0);
	figure.high = figure.value + hypot(figure.high - figure.value, error);
	return figure;
}

/*
 * A mean of measured cycles is exact for the passes seen, but those are a sample, and the share
 * that comes of it errs as much. A side may just have missed the rare slow passes that the other
 * saw, so both are given the wider spread.
 */
static void add_sampling_error(struct diff_side *side, const struct diff_side *other)
{
	if (!side->passes)
		return;

	double error = Z95 * sqrt(MAX(side->variance, other->variance) / side->passes);
	double proportion = error / side->cycles.value;

	side->cycles = widened(side->cycles, side->passes < MIN_PASSES ? INFINITY : proportion);
	side->row.share = widened(side->row.share, proportion);
}

/* A sample's time is shared out among the blocks that overlap, but it is still only one sample. */
static struct figure no_surer_than(struct figure share, uint64_t samples)
{
	double error = Z95 * sqrt(share.value * fmax(100 - share.value, 0) / (double)samples);

	share.low = fmin(share.low, fmax(share.value - error, 0));
	share.high = fmax(share.high, share.value + error + UNSEEN_PERCENT / (double)samples);
	return share;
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
		sum->side.row.share =
			no_surer_than(blend_sum(&sum->share), analysis->profile->samples);
		sum->side.trips = blend_mean(&sum->trips);
		sum->side.cycles = blend_mean(&sum->cycles);
		find_spread(sum, analysis->profile->samples);
		g_array_append_val(sides, sum->side);
	}
	table_deinit(&sums);
	return sides;
}

/* new - old, with the two intervals' near halves, widened, and the noise added in quadrature. */
static struct figure difference(struct figure old, struct figure new, double widening,
				double least_noise)
{
	double change = new.value - old.value;
	double noise = fmax(RUN_NOISE * fmax(old.value, new.value), least_noise);
	bool measured = old.kind == FIGURE_MEASURED && new.kind == FIGURE_MEASURED;

	if (!old.kind || !new.kind)
		return (struct figure){ 0 };
	return (struct figure){
		measured ? FIGURE_MEASURED : FIGURE_ESTIMATED,
		change,
		change - hypot(widening * hypot(new.value - new.low, old.high - old.value), noise),
		change + hypot(widening * hypot(new.high - new.value, old.value - old.low), noise),
	};
}

/* Between lower bounds, a change has no size. */
static struct figure percent_change(struct figure old, struct figure new, double widening)
{
	if (old.kind == FIGURE_AT_LEAST || new.kind == FIGURE_AT_LEAST || !(old.value > 0))
		return (struct figure){ 0 };
	return figure_scaled(difference(old, new, widening, 0), 100 / old.value);
}

/*
 * One row in twenty falls outside its 95% interval by chance. Intervals are widened by this factor,
 * close to Bonferroni's, so that only about one table in twenty has such a row.
 */
static double widening_for(uint32_t nr_rows)
{
	return sqrt(Z95 * Z95 + 2 * log(MAX(nr_rows, 1))) / Z95;
}

static struct figure share_of(const struct diff_side *side, const struct analysis *analysis)
{
	if (side->row.place.binary)
		return side->row.share;
	return no_surer_than(figure_exact(0), analysis->profile->samples);
}

/* The first verdict if the change is surely upward, the next if it is surely downward. */
static enum verdict judge(struct figure change, enum verdict upward)
{
	return change.low > 0 ? upward : change.high < 0 ? upward + 1 : VERDICT_NOISE;
}

struct comparison {
	const struct analysis *old, *new;
	double widening;
};

static struct diff_row compare(const struct comparison *of, const struct diff_side *old_side,
			       const struct diff_side *new_side)
{
	bool paired = old_side->row.place.binary && new_side->row.place.binary;
	const struct diff_side *shown = new_side->row.place.binary ? new_side : old_side;
	struct diff_row row = { .row = shown->row,
				.end = shown->end,
				.loop_last = shown->loop_last,
				.old = *old_side,
				.new = *new_side };
	struct diff_side *old = &row.old, *new = &row.new;
	struct figure trips = difference(old->trips, new->trips, of->widening, 0);

	add_sampling_error(old, new);
	add_sampling_error(new, old);
	row.cycles_change = percent_change(old->cycles, new->cycles, of->widening);
	row.trips_change = percent_change(old->trips, new->trips, of->widening);
	/* A share of time and one of executions cannot be compared. */
	if (of->old->share_of_time == of->new->share_of_time)
		row.share_change = difference(share_of(old, of->old), share_of(new, of->new),
					      of->widening, SHARE_NOISE);
	if (old->row.share.value > new->row.share.value)
		row.row.share = old->row.share;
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
	struct comparison of = { old, new, widening_for(MAX(olds->len, news->len)) };
	g_autofree bool *paired = g_new0(bool, olds->len + 1);
	GArray *rows = g_array_sized_new(false, false, sizeof(struct diff_row), news->len);

	for (uint32_t i = 0; i < news->len; i++) {
		struct diff_row row = compare(
			&of, partners[i] ? row_at(olds, partners[i] - 1) : &none, row_at(news, i));

		paired[partners[i]] = true;
		g_array_append_val(rows, row);
	}
	for (uint32_t i = 0; i < olds->len; i++) {
		if (paired[i + 1])
			continue;

		struct diff_row row = compare(&of, row_at(olds, i), &none);

		g_array_append_val(rows, row);
	}
	g_array_sort(rows, compare_rows);
	return rows;
}
