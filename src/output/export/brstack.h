/* Streams windows as the text of `perf script -F pid,brstack --show-mmap-events`. */
#pragma once

#include "profile/processes.h"
#include "profile/window.h"

struct brstack_writer;

/* "-" is stdout. A file that exists keeps its contents until the first window arrives. */
int brstack_writer_open(const char *path, struct brstack_writer **out);

/* Fits capture_opts.on_window, with the writer as its data. */
void brstack_writer_add(const struct window *window, const struct processes *processes,
			void *writer);

/* Frees the writer, which may be NULL. Fails if any of the text could not be written. */
int brstack_writer_close(struct brstack_writer *writer);
