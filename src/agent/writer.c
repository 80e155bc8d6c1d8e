#include "agent/writer.h"

#include <malloc.h>

#define MAX_QUEUED 2

struct writer {
	struct archive *archive;
	struct orders *orders;
	struct metrics *metrics;
	GAsyncQueue *slices;
	GThread *thread;

	struct profile *interval; /* so far, or NULL */
	int err;		  /* of the latest interval */
};

static void end_interval(struct writer *writer)
{
	writer->err = archive_add(writer->archive, writer->interval);

	struct archive_usage usage = archive_usage(writer->archive);

	if (writer->metrics)
		metrics_add_interval(writer->metrics, writer->interval, !writer->err, &usage);
	profile_free(g_steal_pointer(&writer->interval));
	/* Otherwise the busiest interval ever would set the resident size for good. */
	malloc_trim(0);
}

static void take_slice(struct writer *writer, const struct slice *slice)
{
	/* This fails only on a bad option, and there are none. */
	profile_resolve(slice->profile, &(struct resolve_opts){ .want = WANT_ALL });
	orders_fill(writer->orders, slice);
	if (writer->interval) {
		profile_merge(writer->interval, slice->profile);
		profile_free(slice->profile);
	} else {
		writer->interval = slice->profile;
	}
	if (slice->ends_interval)
		end_interval(writer);
}

static void *run(void *data)
{
	struct writer *writer = data;

	for (bool last = false; !last;) {
		g_autofree struct slice *slice = g_async_queue_pop(writer->slices);

		take_slice(writer, slice);
		last = slice->last;
	}
	return NULL;
}

struct writer *writer_start(struct archive *archive, struct orders *orders, struct metrics *metrics)
{
	struct writer *writer = g_new0(struct writer, 1);

	writer->archive = archive;
	writer->orders = orders;
	writer->metrics = metrics;
	writer->slices = g_async_queue_new();
	writer->thread = g_thread_new("cycbpf-writer", run, writer);
	return writer;
}

bool writer_is_behind(struct writer *writer)
{
	return g_async_queue_length(writer->slices) >= MAX_QUEUED;
}

void writer_push(struct writer *writer, const struct slice *slice)
{
	g_async_queue_push(writer->slices, g_memdup2(slice, sizeof(*slice)));
}

int writer_finish(struct writer *writer)
{
	g_thread_join(writer->thread);

	int err = writer->err;

	g_async_queue_unref(writer->slices);
	g_free(writer);
	return err;
}
