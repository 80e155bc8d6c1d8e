#include "binary/jit_map.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/open.h"

struct jit_map {
	int folder_fd;
	char name[32];
	pid_t pid;
	uid_t owner;
	struct stat seen;
};

/* The last number on a line of /proc/PID/status, or -1. */
static long last_number(const char *status, const char *label)
{
	const char *line = strstr(status, label);
	const char *end = line ? strchr(line + 1, '\n') : NULL;
	const char *tab = end ? memrchr(line, '\t', end - line) : NULL;

	return tab ? strtol(tab, NULL, 10) : -1;
}

static char *read_status(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
	char *status = NULL;

	g_file_get_contents(path, &status, NULL, NULL);
	return status;
}

struct jit_map *jit_map_of_process(pid_t pid)
{
	g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
	g_autofree char *status = read_status(pid);
	int root_fd = status ? open_folder(-1, root) : -1;

	if (root_fd < 0)
		return NULL;

	int folder_fd = open_folder(root_fd, "/tmp");

	close(root_fd);
	if (folder_fd < 0)
		return NULL;

	/* The process names the file by its PID in the innermost of its namespaces. */
	long own_pid = last_number(status, "\nNStgid:");
	struct jit_map *map = g_new0(struct jit_map, 1);

	map->folder_fd = folder_fd;
	map->pid = pid;
	map->owner = last_number(status, "\nUid:");
	snprintf(map->name, sizeof(map->name), "perf-%ld.map", own_pid > 0 ? own_pid : pid);
	return map;
}

void jit_map_free(struct jit_map *map)
{
	if (map)
		close(map->folder_fd);
	g_free(map);
}

/* Anyone can write to /tmp. The process may have changed its user since we first saw it. */
static bool may_have_written(const struct jit_map *map, uid_t user)
{
	if (!user || user == map->owner)
		return true;

	g_autofree char *status = read_status(map->pid);

	return status && last_number(status, "\nUid:") == user;
}

int jit_map_open(const struct jit_map *map)
{
	int fd = open_regular(map->folder_fd, map->name);
	struct stat st;

	if (fd >= 0 && (fstat(fd, &st) || !may_have_written(map, st.st_uid))) {
		close(fd);
		return -EPERM;
	}
	return fd;
}

bool jit_map_changed(struct jit_map *map)
{
	int fd = jit_map_open(map);
	struct stat old = map->seen;

	if (fd < 0)
		return false;
	fstat(fd, &map->seen);
	close(fd);
	return old.st_ino != map->seen.st_ino || old.st_size != map->seen.st_size ||
	       memcmp(&old.st_mtim, &map->seen.st_mtim, sizeof(old.st_mtim)) != 0;
}
