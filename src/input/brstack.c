/*
 * A sample is one line: a heading, then entries. With a callchain it is several: the heading, a
 * line for each frame, then the entries. Any of the three may be absent.
 */
#include "input/brstack.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "input/brstack_fields.h"
#include "input/trigger.h"

#define MAX_LINE_BYTES (FEED_MAX_NEED - 1)
#define MAX_ENTRIES (MAX_LINE_BYTES / sizeof("0x0/0x0") + 1)
#define MAX_REPEATS 100000
#define MAX_TEXT_EVENTS 256
#define RECORD_PREFIX "PERF_RECORD_"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* How near to its newest entry a number must be to pass for the sampled address. */
#define NEAR_BYTES 0x10000

struct reader {
	struct recording recording;
	struct feed *feed;
	uint64_t line_number, nr_strange_lines, first_strange_line;
	bool unterminated;   /* the line in hand has no newline */
	GHashTable *streams; /* by event */
	struct stream unnamed;
	pid_t last_mapper;

	/* The sample in hand. */
	bool has_heading;
	struct sample_heading heading;
	struct window window;
	uint64_t repeats;
	uint64_t frames[WINDOW_MAX_FRAMES];
	uint32_t nr_frames;
	struct branch_entry entries[MAX_ENTRIES];
};

static void stream_free(void *stream)
{
	g_free((char *)((struct stream *)stream)->event);
	g_free(stream);
}

static const struct stream *stream_for(struct reader *reader, const char *event)
{
	struct stream *stream = event ? g_hash_table_lookup(reader->streams, event) : NULL;

	if (stream)
		return stream;
	if (!event || g_hash_table_size(reader->streams) == MAX_TEXT_EVENTS)
		return &reader->unnamed;
	stream = g_new0(struct stream, 1);
	stream->event = g_strdup(event);
	stream->trigger = trigger_of_name(event);
	g_hash_table_insert(reader->streams, (char *)stream->event, stream);
	return stream;
}

static void choose_pid_or_ip(struct reader *reader, uint32_t nr_entries)
{
	struct sample_heading *heading = &reader->heading;
	const struct branch_entry *newest = reader->entries;

	if (!processes_find(reader->recording.processes, heading->pid) && nr_entries &&
	    (heading->ip - newest->to < NEAR_BYTES || heading->ip == newest->from))
		heading->pid = 0;
	else
		heading->ip = 0;
}

/* Takes what it needs from the heading, whose strings last only as long as their line. */
static void begin_sample(struct reader *reader, uint32_t nr_entries)
{
	struct sample_heading *heading = &reader->heading;

	if (heading->pid_or_ip)
		choose_pid_or_ip(reader, nr_entries);
	reader->has_heading = true;
	reader->window = (struct window){
		.stream = stream_for(reader, heading->event),
		.core_type = heading->event ? core_type_in(heading->event) : NULL,
		.pid = heading->pid ? heading->pid : reader->last_mapper,
		.ip = heading->ip,
		.period = MAX(heading->period, 1),
	};

	const struct process *process =
		processes_find(reader->recording.processes, reader->window.pid);

	if (heading->comm && heading->pid == heading->tid &&
	    (!process || g_strcmp0(process->comm, heading->comm)))
		processes_name(reader->recording.processes, reader->window.pid, heading->comm);
}

static void end_sample(struct reader *reader, uint32_t nr_entries)
{
	struct window *window = &reader->window;

	window->entries = reader->entries;
	window->nr_entries = nr_entries;
	if (reader->nr_frames) {
		window->ip = reader->frames[0];
		window->frames = reader->frames + 1;
		window->nr_frames = reader->nr_frames - 1;
	}
	for (uint64_t i = 0; i < MAX(reader->repeats, 1); i++)
		recording_add(&reader->recording, window, reader->heading.time_ns);
	reader->has_heading = false;
	reader->nr_frames = reader->repeats = 0;
}

/* Ends a sample whose stack turned out to be empty. */
static void end_stackless(struct reader *reader)
{
	if (!reader->has_heading && !reader->nr_frames)
		return;
	if (!reader->has_heading) {
		reader->heading = (struct sample_heading){ 0 };
		begin_sample(reader, 0);
	}
	end_sample(reader, 0);
}

static int bad_line(const struct reader *reader, const char *what, const char *text)
{
	if (reader->unterminated && collector_profile(reader->recording.collector)->entries) {
		log_warning("%s is cut short in line %" PRIu64 "; reporting the lines before it",
			    reader->recording.name, reader->line_number);
		return 0;
	}
	return log_error(-EINVAL, "%s:%" PRIu64 ": %s: %.60s", reader->recording.name,
			 reader->line_number, what, text);
}

