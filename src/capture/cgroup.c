#include "capture/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/log.h"

#define ID_DIGITS 64
#define HEX "0123456789abcdef"

/* The ID in "ID", "docker-ID.scope", "crio-ID" or "x.slice:cri-containerd:ID", or NULL. */
static char *container_in(const char *name)
{
	size_t end = strlen(name) - (g_str_has_suffix(name, ".scope") ? strlen(".scope") : 0);

	/* conmon watches a container from outside. */
	if (end < ID_DIGITS || strstr(name, "conmon-"))
		return NULL;

	const char *id = name + end - ID_DIGITS;

	if (strspn(id, HEX) != ID_DIGITS || (id > name && !strchr("-:", id[-1])))
		return NULL;
	return g_strndup(id, ID_DIGITS);
}

/* The UID in "podUID" or "kubepods-podU_I_D.slice", or NULL. A static pod's has no dashes. */
static char *pod_in(const char *name)
{
	const char *mark = g_str_has_prefix(name, "pod") ? name : g_strrstr(name, "-pod");

	if (!mark)
		return NULL;

	const char *uid = strchr(mark, 'd') + 1;
	size_t length = strspn(uid, HEX "-_");

	return length == 32 || length == 36 ? g_strdelimit(g_strndup(uid, length), "_", '-') : NULL;
}

/*
 * A container may name its own subgroups as it likes, so the outermost ID counts. The exception is
 * a pod, whose node may itself be a container.
 */
static void read_path(const char *path, struct place *place, char **unit)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);

	for (char **name = names; *name; name++) {
		if (!place->pod && (place->pod = pod_in(*name)))
			g_clear_pointer(&place->container, g_free);
		if (!place->container)
			place->container = container_in(*name);
		if (g_str_has_suffix(*name, ".service") || g_str_has_suffix(*name, ".scope")) {
			g_free(*unit);
			*unit = g_strdup(*name);
		}
	}
}

void cgroup_place(const char *lines, struct place *place)
{
	g_auto(GStrv) hierarchies = g_strsplit(lines, "\n", -1);
	g_autofree char *unit = NULL;

	*place = (struct place){ 0 };
	for (char **line = hierarchies; *line && !place->container; line++)
		if (strchr(*line, '/'))
			read_path(strchr(*line, '/'), place, &unit);
	if (!place->container)
		place->container = g_steal_pointer(&unit);
}

/* The mounts that events can follow: version 1's perf_event hierarchy first, then version 2. */
static GPtrArray *usable_mounts(const char *inside, char **relative)
{
	GPtrArray *usable = g_ptr_array_new_with_free_func(g_free);
	FILE *table = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;

	while (table && (mount = getmntent(table))) {
		bool v2 = !strcmp(mount->mnt_type, "cgroup2");
		size_t length = strlen(mount->mnt_dir);

		if (!v2 && strcmp(mount->mnt_type, "cgroup") != 0)
			continue;

		bool holds = inside && !strncmp(inside, mount->mnt_dir, length) &&
			     strchr("/", inside[length]);

		if (holds) {
			g_free(*relative);
			*relative = g_strdup(inside + length);
		}
		if (v2 || hasmntopt(mount, "perf_event"))
			g_ptr_array_insert(usable, holds || (!v2 && !*relative) ? 0 : -1,
					   g_strdup(mount->mnt_dir));
	}
	if (table)
		endmntent(table);
	return usable;
}

int cgroup_open(const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	g_autofree char *relative = NULL;
	g_autoptr(GPtrArray) mounts = usable_mounts(real, &relative);

	for (uint32_t i = 0; i < mounts->len; i++) {
		g_autofree char *directory =
			g_build_filename(mounts->pdata[i], relative ? relative : path, NULL);
		int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd >= 0)
			return fd;
		if (errno != ENOENT)
			return log_error(-errno, "cannot open %s: %s", directory, strerror(errno));
	}
	if (relative)
		return log_error(-ENOENT,
				 "%s has no twin in the cgroup2 or perf_event hierarchy; use -p",
				 path);
	return log_error(-ENOENT, "no cgroup %s; give a path as /proc/PID/cgroup shows it", path);
}

/* Adds the directory of each container under root whose ID starts so, by its ID. */
static void find_containers(char *root, const char *prefix, GHashTable *found)
{
	FTS *walk =
		fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	FTSENT *entry;

	while (walk && (entry = fts_read(walk))) {
		g_autofree char *id =
			entry->fts_info == FTS_D ? container_in(entry->fts_name) : NULL;

		if (id && g_str_has_prefix(id, prefix) && !g_hash_table_contains(found, id))
			g_hash_table_insert(found, g_steal_pointer(&id), g_strdup(entry->fts_path));
	}
	if (walk)
		fts_close(walk);
}

int cgroup_open_container(const char *id_prefix)
{
	/* kubectl shows IDs as containerd://ID. */
	const char *scheme = strstr(id_prefix, "://");
	g_autofree char *prefix = g_strstrip(g_ascii_strdown(scheme ? scheme + 3 : id_prefix, -1));
	g_autofree char *unused = NULL;
	g_autoptr(GPtrArray) mounts = usable_mounts(NULL, &unused);
	g_autoptr(GHashTable) found =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for (uint32_t i = 0; *prefix && i < mounts->len; i++)
		find_containers(mounts->pdata[i], prefix, found);

	g_autoptr(GList) ids = g_hash_table_get_keys(found);

	if (!ids)
		return log_error(-ENOENT,
				 "no running container has an ID that starts with '%s'; "
				 "docker ps or crictl ps lists the IDs",
				 id_prefix);
	if (ids->next)
		return log_error(
			-EINVAL, "'%s' fits %u containers, such as %s and %s; give more of the ID",
			id_prefix, g_list_length(ids), (char *)ids->data, (char *)ids->next->data);
	return cgroup_open(g_hash_table_lookup(found, ids->data));
}

bool cgroup_is_v2(int fd)
{
	struct statfs status;

	return !fstatfs(fd, &status) && status.f_type == CGROUP2_SUPER_MAGIC;
}
