#include "support/perf_writer.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <zstd.h>

#include "base/clock.h"

#define SAMPLE_FIELDS                                                                              \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_PERIOD)
#define ATTR_BYTES PERF_ATTR_SIZE_VER7
#define PACK_BYTES 50001 /* odd, so that records straddle the compressed ones */
#define ATOM_PMU_TYPE 10

#define PUT(bytes, type, ...) put(bytes, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

struct event {
	struct perf_event_attr attr;
	char name[64];
};

static const enum perf_feature features[] = {
	FEATURE_BUILD_ID,     FEATURE_ARCH,	    FEATURE_CPUID,	FEATURE_EVENT_DESC,
	FEATURE_BRANCH_STACK, FEATURE_PMU_MAPPINGS, FEATURE_COMPRESSED,
};

static void put(GByteArray *bytes, const void *data, size_t size)
{
	g_byte_array_append(bytes, data, size);
}

static size_t padded_size(const char *text)
{
	return strlen(text) / 8 * 8 + 8;
}

static void put_text(GByteArray *bytes, const char *text)
{
	put(bytes, text, strlen(text));
	put(bytes, (char[8]){ 0 }, padded_size(text) - strlen(text));
}

static void put_string(GByteArray *bytes, const char *text)
{
	PUT(bytes, uint32_t, padded_size(text));
	put_text(bytes, text);
}

static struct event *event_at(const struct perf_writer *writer, uint32_t index)
{
	return &g_array_index(writer->events, struct event, index);
}

void writer_init(struct perf_writer *writer, FILE *out, unsigned int form)
{
	*writer = (struct perf_writer){
		.time_ns = NS_PER_S,
		.pid = 100,
		.cpuid = "GenuineIntel,6,85,4",
		.out = out,
		.form = form,
		.events = g_array_new(false, false, sizeof(struct event)),
		.record = g_byte_array_new(),
		.unpacked = g_byte_array_new(),
		.build_ids = g_byte_array_new(),
		.zstd = form & WRITE_ZSTD ? ZSTD_createCCtx() : NULL,
	};
}

void writer_event(struct perf_writer *writer, const char *name, const struct perf_event_attr *attr)
{
	struct event event = { .attr = *attr };

	event.attr.size = ATTR_BYTES;
	event.attr.sample_type |= SAMPLE_FIELDS;
	if (attr->branch_sample_type)
		event.attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	event.attr.sample_id_all = event.attr.mmap = event.attr.mmap2 = event.attr.comm = 1;
	g_strlcpy(event.name, name, sizeof(event.name));
	g_array_append_val(writer->events, event);
}

int writer_find_event(const struct perf_writer *writer, const char *name)
{
	for (uint32_t i = 0; i < writer->events->len; i++)
		if (!strcmp(event_at(writer, i)->name, name))
			return i;
	return -1;
}

static void put_event_names(const struct perf_writer *writer, GByteArray *bytes)
{
	PUT(bytes, uint32_t, writer->events->len, ATTR_BYTES);
	for (uint32_t i = 0; i < writer->events->len; i++) {
		put(bytes, &event_at(writer, i)->attr, ATTR_BYTES);
		PUT(bytes, uint32_t, 1);
		put_string(bytes, event_at(writer, i)->name);
		PUT(bytes, uint64_t, i + 1);
	}
}

static void put_pmus(const struct perf_writer *writer, GByteArray *bytes)
{
	bool hybrid = false;

	for (uint32_t i = 0; i < writer->events->len; i++)
		hybrid |= event_at(writer, i)->attr.type == ATOM_PMU_TYPE ||
			  event_at(writer, i)->attr.config >> PERF_PMU_TYPE_SHIFT == ATOM_PMU_TYPE;
	PUT(bytes, uint32_t, 1 + hybrid, PERF_TYPE_RAW);
	put_string(bytes, hybrid ? "cpu_core" : "cpu");
	if (hybrid) {
		PUT(bytes, uint32_t, ATOM_PMU_TYPE);
		put_string(bytes, "cpu_atom");
	}
}

