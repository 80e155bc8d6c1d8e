/* Compares an analysis with the truth of its simulated run. */
#include <math.h>

#include "support/sim.h"

#define HOT_SHARE 5
#define ENOUGH_EXITS 200
#define NEAR_TRIPS 0.15
#define NEAR_POINTS 3
#define NEAR_CYCLES 0.25

const struct loop_row *sim_loop_row(const struct sim_loop *loop, const struct analysis *analysis)
{
	const GArray *rows = analysis->rows[VIEW_LOOPS];
	const struct loop_row *found = NULL;

	for (uint32_t i = 0; i < rows->len; i++) {
		const struct loop_row *row = &g_array_index(rows, struct loop_row, i);

		if (row->first == loop->first && (!found || row->depth < found->depth))
			found = row;
	}
	return found;
}

static bool holds(struct figure figure, double truth)
{
	return figure.low <= truth * (1 + 1e-9) && truth * (1 - 1e-9) <= figure.high;
}

/* A tolerance of 0 says that only the interval is due. */
static void check(struct sim_tally *tally, struct figure figure, double truth, double tolerance,
		  FILE *out)
{
	bool is_near = figure.kind && figure.kind != FIGURE_AT_LEAST &&
		       fabs(figure.value - truth) <= tolerance;
	char text[64] = "-";

	tally->due += tolerance > 0;
	tally->near += tolerance > 0 && is_near;
	tally->open += tolerance > 0 && (!figure.kind || figure.kind == FIGURE_AT_LEAST);
	tally->intervals += figure.kind != FIGURE_MISSING;
	tally->hold += figure.kind && holds(figure, truth);
	if (figure.kind == FIGURE_AT_LEAST)
		g_snprintf(text, sizeof(text), ">=%.4g", figure.value);
	else if (figure.kind)
		g_snprintf(text, sizeof(text), "%.4g (%.4g..%.4g)", figure.value, figure.low,
			   figure.high);
	if (out)
		fprintf(out, " %25s %7.4g%c%c", text, truth, tolerance && !is_near ? '!' : ' ',
			figure.kind && !holds(figure, truth) ? '*' : ' ');
}

/* The exits that a run can expect its windows to see from within the loop. */
static double expected_exits(const struct sim_program *program, const struct sim_loop *loop,
			     const struct sim_source *source, const struct profile *profile)
{
	double entries = (double)profile->entries;

	if (loop->is_blind && source->ahead)
		return 0;
	if (source->trigger == TRIGGER_CLOCK || source->trigger == TRIGGER_CYCLES)
		return entries * loop->cycles / program->cycles * loop->visits / loop->taken;
	return entries * loop->visits / program->taken;
}

void sim_score_loops(struct sim_score *score, const struct sim_program *program,
		     const struct sim_source *source, const struct analysis *analysis, FILE *out)
{
	for (uint32_t i = 0; i < program->loops->len; i++) {
		const struct sim_loop *loop = &g_array_index(program->loops, struct sim_loop, i);
		const struct loop_row *row = sim_loop_row(loop, analysis);
		double share = 100 * loop->cycles / program->cycles;
		double trips = loop->iterations / loop->visits,
		       cycles = loop->cycles / loop->iterations;
		double exits = expected_exits(program, loop, source, analysis->profile);

		if (share < HOT_SHARE)
			continue;
		score->unfound += !row;
		if (!row)
			continue;
		if (out)
			fprintf(out, "%-15s %-20s %7.0f", source->name, loop->name, exits);
		check(&score->trips, row->trips, trips,
		      exits >= ENOUGH_EXITS ? NEAR_TRIPS * trips : 0, out);
		check(&score->shares, row->row.share, share, NEAR_POINTS, out);
		check(&score->cycles, row->cycles_per_iteration, cycles,
		      source->has_cycles || source->has_timer ? NEAR_CYCLES * cycles : 0, out);
		if (out)
			fputc('\n', out);
	}
}

struct branch_truth {
	uint64_t from, to; /* `to` is 0 for all passes */
	uint64_t count;
};

struct sim_branch_score sim_score_branches(const struct sim_program *program,
					   const struct analysis *analysis)
{
	const GArray *rows = analysis->rows[VIEW_BRANCHES];
	struct sim_branch_score score = { 0 };
	double flow = 0, passes = 0, intervals = 0;
	struct table truths;

	table_init(&truths, 2, TABLE_WORDS(struct branch_truth), TABLE_NO_CAP);
	for (uint32_t i = 0; i < program->steps->len; i++) {
		const struct sim_step *step = &g_array_index(program->steps, struct sim_step, i);

		((struct branch_truth *)TABLE_GET(&truths, step->last, 0))->count++;
		if (step->to)
			((struct branch_truth *)TABLE_GET(&truths, step->last, step->to))->count++;
	}
	for (uint32_t i = 0; i < rows->len; i++)
		flow += g_array_index(rows, struct branch_row, i).flow;
	for (uint32_t i = 0; i < rows->len; i++) {
		const struct branch_row *row = &g_array_index(rows, struct branch_row, i);
		const struct branch_truth *all = TABLE_FIND(&truths, row->row.place.address, 0);
		const struct branch_truth *taken =
			TABLE_FIND(&truths, row->row.place.address, row->to.address);

		if (!all || !taken)
			continue;

		double share = 100.0 * (double)taken->count / (double)all->count;

		score.overlap += 100 * MIN(row->flow / flow, (double)taken->count / program->taken);
		if (!row->taken_share.kind || program->code->data[all->from] != 0x0f)
			continue;
		score.taken_error += (double)all->count * fabs(row->taken_share.value - share);
		score.taken_hold += 100 * holds(row->taken_share, share);
		passes += (double)all->count;
		intervals++;
	}
	score.taken_error /= passes;
	score.taken_hold /= intervals;
	table_deinit(&truths);
	return score;
}
