/* Finds the perf-PID.map in which a running process names its JIT code. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct jit_map;

/* Holds the process's /tmp open, so that the map outlives the process. NULL if it is gone. */
struct jit_map *jit_map_of_process(pid_t pid);
void jit_map_free(struct jit_map *map);

/* Opens the map, if it belongs to the process's user or to root. Returns a negative errno. */
int jit_map_open(const struct jit_map *map);

/* Whether the map has appeared or been written to since the last call. */
bool jit_map_changed(struct jit_map *map);
