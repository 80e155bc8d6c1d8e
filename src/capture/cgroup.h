/* Control groups: finding one, and telling from its path which container it is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Strings are NULL where unknown, and belong to the caller. */
struct place {
	char *container; /* its ID, or else the systemd unit */
	char *pod;
};

/* Reads the text of /proc/PID/cgroup. */
void cgroup_place(const char *lines, struct place *place);

/*
 * Both return the descriptor of a directory that perf events or BPF can follow, or a negative errno
 * that has been reported. The path is a directory, or relative to the hierarchy's root.
 */
int cgroup_open(const char *path);
int cgroup_open_container(const char *id_prefix);

bool cgroup_is_v2(int fd);
