/* The fields of each view. Their names are a contract: docs/json.md lists them. */
#include "analysis/cyc_hist.h"
#include "analysis/history.h"
#include "output/sheet.h"

#define BLOCK(member) offsetof(struct block_row, member)
#define LOOP(member) offsetof(struct loop_row, member)
#define HIST(member) offsetof(struct cyc_hist_row, member)
#define FUNCTION(member) offsetof(struct function_row, member)
#define BRANCH(member) offsetof(struct branch_row, member)
#define PATH(member) offsetof(struct history_row, member)
#define STEP(member) offsetof(struct history_step, member)

static struct value cycles_range(uint64_t low, uint64_t high)
{
	return (struct value){ high != 0, .range = { low, high } };
}

static struct value block_range(const void *row)
{
	const struct block_row *block = row;

	return cycles_range(block->min_cycles, block->max_cycles);
}

static struct value block_histogram(const void *row)
{
	const struct block_row *block = row;

	return value_list(block->histogram, block->max_cycles ? RUN_BUCKETS : 0);
}

static struct value block_span(const void *row)
{
	const struct block_row *block = row;

	return value_span(block->row.place, block->end);
}

static const struct field block_fields[] = {
	FIELD("start", NULL, FIELD_ADDRESS, ROW(place), get_address),
	FIELD("end", NULL, FIELD_ADDRESS, BLOCK(end)),
	PLACE_FIELDS(ROW(place)),
	FIELD("share", "time", FIELD_PERCENT, ROW(share)),
	FIELD("avg_cycles", "cycles", FIELD_NUMBER, BLOCK(avg_cycles)),
	FIELD("avg_cycles_low", NULL, FIELD_NUMBER, BLOCK(avg_cycles), get_low),
	FIELD("avg_cycles_high", NULL, FIELD_NUMBER, BLOCK(avg_cycles), get_high),
	FIELD("cycles_kind", NULL, FIELD_TEXT, BLOCK(avg_cycles), get_kind),
	FIELD("min_cycles", NULL, FIELD_COUNT, BLOCK(min_cycles), get_nonzero),
	FIELD("max_cycles", NULL, FIELD_COUNT, BLOCK(max_cycles), get_nonzero),
	FIELD(NULL, "min/max", FIELD_RANGE, 0, block_range, SHOW_IF_ROOM),
	FIELD("histogram", "spread", FIELD_COUNTS, 0, block_histogram, SHOW_IF_ROOM),
	FIELD("ipc", "IPC", FIELD_NUMBER, BLOCK(ipc), NULL, SHOW_IF_ROOM),
	FIELD("avg_ns", NULL, FIELD_NUMBER, BLOCK(avg_ns)),
	FIELD("executions", "runs", FIELD_NUMBER, BLOCK(executions), NULL, SHOW_IF_ROOM),
	FIELD("executions_kind", NULL, FIELD_TEXT, BLOCK(executions), get_kind),
	FIELD("count", "seen", FIELD_COUNT, BLOCK(count), NULL, SHOW_IF_ROOM),
	FIELD("cycles", NULL, FIELD_COUNT, BLOCK(cycles), get_nonzero),
	FIELD("instructions", NULL, FIELD_COUNT, BLOCK(instructions), get_nonzero32),
	CONTEXT_FIELDS,
	FIELD(NULL, "where", FIELD_PLACE, 0, block_span),
	FIELD(NULL, "source", FIELD_SOURCE, 0, block_span),
	{ 0 },
};

static struct value loop_trip_shares(const void *row)
{
	const struct loop_row *loop = row;

	return value_list(loop->trip_shares, loop->nr_trip_buckets);
}

static struct value loop_outer(const void *row)
{
	const struct loop_row *loop = row;
	struct value outer = value_loop(loop->row.place, loop->outer_last);

	outer.span.place.address = loop->outer_header;
	outer.known = loop->outer_header;
	return outer;
}

