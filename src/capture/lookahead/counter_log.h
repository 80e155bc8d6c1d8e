/* Turns the records of loop counters into the sums of profile/counter_rows.h. */
#pragma once

#include "counter_events.h"
#include "capture/source.h"

struct counter_log {
	const struct source_host *host;
	struct counter_record
		first; /* of the pair in progress; its header is zero if there is none */
};

/* Takes any record, and ignores those of other kinds. The window names its process. */
void counter_log_add(struct counter_log *log, const struct record_header *header, size_t size,
		     const struct window *window);