static int read_stack(struct reader *reader, char *line, char *entries)
{
	const char *rest = entries;
	uint32_t nr = brstack_parse_entries(&rest, reader->entries, MAX_ENTRIES);
	bool headed = line + strspn(line, " \t") < entries;

	/* Other fields may follow the entries, but none of them starts like an address. */
	if (*rest == '0')
		return bad_line(reader, "not a branch entry", rest);
	if (headed)
		end_stackless(reader);
	if (!reader->has_heading) {
		*entries = '\0';
		brstack_parse_heading(line, &reader->heading);
		begin_sample(reader, nr);
	}
	end_sample(reader, nr);
	return 0;
}

/* A frame is an address after a tab, or on its own where an editor has made that spaces. */
static bool read_frame(struct reader *reader, const char *line)
{
	char *end;
	uint64_t address = g_ascii_strtoull(line, &end, 16);

	if (end == line || !g_ascii_isspace(*line) || (*end && (*end != ' ' || *line != '\t')))
		return false;
	if (reader->nr_frames < WINDOW_MAX_FRAMES)
		reader->frames[reader->nr_frames++] = address;
	return true;
}

static void read_heading(struct reader *reader, char *line)
{
	struct sample_heading heading;

	if (brstack_parse_heading(line, &heading)) {
		end_stackless(reader);
		reader->heading = heading;
		begin_sample(reader, 0);
	} else if (!reader->nr_strange_lines++) {
		reader->first_strange_line = reader->line_number;
	}
}

static int read_line(struct reader *reader, char *line)
{
	const char *first = line + strspn(line, " \t");

	if (!*first || *first == '#' || *first == ';' || g_str_has_prefix(first, "//"))
		return 0;

	char *entries = brstack_find_entries(line);

	if (entries)
		return read_stack(reader, line, entries);

	const char *record = strstr(line, RECORD_PREFIX);

	if (record) {
		end_stackless(reader);
		if (!brstack_apply_record(&reader->recording, record + strlen(RECORD_PREFIX),
					  &reader->last_mapper))
			return bad_line(reader, "a malformed record", record);
	} else if (!read_frame(reader, line)) {
		read_heading(reader, line);
	}
	return 0;
}

/* The next line with a NUL in place of its end, or NULL at the end or if it is too long. */
static char *next_line(struct reader *reader)
{
	struct feed *feed = reader->feed;
	size_t searched = 0, room;
	char *end;

	while (!(end = memchr(feed->at + searched, '\n', feed_left(feed) - searched))) {
		searched = feed_left(feed);
		if (searched > MAX_LINE_BYTES)
			return NULL;
		if (feed_more(feed))
			continue;
		if (!searched)
			return NULL;
		*feed_room(feed, &room) = '\n';
		feed_filled(feed, 1);
		reader->unterminated = true;
	}

	char *line = (char *)feed->at;

	if (end - line > MAX_LINE_BYTES)
		return NULL;
	feed->at = (uint8_t *)end + 1;
	while (end > line && g_ascii_isspace(end[-1]))
		end--;
	*end = '\0';
	if (!reader->line_number++ && g_str_has_prefix(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	return line;
}

static int foreign(const char *name)
{
	return log_error(-EINVAL,
			 "%s is not perf.data, a .cyc profile, or text with branch stacks "
			 "(`perf script -F pid,ip,brstack --show-mmap-events`)",
			 name);
}

static int read_lines(struct reader *reader)
{
	const char *name = reader->recording.name;
	int err = 0;

	for (char *line; !err && (line = next_line(reader));)
		err = read_line(reader, line);
	if (err)
		return err;
	if (feed_left(reader->feed))
		return log_error(-E2BIG, "%s:%" PRIu64 ": the line is over the limit of %d KiB",
				 name, reader->line_number + 1, FEED_MAX_NEED >> 10);
	end_stackless(reader);
	if (!collector_profile(reader->recording.collector)->entries)
		return foreign(name);
	if (reader->nr_strange_lines)
		log_warning("%s: skipped %" PRIu64
			    " lines that are not samples, from line %" PRIu64,
			    name, reader->nr_strange_lines, reader->first_strange_line);
	return 0;
}

int brstack_read(struct feed *feed, const char *name, const struct input_opts *opts,
		 struct profile **out)
{
	if (memchr(feed->at, '\0', MIN(feed_left(feed), 64)))
		return foreign(name);

	g_autofree struct reader *reader = g_new0(struct reader, 1);

	reader->feed = feed;
	reader->streams = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, stream_free);
	recording_init(&reader->recording, name, opts);

	int err = read_lines(reader);

	if (!err)
		*out = recording_finish(&reader->recording);
	recording_deinit(&reader->recording);
	g_hash_table_unref(reader->streams);
	return err;
}