static const struct field loop_fields[] = {
	FIELD("header", NULL, FIELD_ADDRESS, ROW(place), get_address),
	NAME_FIELDS(ROW(place)),
	LINE_FIELDS(0, get_loop),
	FIELD("depth", NULL, FIELD_COUNT, LOOP(depth), get_nonzero32),
	FIELD("outer_header", NULL, FIELD_ADDRESS, LOOP(outer_header), get_nonzero),
	FIELD("first", NULL, FIELD_ADDRESS, LOOP(first)),
	FIELD("last", NULL, FIELD_ADDRESS, LOOP(last)),
	FIELD("share", "time", FIELD_PERCENT, ROW(share)),
	FIELD("share_kind", NULL, FIELD_TEXT, ROW(share), get_kind),
	FIELD("own_share", NULL, FIELD_PERCENT, LOOP(own_share)),
	FIELD("trips", "trips", FIELD_INTERVAL, LOOP(trips)),
	FIELD("trips_low", NULL, FIELD_NUMBER, LOOP(trips), get_low),
	FIELD("trips_high", NULL, FIELD_NUMBER, LOOP(trips), get_high),
	FIELD("trips_kind", NULL, FIELD_TEXT, LOOP(trips), get_kind),
	FIELD("trip_shares", NULL, FIELD_SHARES, 0, loop_trip_shares),
	FIELD("cycles_per_iteration", "cycles/iter", FIELD_NUMBER, LOOP(cycles_per_iteration)),
	FIELD("cycles_per_iteration_low", NULL, FIELD_NUMBER, LOOP(cycles_per_iteration), get_low),
	FIELD("cycles_per_iteration_high", NULL, FIELD_NUMBER, LOOP(cycles_per_iteration),
	      get_high),
	FIELD("cycles_kind", NULL, FIELD_TEXT, LOOP(cycles_per_iteration), get_kind),
	FIELD("ns_per_iteration", "ns/iter", FIELD_NUMBER, LOOP(ns_per_iteration), NULL,
	      SHOW_IF_ROOM),
	FIELD("ns_per_iteration_low", NULL, FIELD_NUMBER, LOOP(ns_per_iteration), get_low),
	FIELD("ns_per_iteration_high", NULL, FIELD_NUMBER, LOOP(ns_per_iteration), get_high),
	FIELD("ns_kind", NULL, FIELD_TEXT, LOOP(ns_per_iteration), get_kind),
	FIELD("entries_per_second", NULL, FIELD_NUMBER, LOOP(entries_per_s)),
	CONTEXT_FIELDS,
	FIELD(NULL, "where", FIELD_PLACE, ROW(place)),
	FIELD(NULL, "source", FIELD_SOURCE, 0, get_loop),
	FIELD(NULL, "inside", FIELD_LINE, 0, loop_outer, SHOW_IF_KNOWN),
	{ 0 },
};

static struct value hist_start(const void *row)
{
	const struct cyc_hist_row *hist = row;

	return value_number(hist->have_start, hist->start);
}

static struct value hist_average(const void *row)
{
	const struct cyc_hist_row *hist = row;
	struct value average =
		value_figure(figure_exact((double)hist->cycles_aggr / hist->num_aggr));

	average.known &= hist->cycles_aggr != 0;
	return average;
}

static struct value hist_range(const void *row)
{
	const struct cyc_hist_row *hist = row;

	return cycles_range(hist->cycles_min, hist->cycles_max);
}

/* As perf holds it: slots past `num` may be left over from a shorter block. */
static struct value hist_spark(const void *row)
{
	const struct cyc_hist_row *hist = row;

	return value_list(hist->cycles_spark, hist->cycles ? NUM_SPARKS : 0);
}

static struct value hist_fresh_spark(const void *row)
{
	const struct cyc_hist_row *hist = row;

	return value_list(hist->cycles_spark, hist->cycles ? MIN(hist->num, NUM_SPARKS) : 0);
}

static struct value hist_reset(const void *row)
{
	return value_number(true, ((const struct cyc_hist_row *)row)->reset);
}

static struct value hist_span(const void *row)
{
	const struct cyc_hist_row *hist = row;
	struct place start = hist->row.place;

	if (!hist->have_start)
		return value_span(start, 0);
	start.address = hist->start;
	return value_span(start, hist->row.place.address);
}

