/*
 * The loop finder and the estimates. The bytes are read twice: as the edges of a graph, whose loops
 * are checked by brute force, and as some code with windows on it, whose figures must make sense.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/analysis.h"
#include "binary/image.h"
#include "profile/collector.h"
#include "support/fuzz.h"
#include "support/nesting_check.h"

#define BASE 0x400000
#define NR_FUNCTIONS 4
#define FUNCTION_SIZE 48 /* so that the highest addresses are in none */
#define MOST_BYTES 1024

struct bytes {
	const uint8_t *at, *end;
};

static uint8_t next(struct bytes *bytes)
{
	return bytes->at < bytes->end ? *bytes->at++ : 0;
}

static void check_graph(struct bytes bytes)
{
	uint32_t nr_nodes = 1 + next(&bytes) % CHECKED_NODES, roots = next(&bytes), nr = 0;
	struct edge edges[MOST_BYTES / 2];

	for (; bytes.at < bytes.end; nr++) {
		edges[nr].from = next(&bytes) % nr_nodes;
		edges[nr].to = next(&bytes) % nr_nodes;
	}
	if (!nesting_is_right(nr_nodes, roots, edges, nr))
		abort();
}

static struct binary *read_binary(struct bytes *bytes)
{
	struct binary *binary = binary_new(BINARY_FILE, "/fuzzed");
	uint8_t known = next(bytes);

	binary->arch = ARCH_X86_64;
	for (uint64_t i = 0; i < NR_FUNCTIONS; i++, known >>= 2) {
		struct function function = { i * FUNCTION_SIZE, FUNCTION_SIZE, .code = NULL };
		uint8_t code[FUNCTION_SIZE];

		for (int at = 0; known & 2 && at < FUNCTION_SIZE; at++)
			code[at] = next(bytes);
		function.link_name = function.name =
			image_string(binary->image, i == 1 ? "f.cold" : "f");
		function.code = known & 2 ? g_memdup2(code, sizeof(code)) : NULL;
		if (known & 3)
			image_append(binary->image, &function);
	}
	return binary;
}

static void add_window(struct collector *collector, const struct stream *stream,
		       struct bytes *bytes)
{
	struct branch_entry entries[8];
	struct window window = { .stream = stream, .pid = 1, .entries = entries };
	uint8_t shape = next(bytes);

	window.ip = BASE + next(bytes);
	window.period = 1ULL << next(bytes) % 48;
	window.stop = stream->ahead && shape & 8 ? BASE + next(bytes) : 0;
	for (; window.nr_entries < (shape & 7U); window.nr_entries++) {
		entries[window.nr_entries].from = BASE + next(bytes);
		entries[window.nr_entries].to = BASE + next(bytes);
		entries[window.nr_entries].flags =
			shape & 16 ? next(bytes) << ENTRY_CYCLES_SHIFT : 0;
	}
	for (int repeats = 1 << (shape >> 5); repeats; repeats--)
		collector_add(collector, &window);
}

static void check_figure(struct figure figure)
{
	double slack = 1e-6 * (1 + figure.value);

	if (figure.kind &&
	    !(isfinite(figure.value) && figure.low >= 0 && figure.low <= figure.value + slack &&
	      figure.value <= figure.high + slack))
		abort();
}

static void check_rows(const struct analysis *analysis)
{
	for (int view = 0; view < NR_VIEWS; view++) {
		for (uint32_t i = 0; analysis->rows[view] && i < analysis->rows[view]->len; i++) {
			const void *row = row_at(analysis->rows[view], i);

			check_figure(((const struct row *)row)->share);
			if (view == VIEW_BLOCKS) {
				check_figure(((const struct block_row *)row)->executions);
				check_figure(((const struct block_row *)row)->avg_cycles);
			} else if (view == VIEW_LOOPS) {
				check_figure(((const struct loop_row *)row)->trips);
				check_figure(((const struct loop_row *)row)->cycles_per_iteration);
			} else if (view == VIEW_BRANCHES) {
				check_figure(((const struct branch_row *)row)->taken_share);
			}
		}
	}
}

static void check_estimates(struct bytes bytes)
{
	uint8_t kind = next(&bytes);
	struct stream stream = { .trigger = kind % 8 % (TRIGGER_OTHER + 1), .ahead = kind & 8 };
	g_autoptr(binary_t) binary = read_binary(&bytes);
	struct processes *processes = processes_new();
	struct collector *collector = collector_new(processes, COLLECT_ALL);
	struct filter everything = { 0 };
	struct profile *profile;
	struct analysis *analysis;

	processes_map(processes, 1, &(struct mapping){ BASE, BASE + 256, 0, binary });
	while (bytes.at < bytes.end)
		add_window(collector, &stream, &bytes);
	profile = collector_take(collector);
	analysis = analysis_new(profile, &everything,
				VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS) |
					VIEW_BIT(VIEW_FUNCTIONS) | VIEW_BIT(VIEW_BRANCHES));
	check_rows(analysis);
	analysis_free(analysis);
	profile_free(profile);
	collector_free(collector);
	processes_free(processes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes bytes = { data, data + MIN(size, MOST_BYTES) };

	check_graph(bytes);
	check_estimates(bytes);
	return 0;
}
