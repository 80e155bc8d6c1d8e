#include "agent/hottest.h"

#include <inttypes.h>
#include <string.h>

#include "agent/exposition.h"

struct series {
	const char *labels;
	double share; /* a fraction */
	const struct row *hottest_row;
};

/* Rows whose labels come out equal (those of two processes, say) make one series. */
struct ranking {
	GPtrArray *series; /* hottest first, once sorted */
	GHashTable *by_labels;
};

static void ranking_init(struct ranking *ranking)
{
	ranking->series = g_ptr_array_new_with_free_func(g_free);
	ranking->by_labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void ranking_deinit(struct ranking *ranking)
{
	g_ptr_array_unref(ranking->series);
	g_hash_table_unref(ranking->by_labels);
}

static int hottest_first(const void *left, const void *right)
{
	const struct series *a = *(struct series *const *)left, *b = *(struct series *const *)right;

	return (a->share < b->share) - (a->share > b->share);
}

static GString *container_labels(const struct row *row)
{
	GString *labels = g_string_new(NULL);

	/* Kubernetes's service discovery already gives "container" and "pod" to the agent's own. */
	exposition_label(labels, "container_id", row->container);
	exposition_label(labels, "pod_uid", row->pod);
	return labels;
}

static GString *function_labels(const struct row *row)
{
	const struct function *function = row->place.function;
	GString *labels = container_labels(row);

	exposition_label(labels, "dso", row->place.binary->path);
	exposition_label(labels, "symbol", function ? function->name : NULL);
	return labels;
}

static GString *loop_labels(const struct row *row)
{
	const struct source_line *line = binary_line(row->place.binary, row->place.address);
	g_autofree char *header = g_strdup_printf("0x%" PRIx64, row->place.address);
	g_autofree char *where =
		line ? g_strdup_printf("%s:%u", basename(line->file), line->line) : NULL;
	GString *labels = function_labels(row);

	exposition_label(labels, "header", header);
	exposition_label(labels, "line", where);
	return labels;
}

static void rank(struct ranking *ranking, GArray *rows, GString *(*labels_of)(const struct row *))
{
	ranking_init(ranking);
	for (size_t i = 0; i < rows->len; i++) {
		const struct row *row = (void *)(rows->data + i * g_array_get_element_size(rows));

		if (row->share.kind == FIGURE_MISSING)
			continue;

		g_autoptr(GString) labels = labels_of(row);
		struct series *series = g_hash_table_lookup(ranking->by_labels, labels->str);

		if (!series) {
			char *key = g_strdup(labels->str);

			series = g_new(struct series, 1);
			*series = (struct series){ .labels = key, .hottest_row = row };
			g_ptr_array_add(ranking->series, series);
			g_hash_table_insert(ranking->by_labels, key, series);
		}
		series->share += row->share.value / 100;
	}
	g_ptr_array_sort(ranking->series, hottest_first);
}

/* Keeps the first few series of each of these containers. */
static void keep_top(struct ranking *ranking, const GPtrArray *containers)
{
	g_autoptr(GHashTable) room = g_hash_table_new(g_str_hash, g_str_equal);
	uint32_t left[HOTTEST_CONTAINERS], kept = 0;
	void **all = ranking->series->pdata;

	for (uint32_t i = 0; i < containers->len; i++) {
		left[i] = HOTTEST_PER_CONTAINER;
		g_hash_table_insert(room, (char *)((struct series *)containers->pdata[i])->labels,
				    &left[i]);
	}
	for (uint32_t i = 0; i < ranking->series->len; i++) {
		struct series *series = all[i];
		g_autoptr(GString) container = container_labels(series->hottest_row);
		uint32_t *slots = g_hash_table_lookup(room, container->str);

		if (!slots || !*slots)
			continue;
		--*slots;
		all[i] = all[kept];
		all[kept++] = series;
	}
	g_ptr_array_set_size(ranking->series, (int)kept);
}

static void write_shares(GString *text, const struct analysis *analysis,
			 const struct ranking *ranking, const char *name, const char *help)
{
	exposition_describe(text, name, help);
	for (uint32_t i = 0; i < ranking->series->len; i++) {
		const struct series *series = ranking->series->pdata[i];
		g_autoptr(GString) labels = g_string_new(series->labels);

		exposition_label(labels, "share_of",
				 analysis->share_of_time ? "time" : "executions");
		exposition_series(text, name, labels->str, series->share);
	}
}

/* One of a loop's figures, which is at this offset in its row. A missing one has no series. */
static void write_figures(GString *text, const struct ranking *loops, size_t offset, double unit,
			  const char *name, const char *help)
{
	static const char *const kinds[] = { [FIGURE_MEASURED] = "measured",
					     [FIGURE_ESTIMATED] = "estimated",
					     [FIGURE_AT_LEAST] = "at_least" };

	exposition_describe(text, name, help);
	for (uint32_t i = 0; i < loops->series->len; i++) {
		const struct series *series = loops->series->pdata[i];
		const struct figure *figure = (void *)((char *)series->hottest_row + offset);
		g_autoptr(GString) labels = g_string_new(series->labels);

		if (figure->kind == FIGURE_MISSING)
			continue;
		exposition_label(labels, "kind", kinds[figure->kind]);
		exposition_series(text, name, labels->str, figure->value * unit);
	}
}

void hottest_write(GString *text, const struct analysis *analysis)
{
	struct ranking containers, functions, loops;

	rank(&containers, analysis->rows[VIEW_FUNCTIONS], container_labels);
	rank(&functions, analysis->rows[VIEW_FUNCTIONS], function_labels);
	rank(&loops, analysis->rows[VIEW_LOOPS], loop_labels);
	g_ptr_array_set_size(containers.series,
			     (int)MIN(containers.series->len, HOTTEST_CONTAINERS));
	keep_top(&functions, containers.series);
	keep_top(&loops, containers.series);

	write_shares(text, analysis, &containers, "cycbpf_container_share_ratio",
		     "A container's part of all that was sampled in the last interval.");
	write_shares(text, analysis, &functions, "cycbpf_function_share_ratio",
		     "A function's part of all that was sampled in the last interval.");
	write_shares(text, analysis, &loops, "cycbpf_loop_share_ratio",
		     "A loop's part, inner loops included, of all in the last interval.");
	write_figures(text, &loops, offsetof(struct loop_row, trips), 1, "cycbpf_loop_trips",
		      "A loop's mean trips in the last interval.");
	write_figures(text, &loops, offsetof(struct loop_row, ns_per_iteration), 1e-9,
		      "cycbpf_loop_iteration_seconds",
		      "A loop's mean time per iteration in the last interval.");
	write_figures(text, &loops, offsetof(struct loop_row, cycles_per_iteration), 1,
		      "cycbpf_loop_iteration_cycles",
		      "A loop's mean cycles per iteration in the last interval.");
	ranking_deinit(&containers);
	ranking_deinit(&functions);
	ranking_deinit(&loops);
}
