/* The layout of the file: a header, the events, the records, then the features. */
#include "input/perf_data.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/log.h"
#include "input/brstack.h"
#include "input/perf_features.h"
#include "input/perf_stream.h"

#define MAX_SECTION_BYTES (16 << 20)

struct perf_file {
	struct perf_stream stream;
	struct perf_header header;
	bool in_pipe;
	/* In a pipe, all that comes before the records. */
	uint8_t *preamble;
	size_t preamble_size;
};

static bool copy_section(struct perf_file *file, struct perf_section section, uint8_t *to)
{
	struct cursor preamble = { file->preamble, file->preamble_size, false };
	struct feed *feed = file->stream.feed;

	if (!file->in_pipe)
		return pread(feed->fd, to, section.size, (off_t)(feed->base + section.offset)) ==
		       (ssize_t)section.size;
	if (section.offset < file->preamble_size) {
		cursor_take(&preamble, section.offset);
		cursor_copy(&preamble, to, section.size);
		return !preamble.overrun;
	}
	if (section.offset < feed_offset(feed))
		return false;
	feed_take(feed, NULL, section.offset - feed_offset(feed));
	return feed_take(feed, to, section.size) == section.size;
}

/* The section's bytes, which *owner then holds. If they cannot be had, the cursor is overrun. */
static struct cursor read_section(struct perf_file *file, struct perf_section section,
				  uint8_t **owner)
{
	bool fits = section.size <= MAX_SECTION_BYTES;

	*owner = g_malloc(fits ? section.size + 1 : 1);
	if (!fits || (section.size && !copy_section(file, section, *owner)))
		return (struct cursor){ *owner, 0, true };
	return (struct cursor){ *owner, section.size, false };
}

static int cut_before_records(const struct perf_file *file)
{
	return log_error(-EINVAL, "%s is cut short or corrupt: it ends before its first record",
			 file->stream.recording->name);
}

static int check_size(const struct perf_file *file, struct perf_section section)
{
	if (section.size <= MAX_SECTION_BYTES)
		return 0;
	return log_error(-E2BIG, "%s is corrupt, or has a header section over the limit of %d MiB",
			 file->stream.recording->name, MAX_SECTION_BYTES >> 20);
}

static int read_events(struct perf_file *file)
{
	uint64_t size = file->header.attr_size;
	g_autofree uint8_t *bytes = NULL;
	struct cursor attrs = read_section(file, file->header.attrs, &bytes);
	struct perf_section all_ids = { 0 };
	int err = 0;

	if (attrs.overrun)
		return check_size(file, file->header.attrs) ?: cut_before_records(file);
	if (size < sizeof(struct perf_section) || !attrs.left || attrs.left % size)
		return recording_corrupt(file->stream.recording,
					 "its list of events has the wrong size");
	while (attrs.left && !err) {
		struct cursor attr = cursor_take(&attrs, size - sizeof(struct perf_section));
		g_autofree uint8_t *ids = NULL;
		struct perf_section section;

		cursor_copy(&attrs, &section, sizeof(section));
		all_ids.size += MIN(section.size, MAX_SECTION_BYTES + 1);
		err = check_size(file, all_ids);
		if (!err)
			err = perf_add_event(&file->stream, attr,
					     read_section(file, section, &ids));
	}
	return err;
}

static bool has_feature(const struct perf_header *header, unsigned int feature)
{
	return header->features[0] >> feature & 1;
}

/* perf writes them last, so a recording that was cut short has none. */
static int read_features(struct perf_file *file)
{
	const struct perf_header *header = &file->header;
	struct perf_stream *stream = &file->stream;
	struct perf_section section = {
		header->data.offset + header->data.size,
		__builtin_popcountll(header->features[0]) * sizeof(section),
	};
	g_autofree uint8_t *list_bytes = NULL;
	struct cursor list = read_section(file, section, &list_bytes);

	stream->cut_short |= list.overrun;
	for (unsigned int feature = 0; list.left; feature++) {
		if (!has_feature(header, feature))
			continue;
		cursor_copy(&list, &section, sizeof(section));
		if (!perf_feature_wanted(feature))
			continue;
		if (check_size(file, section))
			return -E2BIG;

		g_autofree uint8_t *bytes = NULL;
		struct cursor body = read_section(file, section, &bytes);

		stream->cut_short |= body.overrun;
		if (!perf_feature_read(stream->recording, &stream->events, feature, body))
			return recording_corrupt(stream->recording,
						 "its description of the machine is incomplete");
	}
	return 0;
}

