#include "agent/orders.h"

#include <sys/eventfd.h>

#include "base/clock.h"
#include "output/export/pprof.h"

struct order {
	uint64_t from_ns, to_ns;
	order_done_fn *done;
	void *data;
	struct profile *profile; /* the writer's alone */
};

struct orders {
	int event_fd;
	GMutex lock; /* never held during work, since the sampler takes it */
	GPtrArray *open;
	bool ended;
};

struct orders *orders_new(int event_fd)
{
	struct orders *orders = g_new0(struct orders, 1);

	orders->event_fd = event_fd;
	orders->open = g_ptr_array_new();
	g_mutex_init(&orders->lock);
	return orders;
}

void orders_free(struct orders *orders)
{
	if (!orders)
		return;
	g_ptr_array_unref(orders->open);
	g_mutex_clear(&orders->lock);
	g_free(orders);
}

bool orders_place(struct orders *orders, uint64_t duration_ns, order_done_fn *done, void *data)
{
	g_mutex_lock(&orders->lock);

	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct order order = { now_ns, now_ns + duration_ns, done, data, NULL };
	bool placed = !orders->ended && orders->open->len < MAX_ORDERS;

	if (placed) {
		g_ptr_array_add(orders->open, g_memdup2(&order, sizeof(order)));
		eventfd_write(orders->event_fd, 1);
	}
	g_mutex_unlock(&orders->lock);
	return placed;
}

uint64_t orders_next_cut(struct orders *orders, uint64_t after_ns)
{
	uint64_t next_ns = UINT64_MAX;

	g_mutex_lock(&orders->lock);
	for (uint32_t i = 0; i < orders->open->len; i++) {
		const struct order *order = orders->open->pdata[i];

		if (order->to_ns > after_ns)
			next_ns = MIN(next_ns,
				      order->from_ns > after_ns ? order->from_ns : order->to_ns);
	}
	g_mutex_unlock(&orders->lock);
	return next_ns;
}

/* pprof has no use for the tables of branches, which are by far the largest. */
static void add_stacks(struct order *order, const struct profile *profile)
{
	struct profile stacks = *profile;

	for (int id = 0; id < NR_TABLES; id++)
		if (id != TABLE_SAMPLES && id != TABLE_FRAMES && id != TABLE_STACKS)
			stacks.tables[id].nr = 0;
	profile_merge(order->profile, &stacks);
}

static void answer(struct orders *orders, struct order *order)
{
	g_autoptr(GBytes) pprof = pprof_encode(order->profile, &(struct filter){ 0 }, NULL);

	g_mutex_lock(&orders->lock);
	g_ptr_array_remove(orders->open, order);
	g_mutex_unlock(&orders->lock);
	order->done(pprof, order->data);
	profile_free(order->profile);
	g_free(order);
}

void orders_fill(struct orders *orders, const struct slice *slice)
{
	g_mutex_lock(&orders->lock);
	g_autoptr(GPtrArray) open = g_ptr_array_copy(orders->open, NULL, NULL);
	orders->ended = slice->last;
	g_mutex_unlock(&orders->lock);

	for (uint32_t i = 0; i < open->len; i++) {
		struct order *order = open->pdata[i];
		bool begun = slice->from_ns >= order->from_ns;

		if (!order->profile)
			order->profile = profile_new();
		if (begun)
			add_stacks(order, slice->profile);
		if (slice->last || slice->to_ns >= order->to_ns)
			answer(orders, order);
	}
}
