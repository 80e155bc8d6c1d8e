#include "input/perf_worker.h"

/* Enough that waking a thread costs little, and few enough to stay in the CPU's shared cache. */
#define BATCH_RECORDS 1024
#define MAX_AWAY 4
/* A sample's entries are asked for this many records before they are needed. */
#define PREFETCH_RECORDS 2

struct batch {
	uint32_t nr; /* 0 ends the thread */
	int error;
	struct held_record records[BATCH_RECORDS];
};

static int apply(struct recording *recording, const struct batch *batch)
{
	int err = 0;

	for (uint32_t i = 0; i < batch->nr && !err; i++) {
		const struct perf_record *later =
			&batch->records[MIN(i + PREFETCH_RECORDS, batch->nr - 1)].record;

		for (size_t at = 0; at < later->header.size; at += 64)
			__builtin_prefetch(later->body + at);
		err = perf_record_apply(recording, &batch->records[i].record);
	}
	return err;
}

static void *work(void *data)
{
	const struct perf_worker *worker = data;
	int err = 0;

	for (struct batch *batch; (batch = g_async_queue_pop(worker->to_do))->nr;) {
		batch->error = err = err ?: apply(worker->recording, batch);
		g_async_queue_push(worker->done, batch);
	}
	return NULL;
}

void perf_worker_init(struct perf_worker *worker, struct recording *recording)
{
	*worker = (struct perf_worker){
		.recording = recording,
		.to_do = g_async_queue_new(),
		.done = g_async_queue_new(),
	};
}

static void release(struct perf_worker *worker, struct batch *batch)
{
	worker->error = worker->error ?: batch->error;
	for (uint32_t i = 0; i < batch->nr; i++)
		chunk_release(batch->records[i].chunk);
	g_free(batch);
}

static void take_back(struct perf_worker *worker)
{
	release(worker, g_async_queue_pop(worker->done));
	worker->nr_away--;
}

void perf_worker_deinit(struct perf_worker *worker)
{
	static struct batch last;

	while (worker->nr_away)
		take_back(worker);
	if (worker->filling)
		release(worker, worker->filling);
	if (worker->thread) {
		g_async_queue_push(worker->to_do, &last);
		g_thread_join(worker->thread);
	}
	g_async_queue_unref(worker->to_do);
	g_async_queue_unref(worker->done);
}

void perf_worker_add(struct perf_worker *worker, const struct held_record *held)
{
	if (!worker->filling) {
		worker->filling = g_new(struct batch, 1);
		worker->filling->nr = worker->filling->error = 0;
	}
	worker->filling->records[worker->filling->nr++] = *held;
	if (worker->filling->nr < BATCH_RECORDS)
		return;
	if (!worker->thread)
		worker->thread = g_thread_new("collector", work, worker);
	g_async_queue_push(worker->to_do, g_steal_pointer(&worker->filling));
	if (++worker->nr_away == MAX_AWAY)
		take_back(worker);
}

bool perf_worker_wait(struct perf_worker *worker)
{
	if (worker->nr_away) {
		take_back(worker);
	} else if (worker->filling) {
		/* The thread is idle, so the last few need not go there and back. */
		worker->filling->error = worker->error ?: apply(worker->recording, worker->filling);
		release(worker, g_steal_pointer(&worker->filling));
	} else {
		return false;
	}
	return true;
}
