/* Splits the data of a perf.data file into records, compressed ones too, and hands each on. */
#pragma once

#include <zstd.h>

#include "input/perf_order.h"

/* How many bytes of records may wait for older ones: at first, and where that proves too few. */
#define HOLD_LITTLE (12 << 20)
#define HOLD_MUCH (512 << 20)

struct perf_stream {
	struct recording *recording;
	struct feed *feed;
	struct perf_events events;
	struct perf_order order;
	struct perf_worker worker;
	size_t hold_bytes;
	bool can_restart;
	bool cut_short;
	struct feed unpacked;
	ZSTD_DCtx *zstd;
};

void perf_stream_init(struct perf_stream *stream, struct recording *recording, struct feed *feed);
void perf_stream_deinit(struct perf_stream *stream);

/*
 * Reads up to an offset, or to the end if it is UINT64_MAX. With can_restart set, returns -EAGAIN
 * and says nothing when hold_bytes turns out to be too few.
 */
int perf_stream_read(struct perf_stream *stream, uint64_t end_offset);

int perf_add_event(struct perf_stream *stream, struct cursor attr, struct cursor ids);
/* Fails, and says so, if no event records branches. */
int perf_check_branches(const struct perf_stream *stream);
