#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

static int write_all(int fd, const char *data, size_t size)
{
	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, size));

		if (written < 0)
			return -errno;
		data += written;
		size -= written;
	}
	return 0;
}

static bool is_stream(const char *path)
{
	struct stat st;

	return !strcmp(path, "-") ||
	       (!stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode));
}

static int write_stream(const char *path, const void *data, size_t size)
{
	int fd = strcmp(path, "-") ? open(path, O_WRONLY | O_CLOEXEC) : dup(STDOUT_FILENO);

	if (fd < 0)
		return -errno;

	int err = write_all(fd, data, size);

	close(fd);
	return err;
}

/* Some file systems, NFS among them, have no O_TMPFILE: there the file is named from the start. */
static int write_file(const char *path, const void *data, size_t size)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temporary = g_strdup_printf("%s/.cycbpf-%08x.tmp", folder, g_random_int());
	int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	bool unnamed = fd >= 0;

	if (!unnamed)
		fd = open(temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0)
		return -errno;

	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	int err = write_all(fd, data, size);

	if (!err && (fsync(fd) ||
		     (unnamed && linkat(AT_FDCWD, link, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW)) ||
		     rename(temporary, path)))
		err = -errno;
	if (err)
		unlink(temporary);
	close(fd);
	return err;
}

static int refuse(const char *path, int err)
{
	return log_error(err, "cannot write %s: %s", path, strerror(-err));
}

int file_replace(const char *path, const void *data, size_t size)
{
	int err = is_stream(path) ? write_stream(path, data, size) : write_file(path, data, size);

	return err ? refuse(path, err) : 0;
}

int file_check_writable(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return refuse(path, -EISDIR);
	return is_stream(path) || !eaccess(folder, W_OK | X_OK) ? 0 : refuse(path, -errno);
}