static int check_branches(const struct perf_file *file)
{
	return file->stream.events.all->len ? perf_check_branches(&file->stream)
					    : cut_before_records(file);
}

static int reach_records(struct perf_file *file)
{
	uint64_t offset = file->header.data.offset;

	if (offset < sizeof(file->header))
		return recording_corrupt(file->stream.recording, "its records overlap its header");
	if (file->in_pipe && (file->header.attrs.offset >= offset || offset > MAX_SECTION_BYTES))
		return log_error(-ESPIPE,
				 "%s is not laid out to be read from a pipe; name the file",
				 file->stream.recording->name);
	if (file->in_pipe) {
		file->preamble = g_malloc(offset);
		file->preamble_size = offset;
	}
	if (feed_take(file->stream.feed, file->preamble, offset) < offset)
		return cut_before_records(file);
	return 0;
}

static int read_file_mode(struct perf_file *file)
{
	struct perf_stream *stream = &file->stream;
	const struct perf_header *header = &file->header;
	bool finished = header->data.size;
	int err;

	if (has_feature(header, FEATURE_DIR_FORMAT))
		return log_error(-ENOTSUP,
				 "%s is part of a `perf record --threads` directory; "
				 "pipe it in with `perf script -i DIRECTORY " PERF_SCRIPT_FIELDS
				 "`",
				 stream->recording->name);
	stream->cut_short = !finished;
	err = reach_records(file);
	if (!err)
		err = read_events(file);
	if (!err)
		err = check_branches(file);
	if (!err && finished && !file->in_pipe)
		err = read_features(file);
	if (!err)
		err = perf_stream_read(stream, finished ? header->data.offset + header->data.size
							: UINT64_MAX);
	if (!err && finished && file->in_pipe)
		err = read_features(file);
	return err;
}

static int read_either_mode(struct perf_file *file)
{
	struct feed *feed = file->stream.feed;

	feed_need(feed, sizeof(file->header));
	memcpy(&file->header, feed->at, MIN(feed_left(feed), sizeof(file->header)));
	if (file->header.size != PERF_PIPE_HEADER_BYTES)
		return feed_left(feed) < sizeof(file->header) ? cut_before_records(file)
							      : read_file_mode(file);
	feed_take(feed, NULL, PERF_PIPE_HEADER_BYTES);

	int err = perf_stream_read(&file->stream, UINT64_MAX);

	return err ? err : check_branches(file);
}

static struct profile *finish(struct perf_file *file)
{
	struct perf_stream *stream = &file->stream;
	const char *name = stream->recording->name;
	struct profile *profile = recording_finish(stream->recording);

	if (stream->cut_short && !stream->feed->error)
		log_warning("%s is cut short; reporting the %" PRIu64 " samples that it holds",
			    name, profile->samples);
	if (stream->order.nr_late)
		log_warning("%s has %" PRIu64 " mappings or names too far out of time order, "
			    "so some samples may be misplaced%s",
			    name, stream->order.nr_late,
			    file->in_pipe ? "; name the file in place of a pipe" : "");
	/* Through a pipe, what the events were became known only after their samples. */
	return file->preamble ? perf_events_redescribe(&stream->events, profile) : profile;
}

static int read_once(struct feed *feed, const char *name, const struct input_opts *opts, bool again,
		     struct profile **out)
{
	struct perf_file file = { .in_pipe = feed->base < 0 };
	struct recording recording;

	feed_map(feed);
	recording_init(&recording, name, opts);
	perf_stream_init(&file.stream, &recording, feed);
	file.stream.can_restart = !file.in_pipe && !again;
	if (again)
		file.stream.hold_bytes = HOLD_MUCH;

	int err = read_either_mode(&file);

	if (!err)
		*out = finish(&file);
	perf_stream_deinit(&file.stream);
	recording_deinit(&recording);
	g_free(file.preamble);
	return err;
}

int perf_data_read(struct feed *feed, const char *name, const struct input_opts *opts,
		   struct profile **out)
{
	int err = read_once(feed, name, opts, false, out);

	if (err != -EAGAIN)
		return err;
	log_detail("%s is far out of time order; reading it again with more memory", name);
	return read_once(feed, name, opts, true, out);
}
