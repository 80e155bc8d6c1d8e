#include "output/findings.h"

#include "output/cell.h"

#define NAME_WIDTH 40

/* A finding needs a row that matters, and enough passes to be no accident. */
#define MIN_SHARE 5
#define MIN_BRANCH_SHARE 1
#define MIN_COUNT 100

#define MISPREDICT_RATE 0.1
#define TAIL_BUCKETS 3 /* past the median's, so at least four times as slow */
#define MIN_TAIL_COUNT 10
#define TAIL_CYCLES_SHARE 0.25
#define FEW_TRIPS 3
#define STALL_IPC 0.25
#define STALL_CYCLES 20

#define for_each_row(type, row, array)                                                             \
	for (const type *row = (const type *)(array)->data;                                        \
	     row && row < (const type *)(array)->data + (array)->len; row++) // NOLINT

/* "sort.c:53 in selection_sort", or "+0x2f in selection_sort" without lines. */
static char *describe(const struct place *place, const struct terminal *terminal)
{
	struct value span = value_span(*place, 0);
	bool named = get_symbol(place).known;
	g_autofree char *line = cell_text(FIELD_LINE, span, terminal, NAME_WIDTH);
	g_autofree char *owner =
		named ? cell_text(FIELD_FUNCTION, span, terminal, NAME_WIDTH)
		      : cell_text(FIELD_PATH, get_dso(place), terminal, NAME_WIDTH);

	return g_strdup_printf("%s in %s", line, owner);
}

static const char *whole_of(const struct analysis *analysis)
{
	return analysis->share_of_time ? "the time" : "the executions";
}

/* An outer loop has its inner loops' time, so the answer is the innermost that has most of it. */
static const struct loop_row *main_loop(const GArray *loops)
{
	const struct loop_row *chosen = NULL;

	for_each_row(struct loop_row, loop, loops)
		if (!chosen || (loop->row.share.value > chosen->row.share.value / 2 &&
				loop->row.place.binary == chosen->row.place.binary &&
				loop->outer_header == chosen->row.place.address))
			chosen = loop;
	return chosen;
}

static char *answer_loop(const struct analysis *analysis, const struct loop_row *loop,
			 const struct terminal *terminal)
{
	bool has_cycles = loop->cycles_per_iteration.kind != FIGURE_MISSING;
	struct figure cost = has_cycles ? loop->cycles_per_iteration : loop->ns_per_iteration;
	g_autofree char *share = cell_percent(loop->row.share), *each = cell_figure(cost);
	g_autofree char *where = describe(&loop->row.place, terminal);
	g_autofree char *trips = cell_figure(loop->trips);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s of %s: the loop at %s", share, whole_of(analysis), where);
	if (loop->trips.kind != FIGURE_MISSING)
		g_string_append_printf(text, ", %s trips", trips);
	if (cost.kind != FIGURE_MISSING)
		g_string_append_printf(text, ", %s %s an iteration", each,
				       has_cycles ? "cycles" : "ns");
	return g_string_free(g_string_append_c(text, '.'), false);
}

char *findings_answer(const struct analysis *analysis, const struct terminal *terminal,
		      struct place *place)
{
	const GArray *functions = analysis->rows[VIEW_FUNCTIONS];
	const struct row *hottest = functions->len ? (const struct row *)functions->data : NULL;
	const struct loop_row *loop = main_loop(analysis->rows[VIEW_LOOPS]);

	if (loop && loop->row.share.kind != FIGURE_MISSING &&
	    (!hottest || !hottest->place.function ||
	     loop->row.share.value >= hottest->share.value / 2)) {
		*place = loop->row.place;
		return answer_loop(analysis, loop, terminal);
	}
	if (!hottest)
		return NULL;

	g_autofree char *share = cell_percent(hottest->share);
	g_autofree char *dso =
		cell_text(FIELD_PATH, get_dso(&hottest->place), terminal, NAME_WIDTH);
	g_autofree char *name =
		cell_text(FIELD_FUNCTION, value_span(hottest->place, 0), terminal, NAME_WIDTH);

	*place = hottest->place;
	return g_strdup_printf("%s of %s: %s%s in %s.", share, whole_of(analysis),
			       place->function ? "the function " : "",
			       place->function ? name : "code without symbols", dso);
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

	g_autofree char *where = describe(&worst->row.place, terminal);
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

	g_autofree char *where = describe(&block->row.place, terminal);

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
		    block->avg_cycles.low < STALL_CYCLES)
			continue;

		g_autofree char *where = describe(&block->row.place, terminal);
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
		if (loop->row.share.value < MIN_SHARE || !is_below(loop->trips, FEW_TRIPS))
			continue;

		g_autofree char *where = describe(&loop->row.place, terminal);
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