static void put_feature(const struct perf_writer *writer, enum perf_feature feature,
			GByteArray *bytes)
{
	struct utsname machine;

	uname(&machine);
	if (feature == FEATURE_BUILD_ID)
		put(bytes, writer->build_ids->data, writer->build_ids->len);
	else if (feature == FEATURE_ARCH)
		put_string(bytes, machine.machine);
	else if (feature == FEATURE_CPUID)
		put_string(bytes, writer->cpuid);
	else if (feature == FEATURE_EVENT_DESC)
		put_event_names(writer, bytes);
	else if (feature == FEATURE_PMU_MAPPINGS)
		put_pmus(writer, bytes);
	else if (feature == FEATURE_COMPRESSED) /* version, method, level, ratio, buffer size */
		PUT(bytes, uint32_t, 0, 1, 1, 1, 1 << 20);
}

static size_t nr_features(const struct perf_writer *writer)
{
	return G_N_ELEMENTS(features) - !writer->zstd;
}

static void write_record(struct perf_writer *writer, uint32_t type, uint16_t misc, const void *body,
			 size_t size)
{
	fwrite(&(struct perf_event_header){ type, misc, size + 8 }, 8, 1, writer->out);
	if (size)
		fwrite(body, size, 1, writer->out);
}

static void begin_pipe(struct perf_writer *writer)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	fwrite(&(struct perf_header){ PERF_MAGIC, .size = PERF_PIPE_HEADER_BYTES },
	       PERF_PIPE_HEADER_BYTES, 1, writer->out);
	for (uint32_t i = 0; i < writer->events->len; i++, bytes->len = 0) {
		put(bytes, &event_at(writer, i)->attr, ATTR_BYTES);
		PUT(bytes, uint64_t, i + 1);
		write_record(writer, RECORD_ATTR, 0, bytes->data, bytes->len);
	}
	for (size_t i = 1; i < nr_features(writer); i++, bytes->len = 0) {
		PUT(bytes, uint64_t, features[i]);
		put_feature(writer, features[i], bytes);
		write_record(writer, RECORD_FEATURE, 0, bytes->data, bytes->len);
	}
}

static struct perf_header header_of(const struct perf_writer *writer, uint64_t data_size)
{
	size_t nr = writer->events->len, attr_size = ATTR_BYTES + sizeof(struct perf_section);
	struct perf_header header = {
		.magic = PERF_MAGIC,
		.size = sizeof(header),
		.attr_size = attr_size,
		.attrs = { sizeof(header) + nr * 8, nr * attr_size },
		.data = { sizeof(header) + nr * (8 + attr_size), data_size },
	};

	for (size_t i = 0; i < nr_features(writer); i++)
		header.features[0] |= 1ULL << features[i];
	return header;
}

static void begin(struct perf_writer *writer)
{
	if (writer->begun)
		return;
	writer->begun = true;
	if (writer->form & WRITE_PIPE) {
		begin_pipe(writer);
		return;
	}

	struct perf_header header = header_of(writer, 0);

	fwrite(&header, sizeof(header), 1, writer->out);
	for (uint64_t id = 1; id <= writer->events->len; id++)
		fwrite(&id, sizeof(id), 1, writer->out);
	for (uint32_t i = 0; i < writer->events->len; i++) {
		struct perf_section ids = { sizeof(header) + i * 8, 8 };

		fwrite(&event_at(writer, i)->attr, ATTR_BYTES, 1, writer->out);
		fwrite(&ids, sizeof(ids), 1, writer->out);
	}
	writer->data_offset = header.data.offset;
}

/* Compresses what has gathered, until less than `least` is left. */
static void pack(struct perf_writer *writer, size_t least)
{
	while (writer->unpacked->len >= least) {
		uint8_t packed[ZSTD_COMPRESSBOUND(PACK_BYTES) + 64];
		ZSTD_inBuffer in = { writer->unpacked->data, MIN(writer->unpacked->len, PACK_BYTES),
				     0 };
		ZSTD_outBuffer out = { packed, sizeof(packed), 0 };

		ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush);
		write_record(writer, RECORD_COMPRESSED, 0, packed, out.pos);
		g_byte_array_remove_range(writer->unpacked, 0, in.pos);
	}
}

