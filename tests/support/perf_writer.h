/* Writes perf.data that perf itself accepts, or the text that `perf script` would make of it. */
#pragma once

#include <stdio.h>

#include "input/perf_format.h"
#include "profile/window.h"

enum writer_form {
	WRITE_FILE = 0,
	WRITE_PIPE = 1 << 0,
	WRITE_ZSTD = 1 << 1,
	WRITE_TEXT = 1 << 2,
};

struct perf_writer {
	/* For the caller to change between records. */
	uint64_t time_ns; /* of the next record; each adds a microsecond */
	pid_t pid;
	uint32_t event; /* an index */
	const char *cpuid;

	/* Private. */
	FILE *out;
	unsigned int form;
	GArray *events;
	GByteArray *record, *unpacked, *build_ids;
	struct ZSTD_CCtx_s *zstd;
	uint64_t data_offset;
	bool begun;
};

/* form is an enum writer_form. Only WRITE_FILE needs to seek. */
void writer_init(struct perf_writer *writer, FILE *out, unsigned int form);
/* Events come before any record. Only type, config, period and branch filter are taken. */
void writer_event(struct perf_writer *writer, const char *name, const struct perf_event_attr *attr);
/* The index of the event with this name, or -1. */
int writer_find_event(const struct perf_writer *writer, const char *name);

void writer_comm(struct perf_writer *writer, const char *comm, bool exec);
void writer_fork(struct perf_writer *writer, pid_t child);
void writer_exit(struct perf_writer *writer);
void writer_map(struct perf_writer *writer, const char *path, uint64_t start, uint64_t size,
		uint64_t offset, const struct build_id *build_id);
/* The window's stream, core type and PID are ignored. A period of 0 is the event's own. */
void writer_sample(struct perf_writer *writer, const struct window *window);
void writer_lost(struct perf_writer *writer, uint64_t nr);
void writer_round(struct perf_writer *writer);

void writer_finish(struct perf_writer *writer);
