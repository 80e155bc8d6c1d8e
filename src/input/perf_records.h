/* Applies the kernel's records to a recording: samples, mappings, names, forks and losses. */
#pragma once

#include "input/perf_events.h"

/* A record, in place in the file's bytes. */
struct perf_record {
	const uint8_t *bytes; /* from its header on; not always aligned */
	struct perf_event *event;
	uint64_t time; /* 0 if unknown */
};

/* Whether records of this type matter. */
bool perf_record_wanted(uint32_t type);
/* Says why if it fails. */
int perf_record_apply(struct recording *recording, struct perf_events *events,
		      const struct perf_record *record);
