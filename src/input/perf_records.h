/* Applies the kernel's records to a recording: samples, mappings, names, forks and losses. */
#pragma once

#include "input/perf_events.h"

/* A record, in place in the file's bytes. */
struct perf_record {
	struct perf_event_header header;
	const uint8_t *body;		/* not always aligned */
	const struct perf_event *event; /* described, if this is a sample; or NULL */
	uint64_t time;			/* 0 if unknown */
};

/* Whether records of this type matter. */
bool perf_record_wanted(uint32_t type);
/* Says why if it fails. */
int perf_record_apply(struct recording *recording, const struct perf_record *record);
