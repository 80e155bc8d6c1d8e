#include "output/findings.h"

#include "output/cell.h"

/* A finding needs a row that matters, and enough passes to be no accident. */
#define MIN_SHARE 5
#define MIN_BRANCH_SHARE 1
#define MIN_COUNT 100

#define MISPREDICT_RATE 0.1
#define TAIL_BUCKETS 3 /* past the median's, so at least four times as slow */
#define MIN_TAIL_COUNT 10
#define TAIL_CYCLES_SHARE 0.25
#define FEW_TRIPS 3
#define LEAST_TRIPS 1.5 /* with fewer, it is hardly a loop */
#define STALL_IPC 0.25
#define STALL_CYCLES 20

#define for_each_row(type, row, array)                                                             \
	for (const type *row = (const type *)(array)->data;                                        \
	     row && row < (const type *)(array)->data + (array)->len; row++)

static const char *whole_of(const struct analysis *analysis)
{
	return analysis->share_of_time ? "the time" : "the executions";
}

/* The loop whose own code takes the most, or the innermost in it that takes most of that. */
static const struct loop_row *main_loop(const GArray *loops)
{
	const struct loop_row *chosen = NULL, *outer;

	for_each_row(struct loop_row, loop, loops)
		if (loop->row.share.kind != FIGURE_MISSING &&
		    (!chosen || loop->own_share.value > chosen->own_share.value))
			chosen = loop;
	do {
		outer = chosen;
		for_each_row(struct loop_row, loop, loops)
			if (chosen && loop->own_share.value > chosen->own_share.value / 2 &&
			    loop->depth > chosen->depth &&
			    loop->row.place.binary == chosen->row.place.binary &&
			    loop->outer_header == chosen->row.place.address)
				chosen = loop;
	} while (chosen != outer);
	return chosen;
}

static void say_loop(GString *text, const struct loop_row *loop, const struct terminal *terminal)
{
	g_autofree char *where = cell_where(get_loop(loop), terminal);

	g_string_append_printf(text, "the loop at %s", where);
	cell_append_figure(text, loop->trips, "trips");
	if (loop->cycles_per_iteration.kind != FIGURE_MISSING)
		cell_append_figure(text, loop->cycles_per_iteration, "cycles an iteration");
	else
		cell_append_figure(text, loop->ns_per_iteration, "ns an iteration");
}

static void say_block(GString *text, const struct block_row *block, const struct terminal *terminal)
{
	g_autofree char *where = cell_where(get_place(&block->row.place), terminal);

	g_string_append_printf(text, "the block at %s", where);
	cell_append_figure(text, block->avg_cycles, "cycles a pass");
}

static void say_function(GString *text, const struct place *place, const struct terminal *terminal)
{
	g_autofree char *dso = cell_text(FIELD_PATH, get_dso(place), terminal, PROSE_NAME_WIDTH);
	g_autofree char *name =
		cell_text(FIELD_FUNCTION, value_span(*place, 0), terminal, PROSE_NAME_WIDTH);

	if (place->function)
		g_string_append_printf(text, "the function %s in %s", name, dso);
	else
		g_string_append_printf(text, "code without symbols in %s", dso);
}

static const struct row *hottest(const GArray *rows)
{
	return rows->len ? row_at(rows, 0) : NULL;
}

/* A loop is the best answer, unless a function, or a block where none has a name, far outdoes it.
 */
char *findings_answer(const struct analysis *analysis, const struct terminal *terminal,
		      struct place *place)
{
	const struct row *function = hottest(analysis->rows[VIEW_FUNCTIONS]);
	const struct row *block = hottest(analysis->rows[VIEW_BLOCKS]);
	const struct loop_row *loop = main_loop(analysis->rows[VIEW_LOOPS]);
	const struct row *row = function && (function->place.function || !block) ? function : block;

	if (!row)
		return NULL;
	if (loop && loop->row.share.value >= row->share.value / 2)
		row = &loop->row;

	g_autofree char *share = cell_percent(row->share);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s of %s: ", share, whole_of(analysis));
	if (row == function)
		say_function(text, &row->place, terminal);
	else if (row == block)
		say_block(text, (const struct block_row *)row, terminal);
	else
		say_loop(text, loop, terminal);
	*place = row->place;
	return g_string_free(g_string_append_c(text, '.'), false);
}