static const struct field cyc_hist_fields[] = {
	FIELD("start", NULL, FIELD_ADDRESS, 0, hist_start),
	FIELD("end", NULL, FIELD_ADDRESS, ROW(place), get_address),
	PLACE_FIELDS(ROW(place)),
	FIELD("share", "share", FIELD_PERCENT, ROW(share)),
	FIELD("cycles_aggr", "cycles", FIELD_COUNT, HIST(cycles_aggr), get_nonzero),
	FIELD("num_aggr", "count", FIELD_COUNT, HIST(num_aggr)),
	FIELD("avg_cycles", "avg", FIELD_NUMBER, 0, hist_average),
	FIELD("cycles_min", NULL, FIELD_COUNT, HIST(cycles_min), get_nonzero),
	FIELD("cycles_max", NULL, FIELD_COUNT, HIST(cycles_max), get_nonzero),
	FIELD(NULL, "min/max", FIELD_RANGE, 0, hist_range, SHOW_IF_ROOM),
	FIELD("cycles", NULL, FIELD_COUNT, HIST(cycles), get_nonzero),
	FIELD("num", NULL, FIELD_COUNT, HIST(num)),
	FIELD("cycles_spark", NULL, FIELD_COUNTS, 0, hist_spark),
	FIELD(NULL, "history", FIELD_COUNTS, 0, hist_fresh_spark, SHOW_IF_ROOM),
	FIELD("have_start", NULL, FIELD_FLAG, HIST(have_start)),
	FIELD("reset", NULL, FIELD_COUNT, 0, hist_reset),
	CONTEXT_FIELDS,
	FIELD(NULL, "where", FIELD_PLACE, 0, hist_span),
	FIELD(NULL, "source", FIELD_SOURCE, 0, hist_span),
	{ 0 },
};

static struct value function_address(const void *row)
{
	const struct function *function = ((const struct row *)row)->place.function;

	return value_number(function, function ? function->address : 0);
}

static const struct field function_fields[] = {
	FIELD("address", NULL, FIELD_ADDRESS, 0, function_address),
	PLACE_FIELDS(ROW(place)),
	FIELD("share", "time", FIELD_PERCENT, ROW(share)),
	FIELD("samples", "samples", FIELD_COUNT, FUNCTION(samples), NULL, SHOW_IF_ROOM),
	FIELD("comm", "process", FIELD_TEXT, FUNCTION(comm), NULL, SHOW_IF_VARIED),
	CONTEXT_FIELDS,
	FIELD(NULL, "function", FIELD_FUNCTION, ROW(place)),
	FIELD(NULL, "binary", FIELD_PATH, ROW(place), get_dso),
	{ 0 },
};

static struct value branch_mispredicted(const void *row)
{
	const struct branch_row *branch = row;

	return value_number(branch->judged, branch->mispredicted);
}

static struct value branch_mispredicted_share(const void *row)
{
	const struct branch_row *branch = row;

	return value_figure(figure_exact(100.0 * branch->mispredicted / branch->judged));
}

static const struct field branch_fields[] = {
	FIELD("from", NULL, FIELD_ADDRESS, ROW(place), get_address),
	FIELD("to", NULL, FIELD_ADDRESS, BRANCH(to), get_address),
	PLACE_FIELDS(ROW(place)),
	FIELD("to_dso", NULL, FIELD_PATH, BRANCH(to), get_dso),
	FIELD("to_symbol", NULL, FIELD_NAME, BRANCH(to), get_symbol),
	FIELD("share", "share", FIELD_PERCENT, ROW(share)),
	FIELD("count", "count", FIELD_COUNT, BRANCH(count)),
	FIELD("taken_share", "taken", FIELD_PERCENT, BRANCH(taken_share)),
	FIELD("mispredicted", NULL, FIELD_COUNT, 0, branch_mispredicted),
	FIELD("mispredicted_share", "missed", FIELD_PERCENT, 0, branch_mispredicted_share,
	      SHOW_IF_KNOWN),
	CONTEXT_FIELDS,
	FIELD(NULL, "from", FIELD_PLACE, ROW(place)),
	FIELD(NULL, "to", FIELD_PLACE, BRANCH(to)),
	FIELD(NULL, "source", FIELD_SOURCE, ROW(place)),
	{ 0 },
};

