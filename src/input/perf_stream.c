#include "input/perf_stream.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "input/perf_features.h"

/* perf compresses a ring at a time, into records of at most 64 KiB. */
#define MAX_UNPACKED_BYTES (256 << 20)
#define PREFETCH_RECORDS 12

void perf_stream_init(struct perf_stream *stream, struct recording *recording, struct feed *feed)
{
	*stream = (struct perf_stream){
		.recording = recording,
		.feed = feed,
		.hold_bytes = HOLD_LITTLE,
	};
	perf_events_init(&stream->events);
	perf_worker_init(&stream->worker, recording);
	perf_order_init(&stream->order, &stream->worker);
	feed_init(&stream->unpacked, -1);
}

void perf_stream_deinit(struct perf_stream *stream)
{
	perf_worker_deinit(&stream->worker);
	perf_order_deinit(&stream->order);
	perf_events_deinit(&stream->events);
	feed_deinit(&stream->unpacked);
	ZSTD_freeDCtx(stream->zstd);
}

int perf_check_branches(const struct perf_stream *stream)
{
	if (stream->events.have_branches)
		return 0;
	return log_error(-ENODATA, "%s has no branch stacks; record with `perf record -b`",
			 stream->recording->name);
}

int perf_add_event(struct perf_stream *stream, struct cursor attr, struct cursor ids)
{
	if (attr.left < PERF_ATTR_SIZE_VER0 || ids.overrun)
		return recording_corrupt(stream->recording,
					 "the description of an event is incomplete");
	if (!perf_events_add(&stream->events, attr, ids))
		return log_error(-E2BIG, "%s has more events than the limit of %d",
				 stream->recording->name, MAX_EVENTS);
	return 0;
}

static int read_attr(struct perf_stream *stream, struct cursor body)
{
	struct cursor peek = body;

	cursor_u32(&peek); /* its type */

	struct cursor attr = cursor_take(&body, cursor_u32(&peek));

	return perf_add_event(stream, attr, body);
}

static void read_event_update(struct perf_stream *stream, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	struct perf_event *event = perf_events_find(&stream->events, cursor_u64(&body));

	if (kind == EVENT_UPDATE_NAME && event && !event->name)
		event->name = cursor_text(body);
}

static int read_feature(struct perf_stream *stream, struct cursor body)
{
	uint64_t feature = cursor_u64(&body);

	if (!perf_feature_read(stream->recording, &stream->events, feature, body))
		return recording_corrupt(stream->recording,
					 "its description of the machine is incomplete");
	return 0;
}

/* A pipe gets no second try. Rounds will bound what waits, whatever the limit. */
static void expect_rounds(struct perf_stream *stream)
{
	if (!stream->can_restart)
		stream->hold_bytes = HOLD_MUCH;
}

static int read_perfs_own(struct perf_stream *stream, const struct perf_event_header *header,
			  struct cursor body)
{
	switch (header->type) {
	case RECORD_ATTR:
		return read_attr(stream, body);
	case RECORD_FEATURE:
		return read_feature(stream, body);
	case RECORD_EVENT_UPDATE:
		read_event_update(stream, body);
		break;
	case RECORD_BUILD_ID:
		perf_build_id_read(stream->recording, header->misc, body);
		break;
	case RECORD_FINISHED_ROUND:
		perf_order_end_round(&stream->order);
		expect_rounds(stream);
		return stream->worker.error;
	case RECORD_FINISHED_INIT:
		expect_rounds(stream);
		break;
	}
	return 0;
}

static bool holds_too_much(const struct perf_stream *stream)
{
	return stream->feed->bytes_in_use + stream->unpacked.bytes_in_use > stream->hold_bytes ||
	       stream->order.nr > stream->hold_bytes / 128;
}

/* Guessing at the order is the last resort. */
static void make_room(struct perf_stream *stream)
{
	while (holds_too_much(stream))
		if (!perf_worker_wait(&stream->worker))
			perf_order_make_room(&stream->order);
}

static int check_order(const struct perf_stream *stream)
{
	if (stream->worker.error)
		return stream->worker.error;
	return stream->order.nr_late && stream->can_restart ? -EAGAIN : 0;
}

static int read_record(struct perf_stream *stream, struct feed *feed,
		       const struct perf_event_header *header, struct cursor body)
{
	if (header->type >= RECORD_ATTR)
		return read_perfs_own(stream, header, body);
	if (!perf_record_wanted(header->type))
		return 0;
	/* In pipe mode, only now are all the events known. */
	if (header->type == PERF_RECORD_SAMPLE && !stream->events.have_branches)
		return perf_check_branches(stream);

	struct perf_event *event = perf_event_of(&stream->events, header->type, body);
	struct perf_record record = { *header, body.at, event,
				      event ? perf_event_time(event, header->type, body) : 0 };

	if (header->type == PERF_RECORD_SAMPLE && event && !event->described)
		perf_event_describe(&stream->events, event);
	perf_order_add(&stream->order, &record, feed->chunk);
	make_room(stream);
	return check_order(stream);
}

