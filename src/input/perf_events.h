/* The events of a perf.data file: what each one counted, and how its records are laid out. */
#pragma once

#include "input/cursor.h"
#include "input/perf_format.h"
#include "input/recording.h"
#include "input/trigger.h"

#define MAX_EVENTS 4096

struct perf_event {
	struct perf_event_attr attr;
	char *name; /* or NULL */
	/* Positions in a sample's body, in words; -1 if absent. */
	int ip_at, pid_at, time_at, period_at;
	size_t fixed_words;
	int time_from_end; /* in the kernel's other records; 0 if absent */

	/* As they were understood at the event's first sample. */
	bool described;
	struct stream stream;
	const char *core_type;
};

struct perf_events {
	GPtrArray *all;	  /* struct perf_event */
	struct table ids; /* ID, then the index in `all` */
	int id_at, id_from_end;
	bool have_branches;
	enum vendor vendor;
	GHashTable *core_types; /* by PMU type */
	GStringChunk *strings;
};

void perf_events_init(struct perf_events *events);
void perf_events_deinit(struct perf_events *events);

/* Returns false if there are too many. */
bool perf_events_add(struct perf_events *events, struct cursor attr, struct cursor ids);
/* NULL if there is none. */
struct perf_event *perf_events_find(const struct perf_events *events, uint64_t id);

/* Fills in the event's stream and core type. */
void perf_event_describe(struct perf_events *events, struct perf_event *event);
/* Describes the events again, and gives a profile in which their contexts say the same. */
struct profile *perf_events_redescribe(struct perf_events *events, struct profile *profile);

/* The event that wrote one of the kernel's records, or NULL. */
struct perf_event *perf_event_of(const struct perf_events *events, uint32_t type,
				 struct cursor body);
/* When it did so, or 0. */
uint64_t perf_event_time(const struct perf_event *event, uint32_t type, struct cursor body);