static struct value step_span(const void *row)
{
	const struct history_step *step = row;

	return value_span(step->place, step->end);
}

static const struct field step_fields[] = {
	FIELD("start", NULL, FIELD_ADDRESS, STEP(place), get_address),
	FIELD("end", NULL, FIELD_ADDRESS, STEP(end), get_nonzero),
	FIELD("to", NULL, FIELD_ADDRESS, STEP(to), get_address),
	PLACE_FIELDS(STEP(place)),
	FIELD("to_symbol", NULL, FIELD_NAME, STEP(to), get_symbol),
	FIELD("avg_cycles", "cycles", FIELD_NUMBER, STEP(cycles)),
	FIELD("cycles_kind", NULL, FIELD_TEXT, STEP(cycles), get_kind),
	FIELD("fold", NULL, FIELD_COUNT, STEP(fold), get_nonzero32),
	FIELD("repeats", "repeats", FIELD_NUMBER, STEP(repeats), NULL, SHOW_IF_KNOWN),
	FIELD("trips", "loop trips", FIELD_NUMBER, STEP(trips), NULL, SHOW_IF_KNOWN),
	FIELD("trips_kind", NULL, FIELD_TEXT, STEP(trips), get_kind),
	FIELD("mispredicted_share", NULL, FIELD_PERCENT, STEP(mispredicted)),
	FIELD(NULL, "missed", FIELD_PERCENT, STEP(mispredicted), get_positive, SHOW_IF_KNOWN),
	FIELD(NULL, "block", FIELD_PLACE, 0, step_span),
	FIELD(NULL, "source", FIELD_SOURCE, 0, step_span),
	{ 0 },
};

static const struct field caller_fields[] = {
	FIELD("address", NULL, FIELD_ADDRESS, 0, get_address),
	PLACE_FIELDS(0),
	{ 0 },
};

static struct value path_direction(const void *row)
{
	return value_text(((const struct history_row *)row)->ahead ? "from" : "into");
}

static const struct field history_fields[] = {
	FIELD("address", NULL, FIELD_ADDRESS, ROW(place), get_address),
	PLACE_FIELDS(ROW(place)),
	FIELD("share", "time", FIELD_PERCENT, ROW(share)),
	FIELD("path_share", "of spot", FIELD_PERCENT, PATH(path_share)),
	FIELD("count", "windows", FIELD_COUNT, PATH(count)),
	FIELD("direction", "path", FIELD_TEXT, 0, path_direction),
	CONTEXT_FIELDS,
	FIELD(NULL, "where", FIELD_PLACE, ROW(place)),
	FIELD(NULL, "source", FIELD_SOURCE, ROW(place)),
	FIELD("steps", NULL, FIELD_ROWS, PATH(steps), .inner = step_fields),
	FIELD("callers", NULL, FIELD_ROWS, PATH(callers), .inner = caller_fields),
	FIELD("callers_share", NULL, FIELD_PERCENT, PATH(callers_share)),
	{ 0 },
};

const char *const view_names[] = {
	[VIEW_BLOCKS] = "blocks",     [VIEW_LOOPS] = "loops",
	[VIEW_CYC_HIST] = "cyc-hist", [VIEW_FUNCTIONS] = "functions",
	[VIEW_BRANCHES] = "branches", [VIEW_HISTORY] = "history",
	[NR_VIEWS] = "all",	      NULL,
};

const struct layout *view_layout(enum view view)
{
	static const struct layout layouts[NR_VIEWS] = {
		[VIEW_BLOCKS] = { "blocks", "Hot blocks", block_fields },
		[VIEW_LOOPS] = { "loops", "Loops", loop_fields },
		[VIEW_CYC_HIST] = { "cyc_hist", "Cycles by the branch that ends a block",
				    cyc_hist_fields },
		[VIEW_FUNCTIONS] = { "functions", "Functions", function_fields },
		[VIEW_BRANCHES] = { "branches", "Taken branches", branch_fields },
		[VIEW_HISTORY] = { "history", "Hot paths", history_fields },
	};

	return &layouts[view];
}