/* Returns 1 and passes over the next record, 0 if it is not all there, or an error. */
static inline int next_record(struct perf_stream *stream, struct feed *feed,
			      struct perf_event_header *header, struct cursor *body)
{
	if (!feed_need(feed, sizeof(*header)))
		return 0;
	memcpy(header, feed->at, sizeof(*header));
	if (header->type >= RECORD_SIMPLEPERF && header->misc) {
		*body = (struct cursor){ feed->at, 0, false };
		feed->at += sizeof(*header);
		return 1;
	}
	if (header->size < sizeof(*header))
		return log_error(-EINVAL, "%s is corrupt: the record at byte %" PRIu64 " is empty",
				 stream->recording->name, feed_offset(stream->feed));
	if (!feed_need(feed, header->size))
		return 0;
	*body = (struct cursor){ feed->at + sizeof(*header), header->size - sizeof(*header),
				 false };
	feed->at += header->size;
	/* Each record's place depends on the one before, but most are of one size. */
	__builtin_prefetch(feed->at + (size_t)PREFETCH_RECORDS * header->size);
	return 1;
}

static int read_unpacked(struct perf_stream *stream)
{
	struct perf_event_header header;
	struct cursor body = { 0 };
	int status;

	while ((status = next_record(stream, &stream->unpacked, &header, &body)) > 0) {
		status = read_record(stream, &stream->unpacked, &header, body);
		if (status)
			break;
	}
	return status;
}

/* All compressed records are pieces of one zstd stream, and may end in the middle of a record. */
static int read_compressed(struct perf_stream *stream, uint32_t type, struct cursor body)
{
	if (type == RECORD_COMPRESSED_PADDED)
		body = cursor_take(&body, cursor_u64(&body));
	if (!stream->zstd)
		stream->zstd = ZSTD_createDCtx();
	if (!stream->zstd)
		return log_error(-ENOMEM, "out of memory");

	ZSTD_inBuffer in = { body.at, body.left, 0 };
	ZSTD_outBuffer out;
	uint64_t limit = stream->unpacked.end_offset + MAX_UNPACKED_BYTES;
	int err;

	do {
		out = (ZSTD_outBuffer){ 0 };
		out.dst = feed_room(&stream->unpacked, &out.size);
		if (body.overrun || ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &in)))
			return recording_corrupt(stream->recording,
						 "its compressed records do not decompress");
		feed_filled(&stream->unpacked, out.pos);
		if (stream->unpacked.end_offset > limit)
			return log_error(-E2BIG,
					 "%s has a record that unpacks to over the limit of "
					 "%d MiB",
					 stream->recording->name, MAX_UNPACKED_BYTES >> 20);
		err = read_unpacked(stream);
	} while (!err && (in.pos < in.size || out.pos == out.size));
	return err;
}

/* The bytes that follow a record without being counted in its size. */
static uint64_t appendix_bytes(const struct perf_event_header *header, struct cursor body)
{
	if (header->type == RECORD_TRACING_DATA)
		return cursor_u32(&body);
	if (header->type == RECORD_AUXTRACE)
		return cursor_u64(&body);
	if (header->type >= RECORD_SIMPLEPERF && header->misc)
		return ((uint64_t)header->misc << 16 | header->size) - sizeof(*header);
	return 0;
}

int perf_stream_read(struct perf_stream *stream, uint64_t end_offset)
{
	struct feed *feed = stream->feed;
	struct perf_event_header header;
	struct cursor body = { 0 };
	int status = 0;

	while (feed_offset(feed) < end_offset &&
	       (status = next_record(stream, feed, &header, &body)) > 0) {
		if (header.type == RECORD_COMPRESSED || header.type == RECORD_COMPRESSED_PADDED)
			status = read_compressed(stream, header.type, body);
		else
			status = read_record(stream, feed, &header, body);
		if (status)
			break;
		if (header.type >= RECORD_ATTR) {
			uint64_t appendix = appendix_bytes(&header, body);

			stream->cut_short |= feed_take(feed, NULL, appendix) < appendix;
		}
	}
	if (status < 0)
		return status;
	if (feed_offset(feed) > end_offset)
		return recording_corrupt(stream->recording,
					 "its last record runs past the end of the data");
	stream->cut_short |=
		feed_left(&stream->unpacked) ||
		(end_offset == UINT64_MAX ? feed_left(feed) : feed_offset(feed) < end_offset);
	perf_order_finish(&stream->order);
	while (perf_worker_wait(&stream->worker))
		;
	return check_order(stream);
}
