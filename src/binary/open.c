#include "binary/open.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_path(int root_fd, const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd = root_fd < 0 ? open(path, (int)how.flags)
			     : (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));

	return fd < 0 ? -errno : fd;
}

int open_folder(int root_fd, const char *path)
{
	return open_path(root_fd, path, O_DIRECTORY);
}

int open_regular(int root_fd, const char *path)
{
	int handle = open_path(root_fd, path, 0), fd = -EINVAL;
	char link[32];
	struct stat st = { 0 };

	if (handle < 0)
		return handle;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	if (!fstat(handle, &st) && S_ISREG(st.st_mode)) {
		/* Without O_NONBLOCK, the owner of a lease on the file could hold us up. */
		fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		fd = fd < 0 ? -errno : fd;
	}
	close(handle);
	return S_ISDIR(st.st_mode) ? -EISDIR : fd;
}
