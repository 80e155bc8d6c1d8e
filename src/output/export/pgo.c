#include "output/export/pgo.h"

#include <inttypes.h>
#include <math.h>

/* The far end of a branch that enters or leaves the binary. */
#define OUTSIDE UINT64_MAX
/* How llvm-profgen writes that, before it subtracts the base. */
#define LLVM_OUTSIDE 1
#define LLVM_PAGE_MASK 0xfffULL

/* A branch, or a range with both ends inclusive. */
struct edge {
	uint64_t from, to;
	double flow, mispredicted;
	uint64_t sampled; /* 0 if it is only inferred */
};

/* The branches to one address. */
struct arrivals {
	uint64_t address;
	double all, from_other_functions;
};

struct counts {
	struct table branches, ranges, arrivals;
	double scale;
};

static void add_branch(struct counts *counts, const struct branch_row *row,
		       const struct binary *binary)
{
	const struct place *from = &row->row.place, *to = &row->to;
	struct edge *edge =
		TABLE_GET(&counts->branches, from->binary == binary ? from->address : OUTSIDE,
			  to->binary == binary ? to->address : OUTSIDE);

	edge->flow += row->flow;
	edge->sampled += row->count;
	if (row->mispredicted)
		edge->mispredicted += row->flow * (double)row->mispredicted / (double)row->count;
	if (to->binary != binary)
		return;

	struct arrivals *arrivals = TABLE_GET(&counts->arrivals, to->address);

	arrivals->all += row->flow;
	if (from->binary != binary || from->function != to->function)
		arrivals->from_other_functions += row->flow;
}

/* A stub has no path to choose. BOLT does not decode stubs, and calls their ranges mismatches. */
static bool is_stub(const struct function *function)
{
	return function && function->name && g_str_has_suffix(function->name, "@plt");
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	if (a->from != b->from)
		return a->from < b->from ? -1 : 1;
	return (a->to > b->to) - (a->to < b->to);
}

/* The table can only be iterated afterwards. */
static void sort_edges(struct table *edges)
{
	if (edges->nr)
		qsort(edges->rows, edges->nr, sizeof(struct edge), compare_edges);
}

/* Rows are split by container and core type, which an optimiser has no use for. */
static void gather(struct counts *counts, const struct analysis *analysis,
		   const struct binary *binary)
{
	const GArray *branches = analysis->rows[VIEW_BRANCHES];
	const GArray *blocks = analysis->rows[VIEW_BLOCKS];
	double sampled = 0, flow = 0;

	for (uint32_t i = 0; i < branches->len; i++) {
		const struct branch_row *row = &g_array_index(branches, struct branch_row, i);

		if (row->row.place.binary == binary) {
			sampled += (double)row->count;
			flow += row->flow;
		}
		if (row->row.place.binary == binary || row->to.binary == binary)
			add_branch(counts, row, binary);
	}
	for (uint32_t i = 0; i < blocks->len; i++) {
		const struct block_row *row = &g_array_index(blocks, struct block_row, i);
		const struct place *start = &row->row.place;

		if (start->binary != binary || is_stub(start->function))
			continue;

		struct edge *range = TABLE_GET(&counts->ranges, start->address, row->end);

		range->flow += row->flow;
		range->sampled += row->count;
	}
	counts->scale = flow > 0 ? sampled / flow : 0;
	sort_edges(&counts->branches);
	sort_edges(&counts->ranges);
}

static uint64_t scaled(const struct counts *counts, double flow)
{
	return (uint64_t)llround(flow * counts->scale);
}

/* Code that was seen to run is never reported as code that did not. */
static uint64_t count_of(const struct counts *counts, const struct edge *edge)
{
	return MAX(scaled(counts, edge->flow), edge->sampled > 0);
}

static void append_bolt_address(GString *text, uint64_t address)
{
	if (address == OUTSIDE)
		g_string_append(text, " X:0");
	else
		g_string_append_printf(text, " %" PRIx64, address);
}

static void append_bolt_range(GString *text, char kind, const struct edge *range, uint64_t count)
{
	if (count)
		g_string_append_printf(text, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", kind,
				       range->from, range->to, count);
}

static void write_bolt(GString *text, const struct counts *counts)
{
	table_for_each(struct edge, branch, &counts->branches) {
		if (!count_of(counts, branch))
			continue;
		g_string_append_c(text, 'B');
		append_bolt_address(text, branch->from);
		append_bolt_address(text, branch->to);
		g_string_append_printf(text, " %" PRIu64 " %" PRIu64 "\n", count_of(counts, branch),
				       scaled(counts, branch->mispredicted));
	}
	/* Only from an 'f' does BOLT learn that a call returned and fell through to the range. */
	table_for_each(struct edge, range, &counts->ranges) {
		const struct arrivals *arrivals = TABLE_FIND(&counts->arrivals, range->from);
		uint64_t count = count_of(counts, range), entered = 0;

		if (arrivals && arrivals->all > 0)
			entered = (uint64_t)llround((double)count * arrivals->from_other_functions /
						    arrivals->all);
		append_bolt_range(text, 'F', range, count - entered);
		append_bolt_range(text, 'f', range, entered);
	}
}

struct list_style {
	uint64_t base;
	bool with_calls_from_outside;
};

/* The number of edges, then each of them. */
static void write_list(GString *text, const struct counts *counts, const struct table *edges,
		       const char *separator, const struct list_style *style)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	uint32_t nr = 0;

	table_for_each(struct edge, edge, edges) {
		uint64_t from = edge->from == OUTSIDE ? LLVM_OUTSIDE : edge->from;

		if (!count_of(counts, edge) || edge->to == OUTSIDE ||
		    (edge->from == OUTSIDE && !style->with_calls_from_outside))
			continue;
		g_string_append_printf(lines, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n",
				       from - style->base, separator, edge->to - style->base,
				       count_of(counts, edge));
		nr++;
	}
	g_string_append_printf(text, "%u\n%s", nr, lines->str);
}

static void write_autofdo(GString *text, const struct counts *counts, const struct binary *binary)
{
	struct list_style style = { .base = binary_load_address(binary) };

	write_list(text, counts, &counts->ranges, "-", &style);
	g_string_append(text, "0\n"); /* sampled addresses, which are ignored beside ranges */
	write_list(text, counts, &counts->branches, "->", &style);
}

static void write_llvm(GString *text, const struct counts *counts, const struct binary *binary)
{
	struct list_style style = { .base = binary_code_address(binary) & ~LLVM_PAGE_MASK,
				    .with_calls_from_outside = true };

	write_list(text, counts, &counts->ranges, "-", &style);
	write_list(text, counts, &counts->branches, "->", &style);
}

GBytes *pgo_encode(const struct analysis *analysis, const struct binary *binary,
		   enum pgo_format format)
{
	GString *text = g_string_new(NULL);
	struct counts counts;

	table_init(&counts.branches, 2, TABLE_WORDS(struct edge), TABLE_NO_CAP);
	table_init(&counts.ranges, 2, TABLE_WORDS(struct edge), TABLE_NO_CAP);
	table_init(&counts.arrivals, 1, TABLE_WORDS(struct arrivals), TABLE_NO_CAP);
	gather(&counts, analysis, binary);
	if (format == PGO_BOLT)
		write_bolt(text, &counts);
	else if (format == PGO_AUTOFDO)
		write_autofdo(text, &counts, binary);
	else
		write_llvm(text, &counts, binary);
	table_deinit(&counts.branches);
	table_deinit(&counts.ranges);
	table_deinit(&counts.arrivals);
	return g_string_free_to_bytes(text);
}
