#include "input/perf_records.h"

#include <sys/mman.h>

#define WORD sizeof(uint64_t)

/* A count read from a record, in units of `size`. One that is absurd does not wrap. */
static struct cursor take_array(struct cursor *body, uint64_t nr, size_t size)
{
	return cursor_take(body, MIN(nr, UINT16_MAX) * size);
}

static void skip_counter_values(uint64_t format, struct cursor *body)
{
	uint64_t nr = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;

	take_array(body,
		   !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			   !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING),
		   WORD);
	take_array(body, nr,
		   WORD * (1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST)));
}

/* A callchain starts with the sampled address, and has markers where it changes privilege. */
static uint32_t take_frames(struct cursor *body, uint64_t *frames)
{
	struct cursor chain = take_array(body, cursor_u64(body), WORD);
	bool first = true;
	uint32_t nr = 0;

	while (chain.left && nr < WINDOW_MAX_FRAMES) {
		uint64_t address = cursor_u64(&chain);

		if (address >= PERF_CONTEXT_MAX)
			continue;
		if (!first)
			frames[nr++] = address;
		first = false;
	}
	return nr;
}

static uint64_t field(struct cursor fixed, int at, uint64_t otherwise)
{
	uint64_t value = otherwise;

	if (at >= 0)
		memcpy(&value, fixed.at + at * WORD, WORD);
	return value;
}

static int too_short(const struct recording *recording)
{
	return recording_corrupt(recording, "a record is shorter than its contents");
}

static int add_sample(struct recording *recording, const struct perf_record *record,
		      struct cursor body)
{
	const struct perf_event *event = record->event;
	const struct perf_event_attr *attr = &event->attr;
	struct cursor fixed = take_array(&body, event->fixed_words, WORD);
	uint64_t frames[WINDOW_MAX_FRAMES];
	uint32_t nr_frames = 0;

	if (attr->sample_type & PERF_SAMPLE_READ)
		skip_counter_values(attr->read_format, &body);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		nr_frames = take_frames(&body, frames);
	if (attr->sample_type & PERF_SAMPLE_RAW)
		cursor_take(&body, cursor_u32(&body));

	uint64_t nr = cursor_u64(&body);

	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(&body);

	struct cursor stack = take_array(&body, nr, sizeof(struct branch_entry));
	uint64_t aligned[UINT16_MAX / WORD];

	if (body.overrun)
		return too_short(recording);
	if ((uintptr_t)stack.at % WORD)
		stack.at = memcpy(aligned, stack.at, stack.left);

	uint64_t period = field(fixed, event->period_at, attr->freq ? 1 : attr->sample_period);
	struct window window = {
		.stream = &event->stream,
		.core_type = event->core_type,
		.pid = (pid_t)field(fixed, event->pid_at, 0),
		.ip = field(fixed, event->ip_at, 0),
		.period = MAX(period, 1),
		.entries = (const struct branch_entry *)stack.at,
		.nr_entries = nr,
		.frames = frames,
		.nr_frames = nr_frames,
	};

	return recording_add(recording, &window, record->time);
}

static int apply_sample(struct recording *recording, const struct perf_record *record,
			struct cursor body)
{
	const struct perf_event *event = record->event;

	if (!event || !(event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)) {
		collector_profile(recording->collector)->samples++;
		recording_tally(recording, TALLY_DISCARDED, "samples_of_other_events", 1);
		return 0;
	}
	return add_sample(recording, record, body);
}

static void apply_mmap(struct recording *recording, const struct perf_event_header *header,
		       struct cursor *body)
{
	struct perf_mmap2 record = { .prot = PROT_EXEC };
	bool second = header->type == PERF_RECORD_MMAP2;
	uint16_t mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	cursor_copy(body, &record, second ? sizeof(record) : sizeof(record.mmap));
	if (header->misc & PERF_RECORD_MISC_MMAP_DATA || mode == PERF_RECORD_MISC_GUEST_KERNEL)
		return;

	g_autofree char *path = cursor_text(*body);
	struct recorded_mapping mapping = {
		.pid = mode == PERF_RECORD_MISC_KERNEL ? KERNEL_PID : record.mmap.pid,
		.start = record.mmap.start,
		.size = record.mmap.size,
		.offset = record.mmap.offset,
		.path = path,
	};

	if (second && header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping.build_id.size = MIN(record.build_id_size, BUILD_ID_MAX);
		memcpy(mapping.build_id.bytes, record.build_id, mapping.build_id.size);
	}
	recording_map(recording, &mapping);
}

static void apply_comm(struct recording *recording, uint16_t misc, struct cursor *body)
{
	struct perf_comm record;

	cursor_copy(body, &record, sizeof(record));

	g_autofree char *comm = cursor_text(*body);

	threads_name(&recording->threads, record.pid, record.tid, comm,
		     misc & PERF_RECORD_MISC_COMM_EXEC);
}

static void apply_task(struct threads *threads, const struct perf_event_header *header,
		       struct cursor *body)
{
	/* perf makes up a fork for each process that already runs, which inherits nothing. */
	bool made_up = header->misc & PERF_RECORD_MISC_FORK_EXEC;
	struct perf_task record;

	cursor_copy(body, &record, sizeof(record));
	if (header->type == PERF_RECORD_EXIT)
		threads_exit(threads, record.tid);
	else
		threads_fork(threads, record.pid, record.tid,
			     made_up ? record.pid : record.parent_pid);
}

bool perf_record_wanted(uint32_t type)
{
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_MMAP ||
	       type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM || type == PERF_RECORD_FORK ||
	       type == PERF_RECORD_EXIT || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_LOST_SAMPLES;
}

int perf_record_apply(struct recording *recording, const struct perf_record *record)
{
	struct perf_event_header header = record->header;
	struct cursor body = { record->body, header.size - sizeof(header), false };

	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		return apply_sample(recording, record, body);
	case PERF_RECORD_COMM:
		apply_comm(recording, header.misc, &body);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		apply_task(&recording->threads, &header, &body);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&body); /* the event's ID */
		recording_tally(recording, TALLY_LOST, "ring_full", cursor_u64(&body));
		break;
	case PERF_RECORD_LOST_SAMPLES:
		/* Without a time, it is perf's closing total of the losses above. */
		if (record->time)
			recording_tally(recording, TALLY_LOST, "in_hardware", cursor_u64(&body));
		break;
	default:
		apply_mmap(recording, &header, &body);
	}
	return body.overrun ? too_short(recording) : 0;
}
