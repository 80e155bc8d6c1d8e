#include "input/perf_order.h"

void perf_order_init(struct perf_order *order, struct perf_worker *worker)
{
	*order = (struct perf_order){ .worker = worker };
}

void perf_order_deinit(struct perf_order *order)
{
	for (size_t i = 0; i < order->nr; i++)
		chunk_release(order->held[i].chunk);
	g_free(order->held);
	g_free(order->scratch);
}

void perf_order_add(struct perf_order *order, const struct perf_record *record, struct chunk *chunk)
{
	struct held_record held = { *record, chunk_keep(chunk) };

	if (!record->time || record->time == UINT64_MAX) {
		perf_worker_add(order->worker, &held);
		return;
	}
	if (order->nr == order->room) {
		order->room = MAX(order->room * 2, 1024);
		order->held = g_renew(struct held_record, order->held, order->room);
		order->scratch = g_renew(struct held_record, order->scratch, order->room);
	}
	if (record->time < order->guessed_until && record->header.type != PERF_RECORD_SAMPLE)
		order->nr_late++;
	if (record->time >= order->newest) {
		order->newest = record->time;
		order->nr_sorted += order->nr_sorted == order->nr;
	}
	order->held[order->nr++] = held;
}

static const struct held_record *end_of_ascent(const struct held_record *at,
					       const struct held_record *end)
{
	while (at < end && ++at < end && at[-1].record.time <= at->record.time)
		;
	return at;
}

/* Merges the ascending stretches two by two. Returns whether that left just one. */
static bool merge_stretches(const struct held_record *from, size_t nr, struct held_record *to)
{
	size_t merges = 0;

	for (const struct held_record *end = from + nr; from < end; merges++) {
		const struct held_record *left = from, *middle = end_of_ascent(left, end);
		const struct held_record *right = middle;

		from = end_of_ascent(middle, end);
		while (left < middle && right < from) {
			bool take_right = right->record.time < left->record.time;

			*to++ = *(take_right ? right : left);
			right += take_right;
			left += !take_right;
		}
		to = mempcpy(to, left, (middle - left) * sizeof(*to));
		to = mempcpy(to, right, (from - right) * sizeof(*to));
	}
	return merges == 1;
}

/* Each ring's records are already in order, which qsort() would make no use of. Stable. */
static void sort(struct perf_order *order)
{
	while (order->nr_sorted < order->nr) {
		struct held_record *merged = order->scratch;

		if (merge_stretches(order->held, order->nr, merged))
			order->nr_sorted = order->nr;
		order->scratch = order->held;
		order->held = merged;
	}
}

static void release_until(struct perf_order *order, uint64_t time)
{
	size_t nr = 0;

	sort(order);
	for (; nr < order->nr && order->held[nr].record.time <= time; nr++)
		perf_worker_add(order->worker, &order->held[nr]);
	if (!nr)
		return;
	order->nr_sorted = order->nr -= nr;
	memmove(order->held, order->held + nr, order->nr * sizeof(*order->held));
}

void perf_order_end_round(struct perf_order *order)
{
	release_until(order, order->newest_of_last_round);
	order->newest_of_last_round = order->newest;
}

void perf_order_make_room(struct perf_order *order)
{
	sort(order);

	uint64_t middle = order->held[order->nr / 2].record.time;

	order->guessed_until = MAX(order->guessed_until, middle);
	release_until(order, middle);
}

void perf_order_finish(struct perf_order *order)
{
	release_until(order, UINT64_MAX);
}
