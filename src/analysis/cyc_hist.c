#include "analysis/cyc_hist.h"

#define UNKNOWN_START UINT64_MAX

/* The runs that end at one branch, as a list through `next`. */
struct record {
	uint64_t container, pod, core_type;
	loc_t end;

	uint64_t first_run; /* index + 1 */
};

struct arrival {
	uint64_t first; /* as in struct run_row */
	uint64_t start;
};

struct fold {
	const struct analysis *analysis;
	const struct table *runs;
	bool timed; /* or else executions are counted, having no cycles */
	struct table records;
	uint32_t *next;
	GArray *arrivals;
	uint64_t total;
};

static bool perf_counts(const struct run_row *run)
{
	return (run->flags & (RUN_TIMED | RUN_SAMPLE_UNTIMED)) == RUN_TIMED;
}

static void group_runs(struct fold *fold)
{
	const struct filter *filter = fold->analysis->filter;

	table_for_each(const struct run_row, run, fold->runs)
		fold->timed |= perf_counts(run);
	table_for_each(const struct run_row, run, fold->runs) {
		const struct context *context =
			profile_context(fold->analysis->profile, run->context);

		if (fold->timed && !perf_counts(run))
			continue;
		if (!filter->relative)
			fold->total += fold->timed ? run->cycles : run->count;
		if (!run->end || !filter_passes_context(filter, context))
			continue;

		struct record *record =
			TABLE_GET(&fold->records, (uintptr_t)context->container,
				  (uintptr_t)context->pod, (uintptr_t)context->core_type, run->end);
		uint32_t index = table_index(fold->runs, run);

		fold->next[index] = record->first_run;
		record->first_run = index + 1;
	}
}

/* perf has no record outside a function. There, any run that can be a block has a start. */
static uint64_t start_of(const struct fold *fold, const struct run_row *run,
			 const struct place *end)
{
	if (run->flags & (RUN_OLDEST | RUN_FILTERED) || !run->start || run->start >= run->end ||
	    loc_binary(run->start) != loc_binary(run->end))
		return UNKNOWN_START;

	uint64_t start = profile_address(fold->analysis->profile, run->start);

	if (end->function ? start < end->function->address : run->flags & RUN_NOT_BLOCK)
		return UNKNOWN_START;
	return start;
}

static int compare_arrivals(const void *left, const void *right)
{
	const struct arrival *a = left, *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

/*
 * Only `reset` and the sparks depend on the order of arrival, and only on each block's first few
 * executions, so those are played again.
 */
static void replay(GArray *arrivals, struct cyc_hist_row *row)
{
	uint64_t held = UNKNOWN_START;
	uint32_t num = 0;

	g_array_sort(arrivals, compare_arrivals);
	for (uint32_t i = 0; i < arrivals->len; i++) {
		const struct arrival *arrival = &g_array_index(arrivals, struct arrival, i);

		if (arrival->start < held) {
			row->reset += num && row->reset < UINT16_MAX;
			held = arrival->start;
			num = 0;
		}
		if (arrival->start == held && num < NUM_SPARKS)
			row->cycles_spark[num++] = arrival->first % (1 << FIRST_CYCLES_BITS);
	}
}

static void fold_record(struct fold *fold, const struct record *record, struct cyc_hist_row *row)
{
	uint64_t lowest = UNKNOWN_START;

	g_array_set_size(fold->arrivals, 0);
	for (uint32_t at = record->first_run; at; at = fold->next[at - 1]) {
		const struct run_row *run = table_row(fold->runs, at - 1);
		uint64_t start = start_of(fold, run, &row->row.place);
		struct arrival arrivals[RUN_FIRSTS];
		uint32_t nr = 0;

		row->num_aggr += run->count;
		row->cycles_aggr += run->cycles;
		row->cycles_min = MIN(row->cycles_min - 1, run->min_cycles - 1) + 1;
		row->cycles_max = MAX(row->cycles_max, run->max_cycles);
		if (start < lowest) {
			lowest = start;
			row->num = row->cycles = 0;
		}
		if (start == lowest) {
			row->num += run->count;
			row->cycles += run->cycles;
		}
		for (; nr < RUN_FIRSTS && run->firsts[nr]; nr++)
			arrivals[nr] = (struct arrival){ run->firsts[nr], start };
		g_array_append_vals(fold->arrivals, arrivals, nr);
	}
	row->have_start = lowest != UNKNOWN_START;
	row->start = row->have_start ? lowest : 0;
	replay(fold->arrivals, row);
}

static struct row row_of(const struct fold *fold, const struct record *record)
{
	const struct profile *profile = fold->analysis->profile;
	const struct run_row *run = table_row(fold->runs, record->first_run - 1);
	const struct context *context = profile_context(profile, run->context);
	const struct binary *binary = profile_binary(profile, record->end);
	uint64_t address = profile_address(profile, record->end);

	return (struct row){
		.place = { binary, binary_function(binary, address), address },
		.container = context->container,
		.pod = context->pod,
		.core_type = context->core_type,
	};
}

GArray *cyc_hist_rows(const struct analysis *analysis)
{
	struct fold fold = {
		.analysis = analysis,
		.runs = &analysis->profile->tables[TABLE_RUNS],
		.next = g_new(uint32_t, analysis->profile->tables[TABLE_RUNS].nr),
		.arrivals = g_array_new(false, false, sizeof(struct arrival)),
	};

	table_init(&fold.records, TABLE_WORDS(struct record) - 1, TABLE_WORDS(struct record),
		   TABLE_NO_CAP);
	group_runs(&fold);

	GArray *rows =
		g_array_sized_new(false, false, sizeof(struct cyc_hist_row), fold.records.nr);

	table_for_each(const struct record, record, &fold.records) {
		struct cyc_hist_row row = { .row = row_of(&fold, record) };

		if (!filter_passes_place(analysis->filter, &row.row.place))
			continue;
		fold_record(&fold, record, &row);
		if (analysis->filter->relative)
			fold.total += fold.timed ? row.cycles_aggr : row.num_aggr;
		g_array_append_val(rows, row);
	}
	for (uint32_t i = 0; i < rows->len; i++) {
		struct cyc_hist_row *row = &g_array_index(rows, struct cyc_hist_row, i);

		row->row.share =
			figure_exact(100.0 * (fold.timed ? row->cycles_aggr : row->num_aggr) /
				     MAX(fold.total, 1));
	}
	table_deinit(&fold.records);
	g_array_unref(fold.arrivals);
	g_free(fold.next);
	return rows;
}
