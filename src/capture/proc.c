#include "capture/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

bool proc_is_ours(void)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	return self && strtol(self, NULL, 10) == getpid();
}

int proc_spare_fds(void)
{
	/* The lowest free number tells how many are in use. */
	int fd = open("/", O_PATH | O_CLOEXEC);

	return fd < 0 || close(fd) ? 0 : getdtablesize() - fd;
}

char *proc_read(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

char *proc_comm(pid_t pid)
{
	char *comm = proc_read(pid, "comm");

	if (comm && *comm)
		comm[strlen(comm) - 1] = '\0';
	return comm;
}

void proc_threads(pid_t pid, GArray *tids)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	struct stat status;

	/* The folder has a link for each thread, and two more. This is far quicker than a listing.
	 */
	if (!stat(path, &status) && status.st_nlink == 3) {
		g_array_append_val(tids, pid);
		return;
	}

	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	const char *name;

	while (dir && (name = g_dir_read_name(dir))) {
		pid_t tid = (pid_t)strtol(name, NULL, 10);

		g_array_append_val(tids, tid);
	}
}

char *proc_maps(pid_t pid, pid_t *reader)
{
	char *maps = proc_read(pid, "maps");

	*reader = pid;
	if (!maps || *maps)
		return maps;

	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));

	proc_threads(pid, tids);
	if (tids->len < 2)
		return maps;
	g_free(maps);
	*reader = g_array_index(tids, pid_t, 1);
	return proc_read(*reader, "maps");
}

/* Reads a number, and passes over the character after it. */
static uint64_t next_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	*text += !!**text;
	return number;
}

bool proc_next_region(char **maps, struct region *region)
{
	for (char *line; (line = strsep(maps, "\n"));) {
		region->start = next_number(&line, 16);
		region->end = next_number(&line, 16);
		if (strlen(line) < strlen("r-xp ") || line[2] != 'x')
			continue;
		line += strlen("r-xp ");
		region->offset = next_number(&line, 16);

		uint32_t major = next_number(&line, 16), minor = next_number(&line, 16);

		region->device = makedev(major, minor);
		region->inode = next_number(&line, 10);
		region->name = line + strspn(line, " ");
		return true;
	}
	return false;
}