static char *find_mispredicts(const struct analysis *analysis, const struct terminal *terminal)
{
	const struct branch_row *worst = NULL;

	for_each_row(struct branch_row, branch, analysis->rows[VIEW_BRANCHES])
		if (branch->row.share.value >= MIN_BRANCH_SHARE && branch->judged >= MIN_COUNT &&
		    branch->mispredicted >= MISPREDICT_RATE * branch->judged &&
		    (!worst || branch->mispredicted > worst->mispredicted))
			worst = branch;
	if (!worst)
		return NULL;

	g_autofree char *where = cell_where(get_place(&worst->row.place), terminal);
	g_autofree char *missed = cell_count(worst->mispredicted), *all = cell_count(worst->judged);

	return g_strdup_printf("The branch at %s mispredicts: %s of the %s jumps seen (%.0f%%).",
			       where, missed, all, 100.0 * worst->mispredicted / worst->judged);
}

/* Counts each slow pass at the least that its bucket allows, so the tail is never overstated. */
static char *describe_tail(const struct block_row *block, const struct terminal *terminal)
{
	uint64_t timed = 0, below = 0, slow = 0;
	double slow_cycles = 0;
	int median = 0;

	for (int i = 0; i < RUN_BUCKETS; i++)
		timed += block->histogram[i];
	while (median < RUN_BUCKETS - 1 && (below += block->histogram[median]) <= timed / 2)
		median++;
	for (int i = median + TAIL_BUCKETS; i < RUN_BUCKETS; i++) {
		slow += block->histogram[i];
		slow_cycles += (double)block->histogram[i] * (1 << i);
	}
	if (timed < MIN_COUNT || slow < MIN_TAIL_COUNT ||
	    slow_cycles < TAIL_CYCLES_SHARE * block->cycles)
		return NULL;

	g_autofree char *where = cell_where(get_place(&block->row.place), terminal);

	return g_strdup_printf("The block at %s has a long tail: most passes take under %d cycles, "
			       "but %.1f%% take %d or more, and at least %.0f%% of its cycles.",
			       where, 2 << median, 100.0 * slow / timed,
			       1 << (median + TAIL_BUCKETS), 100 * slow_cycles / block->cycles);
}

static char *find_long_tail(const struct analysis *analysis, const struct terminal *terminal)
{
	for_each_row(struct block_row, block, analysis->rows[VIEW_BLOCKS]) {
		char *text =
			block->row.share.value >= MIN_SHARE ? describe_tail(block, terminal) : NULL;

		if (text)
			return text;
	}
	return NULL;
}

static bool is_below(struct figure figure, double limit)
{
	return figure.kind != FIGURE_MISSING && figure.high <= limit;
}

static char *find_stall(const struct analysis *analysis, const struct terminal *terminal)
{
	for_each_row(struct block_row, block, analysis->rows[VIEW_BLOCKS]) {
		if (block->row.share.value < MIN_SHARE || !is_below(block->ipc, STALL_IPC) ||
		    block->avg_cycles.low < STALL_CYCLES || block->count < MIN_COUNT)
			continue;

		g_autofree char *where = cell_where(get_place(&block->row.place), terminal);
		g_autofree char *cycles = cell_figure(block->avg_cycles);

		return g_strdup_printf(
			"The block at %s mostly waits: %s cycles for %u instructions.", where,
			cycles, block->instructions);
	}
	return NULL;
}

static char *find_short_loop(const struct analysis *analysis, const struct terminal *terminal)
{
	for_each_row(struct loop_row, loop, analysis->rows[VIEW_LOOPS]) {
		if (loop->own_share.value < MIN_SHARE || !is_below(loop->trips, FEW_TRIPS) ||
		    loop->trips.value < LEAST_TRIPS)
			continue;

		g_autofree char *where = cell_where(get_loop(loop), terminal);
		g_autofree char *share = cell_percent(loop->row.share);
		g_autofree char *trips = cell_figure(loop->trips);

		return g_strdup_printf("The loop at %s is hot but short: %s of %s, at %s trips a "
				       "visit.",
				       where, share, whole_of(analysis), trips);
	}
	return NULL;
}

char **findings_list(const struct analysis *analysis, const struct terminal *terminal)
{
	char *found[] = {
		find_mispredicts(analysis, terminal),
		find_long_tail(analysis, terminal),
		find_stall(analysis, terminal),
		find_short_loop(analysis, terminal),
	};
	char **list = g_new0(char *, G_N_ELEMENTS(found) + 1), **next = list;

	for (size_t i = 0; i < G_N_ELEMENTS(found); i++)
		if (found[i])
			*next++ = found[i];
	return list;
}