/* Writes the record that has been put together, or in text its line, and starts another. */
G_GNUC_PRINTF(4, 5)
static void emit(struct perf_writer *writer, uint32_t type, uint16_t misc, const char *line, ...)
{
	GByteArray *record = writer->record;
	va_list args;

	if (type != PERF_RECORD_SAMPLE) {
		PUT(record, uint32_t, writer->pid, writer->pid);
		PUT(record, uint64_t, writer->time_ns, writer->event + 1);
	}
	if (writer->form & WRITE_TEXT) {
		fprintf(writer->out, "%7d %5llu.%06llu: ", writer->pid, writer->time_ns / NS_PER_S,
			writer->time_ns % NS_PER_S / 1000);
		va_start(args, line);
		vfprintf(writer->out, line, args);
		va_end(args);
	} else if (writer->zstd) {
		begin(writer);
		PUT(writer->unpacked, struct perf_event_header, { type, misc, record->len + 8 });
		put(writer->unpacked, record->data, record->len);
		pack(writer, PACK_BYTES);
	} else {
		begin(writer);
		write_record(writer, type, misc, record->data, record->len);
	}
	record->len = 0;
	writer->time_ns += 1000;
}

void writer_comm(struct perf_writer *writer, const char *comm, bool exec)
{
	PUT(writer->record, uint32_t, writer->pid, writer->pid);
	put_text(writer->record, comm);
	emit(writer, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
	     "PERF_RECORD_COMM%s: %s:%d/%d\n", exec ? " exec" : "", comm, writer->pid, writer->pid);
}

static void write_task(struct perf_writer *writer, uint32_t type, pid_t pid, pid_t parent)
{
	PUT(writer->record, struct perf_task, { pid, parent, pid, parent, writer->time_ns });
	emit(writer, type, 0, "PERF_RECORD_%s(%d:%d):(%d:%d)\n",
	     type == PERF_RECORD_FORK ? "FORK" : "EXIT", pid, pid, parent, parent);
}

void writer_fork(struct perf_writer *writer, pid_t child)
{
	write_task(writer, PERF_RECORD_FORK, child, writer->pid);
}

void writer_exit(struct perf_writer *writer)
{
	write_task(writer, PERF_RECORD_EXIT, writer->pid, 1);
}

/* As perf does by default in a file. It has nowhere but the mapping to put one in a pipe. */
static void list_build_id(struct perf_writer *writer, const char *path, uint16_t mode,
			  const struct build_id *id)
{
	struct perf_build_id record = { .pid = -1, .size = id->size };

	memcpy(record.bytes, id->bytes, id->size);
	PUT(writer->build_ids, struct perf_event_header,
	    { 0, mode | MISC_BUILD_ID_SIZE, 8 + sizeof(record) + padded_size(path) });
	put(writer->build_ids, &record, sizeof(record));
	put_text(writer->build_ids, path);
}

void writer_map(struct perf_writer *writer, const char *path, uint64_t start, uint64_t size,
		uint64_t offset, const struct build_id *build_id)
{
	bool kernel = (int64_t)start < 0;
	uint16_t misc = kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	pid_t pid = kernel ? -1 : writer->pid;
	struct perf_mmap2 record = { { pid, pid, start, size, offset },
				     .prot = PROT_READ | PROT_EXEC,
				     .flags = MAP_PRIVATE };
	g_autoptr(GString) id = g_string_new(build_id->size ? "<" : "00:00 0 0");

	for (int i = 0; i < build_id->size; i++)
		g_string_append_printf(id, "%02x%s", build_id->bytes[i],
				       i + 1 == build_id->size ? ">" : "");
	if (build_id->size && writer->form & WRITE_PIPE) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		record.build_id_size = build_id->size;
		memcpy(record.build_id, build_id->bytes, build_id->size);
	} else if (build_id->size) {
		list_build_id(writer, path, misc, build_id);
	}
	put(writer->record, &record, sizeof(record));
	put_text(writer->record, path);
	emit(writer, PERF_RECORD_MMAP2, misc,
	     "PERF_RECORD_MMAP2 %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64 " %s]: r-xp %s\n",
	     pid, pid, start, size, offset, id->str, path);
}

