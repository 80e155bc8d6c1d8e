#include "analysis/graph/points.h"

#include <stdlib.h>

struct index_row {
	loc_t loc;
	uint64_t point;
};

/* Returns the location's number in order of arrival. */
static uint32_t add(struct points *points, loc_t loc)
{
	return loc ? table_index(&points->indexes, TABLE_GET(&points->indexes, loc)) : NO_INDEX;
}

static void gather(struct points *points, const struct evidence *evidence)
{
	for (uint32_t i = 0; i < evidence->runs->len; i++) {
		const struct run_row *run = evidence->runs->pdata[i];

		points->links[i] = (struct link){
			.start = add(points, run_is_block(run) ? run->start : 0),
			.end = add(points, run_is_branch(run) ? run->end : 0),
			.to = add(points, run_is_branch(run) ? run->to : 0),
		};
	}
	for (uint32_t i = 0; i < evidence->samples->len; i++) {
		const struct sample_row *sample = evidence->samples->pdata[i];

		add(points, sample->ip);
		add(points, sample->anchor);
	}
	for (uint32_t i = 0; evidence->timer && i < evidence->timer->samples->len; i++)
		add(points, ((const struct sample_row *)evidence->timer->samples->pdata[i])->ip);
	for (uint32_t i = 0; i < evidence->stops->len; i++)
		add(points, ((const struct stop_row *)evidence->stops->pdata[i])->stop);
}

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left, *b = right;

	if (loc_binary(a->loc) != loc_binary(b->loc))
		return loc_binary(a->loc) < loc_binary(b->loc) ? -1 : 1;
	return (a->address > b->address) - (a->address < b->address);
}

/* Where symbols overlap, the first to be met keeps all of its range. */
static void find_regions(struct points *points, const struct profile *profile)
{
	for (uint32_t i = 0; i < points->nr; i++) {
		struct point *point = &points->at[i];
		const struct point *before = i ? point - 1 : NULL;
		bool adjoins = before && loc_binary(before->loc) == loc_binary(point->loc);

		if (adjoins && before->function &&
		    point->address - before->function->address < before->function->size)
			point->function = before->function;
		else
			point->function = binary_function(profile_binary(profile, point->loc),
							  point->address);
		if (before)
			point->region =
				before->region + (!adjoins || before->function != point->function);
	}
}

static uint32_t sorted_index(const struct points *points, uint32_t arrival)
{
	if (arrival == NO_INDEX)
		return NO_INDEX;
	return ((const struct index_row *)table_row(&points->indexes, arrival))->point;
}

static void count_links(struct points *points, const struct evidence *evidence)
{
	for (uint32_t i = 0; i < points->nr_links; i++) {
		const struct run_row *run = evidence->runs->pdata[i];
		/* Kept whole and small, so that the running sum below is exact. */
		double count = (double)CLAMP(run->count, 1, UINT32_MAX);
		struct link *link = &points->links[i];

		if (link->end == NO_INDEX)
			continue;
		*link = (struct link){ sorted_index(points, link->start),
				       sorted_index(points, link->end),
				       sorted_index(points, link->to) };
		points->at[link->end].taken += count;
		points->at[link->to].reached += count;
		if (link->start > link->end) {
			link->start = NO_INDEX;
			continue;
		}
		points->at[link->start].reached = MAX(points->at[link->start].reached, 1);
		points->at[link->start].passed += count;
		points->at[link->end].passed -= count;
	}
	for (uint32_t i = 1; i < points->nr; i++)
		points->at[i].passed += points->at[i - 1].passed;
}

void points_init(struct points *points, const struct evidence *evidence)
{
	struct index_row *rows;

	table_init(&points->indexes, 1, TABLE_WORDS(struct index_row), TABLE_NO_CAP);
	points->nr_links = evidence->runs->len;
	points->links = g_new(struct link, points->nr_links + 1);
	gather(points, evidence);

	rows = (struct index_row *)points->indexes.rows;
	points->nr = points->indexes.nr;
	points->at = g_new(struct point, points->nr + 1);
	for (uint32_t i = 0; i < points->nr; i++)
		points->at[i] = (struct point){
			.address = profile_address(evidence->profile, rows[i].loc),
			.loc = rows[i].loc,
			.node = i,
		};
	qsort(points->at, points->nr, sizeof(struct point), compare_points);
	for (uint32_t i = 0; i < points->nr; i++)
		rows[points->at[i].node].point = i;
	find_regions(points, evidence->profile);
	count_links(points, evidence);
}

void points_deinit(struct points *points)
{
	table_deinit(&points->indexes);
	g_free(points->at);
	g_free(points->links);
}

uint32_t points_find(const struct points *points, loc_t loc)
{
	const struct index_row *row = TABLE_FIND(&points->indexes, loc);

	return row ? row->point : NO_INDEX;
}
