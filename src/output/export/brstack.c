#include "output/export/brstack.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

struct brstack_writer {
	char *path;
	FILE *file;
	bool holds_old_text;
	int err;
	/*
	 * llvm-profgen ignores PIDs and goes by the latest mmap line, so mappings are announced
	 * afresh whenever the process differs from that of the window before.
	 */
	uint64_t process_version;
	GHashTable *announced; /* the start addresses of mappings */
};

static int refuse(const char *path, int err)
{
	return log_error(err, "cannot write %s: %s", path, strerror(-err));
}

int brstack_writer_open(const char *path, struct brstack_writer **out)
{
	bool is_stdout = !strcmp(path, "-");
	int fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
			   : open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
	struct stat st;

	if (!file)
		return refuse(path, -errno);

	struct brstack_writer *writer = g_new0(struct brstack_writer, 1);

	writer->path = g_strdup(path);
	writer->file = file;
	writer->holds_old_text = !is_stdout && !fstat(fd, &st) && S_ISREG(st.st_mode);
	writer->announced = g_hash_table_new(NULL, NULL);
	*out = writer;
	return 0;
}

static void announce(struct brstack_writer *writer, const struct process *process,
		     uint64_t runtime_addr)
{
	const struct mapping *mapping = process ? process_mapping(process, runtime_addr) : NULL;

	if (!mapping || !g_hash_table_add(writer->announced, GSIZE_TO_POINTER(mapping->start)))
		return;

	const struct build_id *id = &mapping->binary->build_id;
	g_autofree char *path = text_printable(mapping->binary->path);

	/* llvm-profgen takes no line that starts with a digit for a mapping, hence the space. */
	fprintf(writer->file,
		" %4d PERF_RECORD_MMAP2 %d/%d: [0x%" PRIx64 "(0x%" PRIx64 ") @ %#" PRIx64 " %s",
		process->pid, process->pid, process->pid, mapping->start,
		mapping->end - mapping->start, mapping->offset, id->size ? "<" : "00:00 0 0");
	for (int i = 0; i < id->size; i++)
		fprintf(writer->file, "%02x", id->bytes[i]);
	fprintf(writer->file, "%s]: r-xp %s\n", id->size ? ">" : "", path);
}

static void announce_mappings(struct brstack_writer *writer, const struct window *window,
			      const struct process *process)
{
	if (process && process->version != writer->process_version) {
		writer->process_version = process->version;
		g_hash_table_remove_all(writer->announced);
	}
	for (uint32_t i = 0; i < window->nr_entries; i++) {
		announce(writer, process, window->entries[i].from);
		announce(writer, process, window->entries[i].to);
	}
}

static void write_entry(FILE *file, const struct branch_entry *entry)
{
	const char *prediction = "-";

	if (entry->flags & ENTRY_MISPREDICTED)
		prediction = "M";
	else if (entry->flags & ENTRY_PREDICTED)
		prediction = "P";
	fprintf(file, " 0x%" PRIx64 "/0x%" PRIx64 "/%s%s/-/%c/%u/ ", entry->from, entry->to,
		prediction, entry->flags & ENTRY_NOT_TAKEN ? "N" : "",
		entry->flags & ENTRY_ABORT ? 'A' : '-', (unsigned int)ENTRY_CYCLES(entry->flags));
}

void brstack_writer_add(const struct window *window, const struct processes *processes, void *data)
{
	struct brstack_writer *writer = data;
	uint32_t nr = window->nr_entries;

	if (!nr || writer->err)
		return;
	if (writer->holds_old_text && ftruncate(fileno(writer->file), 0)) {
		writer->err = -errno;
		return;
	}
	writer->holds_old_text = false;
	announce_mappings(writer, window, processes_find(processes, window->pid));
	fprintf(writer->file, "%5d ", window->pid);
	for (uint32_t i = 0; i < nr; i++) {
		const struct branch_entry *entry =
			&window->entries[window->stream->ahead ? nr - 1 - i : i];

		if ((entry->flags & ENTRY_SPECULATION) != ENTRY_WRONG_PATH)
			write_entry(writer->file, entry);
	}
	fputc('\n', writer->file);
	if (ferror(writer->file))
		writer->err = -errno;
}

int brstack_writer_close(struct brstack_writer *writer)
{
	if (!writer)
		return 0;

	int err = fclose(writer->file) ? -errno : 0;

	if (writer->err)
		err = writer->err;
	/* A reader such as head(1) may stop once it has enough. */
	err = err && err != -EPIPE ? refuse(writer->path, err) : 0;
	g_hash_table_unref(writer->announced);
	g_free(writer->path);
	g_free(writer);
	return err;
}