static void print_stack(FILE *out, const struct window *window, bool callchain)
{
	fprintf(out, callchain ? "\n\t%16" PRIx64 "\n" : " %16" PRIx64, window->ip);
	for (uint32_t i = 0; callchain && i < window->nr_frames; i++)
		fprintf(out, "\t%16" PRIx64 "\n", window->frames[i]);
	for (uint32_t i = 0; i < window->nr_entries; i++) {
		const struct branch_entry *entry = &window->entries[i];
		uint64_t flags = entry->flags;

		fprintf(out, " 0x%" PRIx64 "/0x%" PRIx64 "/%c%s/-/%c/%d//%s ", entry->from,
			entry->to, "-MPM"[flags & (ENTRY_MISPREDICTED | ENTRY_PREDICTED)],
			flags & ENTRY_NOT_TAKEN ? "N" : "", flags & ENTRY_ABORT ? 'A' : '-',
			(int)ENTRY_CYCLES(flags),
			flags & ENTRY_WRONG_PATH ? "SPEC_WRONG_PATH" : "-");
	}
	fputs(callchain ? "\n\n" : "\n", out);
}

void writer_sample(struct perf_writer *writer, const struct window *window)
{
	const struct event *event = event_at(writer, writer->event);
	uint64_t period = window->period ? window->period : event->attr.sample_period;
	bool callchain = event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	bool kernel = (int64_t)window->ip < 0;
	GByteArray *record = writer->record;

	PUT(record, uint64_t, writer->event + 1, window->ip, (uint32_t)writer->pid * 0x100000001ULL,
	    writer->time_ns, period);
	if (callchain) {
		PUT(record, uint64_t, window->nr_frames + 2,
		    kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER, window->ip);
		put(record, window->frames, window->nr_frames * sizeof(uint64_t));
	}
	if (event->attr.branch_sample_type) {
		PUT(record, uint64_t, window->nr_entries);
		put(record, window->entries, window->nr_entries * sizeof(struct branch_entry));
	}
	emit(writer, PERF_RECORD_SAMPLE, kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	     "%10" PRIu64 " %s: ", period, event->name);
	if (writer->form & WRITE_TEXT)
		print_stack(writer->out, window, callchain);
}

void writer_lost(struct perf_writer *writer, uint64_t nr)
{
	PUT(writer->record, uint64_t, writer->event + 1, nr);
	emit(writer, PERF_RECORD_LOST, 0, "PERF_RECORD_LOST lost %" PRIu64 "\n", nr);
}

void writer_round(struct perf_writer *writer)
{
	if (writer->form & WRITE_TEXT)
		return;
	begin(writer);
	pack(writer, 1);
	write_record(writer, RECORD_FINISHED_ROUND, 0, NULL, 0);
}

static void finish_file(struct perf_writer *writer)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	uint64_t end = ftello(writer->out);
	uint64_t first = end + nr_features(writer) * sizeof(struct perf_section);
	struct perf_header header = header_of(writer, end - writer->data_offset);

	for (size_t i = 0; i < nr_features(writer); i++) {
		size_t before = bytes->len;

		put_feature(writer, features[i], bytes);
		fwrite(&(struct perf_section){ first + before, bytes->len - before },
		       sizeof(struct perf_section), 1, writer->out);
	}
	fwrite(bytes->data, bytes->len, 1, writer->out);
	rewind(writer->out);
	fwrite(&header, sizeof(header), 1, writer->out);
}

void writer_finish(struct perf_writer *writer)
{
	writer_round(writer);
	if (!(writer->form & (WRITE_PIPE | WRITE_TEXT)))
		finish_file(writer);
	fflush(writer->out);
	ZSTD_freeCCtx(writer->zstd);
	g_array_unref(writer->events);
	g_byte_array_unref(writer->record);
	g_byte_array_unref(writer->unpacked);
	g_byte_array_unref(writer->build_ids);
}
