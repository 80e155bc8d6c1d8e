/* A BPF ring buffer for each CPU, read in place. libbpf's reader cannot stop at a given time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "sample.h"

struct rings;

typedef void (*record_fn)(const struct record_header *record, size_t size, void *data);

/* Both return 0 or a negative errno, and print nothing. size is a power of two. */
int rings_new(const GArray *cpus, uint32_t nr_possible, uint32_t size, struct rings **out);
/* Waits until the map holds all the rings. */
int rings_ready(struct rings *rings);
void rings_free(struct rings *rings);

/* The BPF map from CPU to ring. */
int rings_map_fd(const struct rings *rings);
void rings_watch(const struct rings *rings, int epoll_fd);

/* Takes note of what has been written so far. rings_read() goes no further. */
void rings_mark(struct rings *rings);
/* Hands over the records up to a time. Returns whether later ones remain. */
bool rings_read(struct rings *rings, uint64_t until_ns, record_fn on_record, void *data);
