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
#define MAX_TEXT_EVENTS 256
#define IP_COLUMNS 17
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
	bool several_mappers, guessed_process;
	int error; /* once set, it has been said and reading ends */

	/* The sample in hand. */
	bool has_heading;
	struct sample_heading heading;
	struct window window;
	uint64_t frames[WINDOW_MAX_FRAMES];
	uint32_t nr_frames;
	struct branch_entry entries[WINDOW_MAX_ENTRIES + 1];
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
		heading->has_pid = false;
	else
		heading->ip = 0;
}

/* By default perf prints the thread's ID alone, while mappings are the process's. */
static pid_t process_of(const struct reader *reader, const struct sample_heading *heading)
{
	if (!heading->has_pid)
		return reader->last_mapper;
	if (heading->pid <= 0 || heading->pid != heading->tid ||
	    heading->pid == reader->last_mapper)
		return heading->pid;

	pid_t pid = threads_pid(&reader->recording.threads, heading->tid);

	if (pid)
		return pid;
	return reader->last_mapper && !reader->several_mappers ? reader->last_mapper : heading->pid;
}

/* Takes what it needs from the heading, whose strings last only as long as their line. */
static void begin_sample(struct reader *reader, uint32_t nr_entries)
{
	struct sample_heading *heading = &reader->heading;

	if (heading->pid_or_ip)
		choose_pid_or_ip(reader, nr_entries);
	reader->has_heading = true;
	reader->guessed_process |= !heading->has_pid && reader->several_mappers;
	reader->window = (struct window){
		.stream = stream_for(reader, heading->event),
		.core_type = heading->event ? core_type_in(heading->event) : NULL,
		.pid = process_of(reader, heading),
		.ip = heading->ip,
		.period = MAX(heading->period, 1),
	};

	const struct process *process =
		processes_find(reader->recording.processes, reader->window.pid);

	if (heading->comm && (!heading->has_pid || heading->tid == reader->window.pid) &&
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
	if (!reader->error)
		reader->error = recording_add(&reader->recording, window, reader->heading.time_ns);
	reader->has_heading = false;
	reader->nr_frames = 0;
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

static void bad_line(struct reader *reader, const char *what, const char *text)
{
	if (reader->unterminated && collector_profile(reader->recording.collector)->entries)
		log_warning("%s is cut short in line %" PRIu64 "; reporting the lines before it",
			    reader->recording.name, reader->line_number);
	else
		reader->error = log_error(-EINVAL, "%s:%" PRIu64 ": %s: %.60s",
					  reader->recording.name, reader->line_number, what, text);
}

static size_t count_slashes(const char *word)
{
	size_t nr = 0;

	for (; *word && *word != ' '; word++)
		nr += *word == '/';
	return nr;
}

/* The first part of an entry can pass for a whole one, but has fewer fields than its fellows. */
static bool ends_within_entry(const char *entries)
{
	const char *space = strrchr(entries, ' ');

	return space && g_str_has_prefix(space, " 0x") && !strchr(entries, '(') &&
	       count_slashes(space + 1) < count_slashes(entries);
}

static void read_stack(struct reader *reader, char *line, char *entries)
{
	const char *rest = entries;
	uint32_t nr = brstack_parse_entries(&rest, reader->entries, G_N_ELEMENTS(reader->entries));
	bool headed = line + strspn(line, " \t") < entries;

	/* Other fields may follow the entries, but none of them starts like an address. */
	if (nr <= WINDOW_MAX_ENTRIES && (*rest == '0' || brstack_find_entries((char *)rest) ||
					 (reader->unterminated && ends_within_entry(entries)))) {
		bad_line(reader, "not a branch entry", rest);
		return;
	}
	if (headed)
		end_stackless(reader);
	if (!reader->has_heading) {
		*entries = '\0';
		brstack_parse_heading(line, &reader->heading);
		begin_sample(reader, nr);
	}
	end_sample(reader, nr);
}

static void read_record(struct reader *reader, const char *record)
{
	pid_t earlier_mapper = reader->last_mapper;

	end_stackless(reader);
	if (!brstack_apply_record(&reader->recording, record + strlen(RECORD_PREFIX),
				  &reader->last_mapper))
		bad_line(reader, "a malformed record", record);
	reader->several_mappers |= earlier_mapper && earlier_mapper != reader->last_mapper;
}

/*
 * A frame is an address after a tab. Where an editor has made that spaces, it is still wider than
 * the PID or sampled address that stands alone when a stack is empty.
 */
static bool read_frame(struct reader *reader, const char *line)
{
	char *end;
	uint64_t address = g_ascii_strtoull(line, &end, 16);

	if (end == line || (*line == '\t' ? *end && *end != ' ' : *end || end - line <= IP_COLUMNS))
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

static void read_line(struct reader *reader, char *line)
{
	const char *first = line + strspn(line, " \t");

	if (!*first || *first == '#' || *first == ';' || g_str_has_prefix(first, "//"))
		return;

	char *entries = brstack_find_entries(line);
	const char *record = entries ? NULL : strstr(line, RECORD_PREFIX);

	if (entries)
		read_stack(reader, line, entries);
	else if (record)
		read_record(reader, record);
	else if (!read_frame(reader, line))
		read_heading(reader, line);
}

/* The length of the line that the feed is at, reading on until its end or the limit is in sight. */
static size_t measure_line(struct feed *feed)
{
	size_t length = 0;

	do {
		*feed->end = '\0';
		length += strcspn((const char *)feed->at + length, "\r\n");
		/* One more byte shows whether a carriage return stands alone. */
	} while (length + (feed->at[length] == '\r') >= feed_left(feed) &&
		 length <= MAX_LINE_BYTES && feed_more(feed));
	return length;
}

static int foreign(const char *name)
{
	return log_error(-EINVAL,
			 "%s is not perf.data, a .cyc profile, or text with branch stacks "
			 "(`perf script " PERF_SCRIPT_FIELDS "`)",
			 name);
}

static int refuse_line(const struct reader *reader, size_t length)
{
	const char *name = reader->recording.name;

	if (length > MAX_LINE_BYTES)
		return log_error(-E2BIG, "%s:%" PRIu64 ": the line is over the limit of %d KiB",
				 name, reader->line_number, FEED_MAX_NEED >> 10);
	if (!collector_profile(reader->recording.collector)->entries)
		return foreign(name);
	return log_error(-EINVAL, "%s:%" PRIu64 ": a NUL byte, so the text is corrupt", name,
			 reader->line_number);
}

/* The next line with a NUL in place of its end, or NULL. */
static char *next_line(struct reader *reader)
{
	struct feed *feed = reader->feed;
	size_t length = measure_line(feed);
	char *line = (char *)feed->at, *end = line + length;

	if (!feed_left(feed))
		return NULL;
	reader->line_number++;
	reader->unterminated = length == feed_left(feed);
	if (length > MAX_LINE_BYTES || (!*end && !reader->unterminated)) {
		reader->error = refuse_line(reader, length);
		return NULL;
	}
	feed->at += length + !reader->unterminated + (end[0] == '\r' && end[1] == '\n');
	while (end > line && g_ascii_isspace(end[-1]))
		end--;
	*end = '\0';
	/* Not only in the first line, since files get joined with cat. */
	return line + (g_str_has_prefix(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

static int read_lines(struct reader *reader)
{
	const char *name = reader->recording.name;

	for (char *line; !reader->error && (line = next_line(reader));)
		read_line(reader, line);
	end_stackless(reader);
	if (reader->error)
		return reader->error;
	if (!collector_profile(reader->recording.collector)->entries)
		return foreign(name);
	if (reader->guessed_process)
		log_warning("%s has several processes but samples without a PID, which go to the "
			    "last to map code; add pid to the fields of `perf script`",
			    name);
	if (reader->nr_strange_lines)
		log_warning("%s: skipped %" PRIu64
			    " lines that are not samples, from line %" PRIu64,
			    name, reader->nr_strange_lines, reader->first_strange_line);
	return 0;
}

int brstack_read(struct feed *feed, const char *name, const struct input_opts *opts,
		 struct profile **out)
{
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
