#include "input/perf_events.h"

#define WORD sizeof(uint64_t)
#define BRANCH_KINDS                                                                               \
	(PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |                             \
	 PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_COND |     \
	 PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL)

static void event_free(void *data)
{
	struct perf_event *event = data;

	g_free(event->name);
	g_free(event);
}

void perf_events_init(struct perf_events *events)
{
	*events = (struct perf_events){
		.all = g_ptr_array_new_with_free_func(event_free),
		.core_types = g_hash_table_new(NULL, NULL),
		.strings = g_string_chunk_new(256),
	};
	table_init(&events->ids, 1, 2, TABLE_NO_CAP);
}

void perf_events_deinit(struct perf_events *events)
{
	g_ptr_array_unref(events->all);
	g_hash_table_unref(events->core_types);
	g_string_chunk_free(events->strings);
	table_deinit(&events->ids);
}

/* The one-word fields that begin a sample, and that end other records, from the outside in. */
static const uint64_t leading[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,
	PERF_SAMPLE_TID,	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ADDR,	PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,
	PERF_SAMPLE_PERIOD,	0,
};
static const uint64_t trailing[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_CPU,  PERF_SAMPLE_STREAM_ID,
	PERF_SAMPLE_ID,		PERF_SAMPLE_TIME, 0,
};

/* The position of the first of the wanted fields, or -1. With none wanted, how many there are. */
static int position(const uint64_t *fields, uint64_t present, uint64_t wanted)
{
	int at = 0;

	for (; *fields; fields++) {
		if (*fields & present & wanted)
			return at;
		at += !!(*fields & present);
	}
	return wanted ? -1 : at;
}

static int from_end(const struct perf_event_attr *attr, uint64_t wanted)
{
	return attr->sample_id_all ? position(trailing, attr->sample_type, wanted) + 1 : 0;
}

bool perf_events_add(struct perf_events *events, struct cursor attr, struct cursor ids)
{
	if (events->all->len == MAX_EVENTS)
		return false;

	struct perf_event *event = g_new0(struct perf_event, 1);

	memcpy(&event->attr, attr.at, MIN(attr.left, sizeof(event->attr)));

	uint64_t fields = event->attr.sample_type, id = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID;

	event->ip_at = position(leading, fields, PERF_SAMPLE_IP);
	event->pid_at = position(leading, fields, PERF_SAMPLE_TID);
	event->time_at = position(leading, fields, PERF_SAMPLE_TIME);
	event->period_at = position(leading, fields, PERF_SAMPLE_PERIOD);
	event->fixed_words = position(leading, fields, 0);
	event->time_from_end = from_end(&event->attr, PERF_SAMPLE_TIME);
	if (!events->all->len) {
		events->id_at = position(leading, fields, id);
		events->id_from_end = from_end(&event->attr, id);
	}
	while (ids.left >= WORD) {
		uint64_t key = cursor_u64(&ids), *row = table_get(&events->ids, &key, 1);

		if (row)
			row[1] = events->all->len;
	}
	events->have_branches |= !!(fields & PERF_SAMPLE_BRANCH_STACK);
	g_ptr_array_add(events->all, event);
	return true;
}

struct perf_event *perf_events_find(const struct perf_events *events, uint64_t id)
{
	const uint64_t *row = TABLE_FIND(&events->ids, id);

	return row ? events->all->pdata[row[1]] : NULL;
}

/* Stacks made from a hardware trace have no filter at all, and hold every branch. */
static bool is_filtered(uint64_t filter)
{
	return filter & PERF_SAMPLE_BRANCH_CALL_STACK ||
	       (filter & BRANCH_KINDS && !(filter & PERF_SAMPLE_BRANCH_ANY));
}

void perf_event_describe(struct perf_events *events, struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	uint32_t pmu = generic ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;
	g_autofree char *numbers =
		g_strdup_printf("type=%u,config=%#llx", attr->type, attr->config);

	event->described = true;
	event->stream = (struct stream){
		.source = SOURCE_FILE,
		.trigger = trigger_of_event(attr, event->name, events->vendor),
		.event =
			g_string_chunk_insert(events->strings, event->name ? event->name : numbers),
		.filtered = is_filtered(attr->branch_sample_type),
	};
	event->core_type = g_hash_table_lookup(events->core_types, GUINT_TO_POINTER(pmu));
	if (!event->core_type)
		event->core_type = core_type_in(event->stream.event);
}

struct profile *perf_events_redescribe(struct perf_events *events, struct profile *profile)
{
	g_autoptr(GHashTable) by_old_name = g_hash_table_new(g_str_hash, g_str_equal);
	struct profile *described = profile_new();

	for (uint32_t i = events->all->len; i--;) {
		struct perf_event *event = events->all->pdata[i];

		if (event->described)
			g_hash_table_insert(by_old_name, (char *)event->stream.event, event);
		perf_event_describe(events, event);
	}
	for (uint32_t i = 0; i < profile->contexts->len; i++) {
		struct context *context = profile->contexts->pdata[i];
		struct perf_event *event = g_hash_table_lookup(by_old_name, context->stream.event);

		context->stream.trigger = event->stream.trigger;
		context->stream.event = event->stream.event;
		context->core_type = event->core_type;
	}
	profile_merge(described, profile);
	profile_free(profile);
	return described;
}

static uint64_t word_at(struct cursor body, uint32_t type, int sample_at, int other_from_end)
{
	size_t at =
		type == PERF_RECORD_SAMPLE ? sample_at * WORD : body.left - other_from_end * WORD;

	cursor_take(&body, at);
	return cursor_u64(&body);
}

struct perf_event *perf_event_of(const struct perf_events *events, uint32_t type,
				 struct cursor body)
{
	if (events->all->len <= 1)
		return events->all->len ? events->all->pdata[0] : NULL;

	uint64_t id = word_at(body, type, events->id_at, events->id_from_end);

	/* Records that perf made up have no ID. */
	return id ? perf_events_find(events, id) : events->all->pdata[0];
}

uint64_t perf_event_time(const struct perf_event *event, uint32_t type, struct cursor body)
{
	return word_at(body, type, event->time_at, event->time_from_end);
}
