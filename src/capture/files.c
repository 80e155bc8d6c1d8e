#include "capture/files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/log.h"
#include "binary/open.h"

#define DELETED " (deleted)"
#define HEAD_BYTES 1024 /* holds the headers, and nearly always the build ID */
#define SPARE_FDS 64	/* for reading /proc, resolving, saving and serving */
#define OPENS_PER_SWEEP 256

struct identity {
	dev_t device;
	uint64_t inode;
};

struct file {
	struct identity identity;
	struct binary *binary;
	/* As they were when it was opened. */
	struct timespec modified;
	off_t size;
	uint32_t head_hash;
	uint32_t used; /* the number of the sweep that it last saw use after */
};

struct files {
	GHashTable *by_identity, *by_binary;
	uint32_t sweeps, opens;
	bool warned;
};

static unsigned int identity_hash(const void *key)
{
	const struct identity *identity = key;

	return identity->inode * 31 + identity->device;
}

static int identity_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct identity));
}

static void file_free(void *data)
{
	binary_unref(((struct file *)data)->binary);
	g_free(data);
}

struct files *files_new(void)
{
	struct files *files = g_new0(struct files, 1);

	files->by_identity = g_hash_table_new(identity_hash, identity_equal);
	files->by_binary = g_hash_table_new_full(NULL, NULL, NULL, file_free);
	return files;
}

void files_free(struct files *files)
{
	if (!files)
		return;
	g_hash_table_unref(files->by_identity);
	g_hash_table_unref(files->by_binary);
	g_free(files);
}

bool files_have_room(void)
{
	return proc_spare_fds() > MIN(SPARE_FDS, getdtablesize() / 4);
}

/* Never 0 for an ELF file, and always for any other. */
static uint32_t hash_head(int fd)
{
	char head[HEAD_BYTES] = "";

	if (pread(fd, head, sizeof(head), 0) < SELFMAG || memcmp(head, ELFMAG, SELFMAG) != 0)
		return 0;

	g_autoptr(GBytes) bytes = g_bytes_new_static(head, sizeof(head));

	return g_bytes_hash(bytes) | 1;
}

/*
 * Whether the file has been written to since it was opened, as cp does. If it holds other code now,
 * the binary is cut off from it: no names are better than another program's.
 */
static bool was_rewritten(struct file *file)
{
	int fd = file->binary->fd;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) ||
	    (status.st_size == file->size &&
	     !memcmp(&status.st_mtim, &file->modified, sizeof(file->modified))))
		return false;
	if (status.st_size != file->size || hash_head(fd) != file->head_hash) {
		int empty = memfd_create("rewritten", MFD_CLOEXEC);

		if (empty >= 0) {
			dup3(empty, fd, O_CLOEXEC);
			close(empty);
		}
	}
	return true;
}

static struct file *find(struct files *files, dev_t device, uint64_t inode)
{
	struct file *file =
		g_hash_table_lookup(files->by_identity, &(struct identity){ device, inode });

	if (file && was_rewritten(file)) {
		g_hash_table_remove(files->by_identity, &file->identity);
		return NULL;
	}
	return file;
}

/* On these, stat() and the mapping disagree about the device, and a mapping's is not unique. */
static bool renumbers(int fd)
{
	struct statfs status;

	return !fstatfs(fd, &status) &&
	       (status.f_type == OVERLAYFS_SUPER_MAGIC || status.f_type == BTRFS_SUPER_MAGIC);
}

/* Passes on the descriptor if it is the mapped file's. It is lax only in the process's world. */
static int verified(int fd, const struct region *region, bool own_world)
{
	struct stat status;

	if (fd < 0)
		return fd;
	if (!fstat(fd, &status) &&
	    ((status.st_dev == region->device && status.st_ino == region->inode) ||
	     (own_world && (uint32_t)status.st_ino == (uint32_t)region->inode && renumbers(fd))))
		return fd;
	close(fd);
	return -ESTALE;
}

/* This works for deleted files too, but only while the mapping stands as it was made. */
static int open_mapping(pid_t pid, const struct region *region)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
						region->start, region->end);
	int fd = open_regular(-1, link);

	/* An overlay's file that was copied up has two inode numbers, so its name must do. */
	if (fd >= 0 && renumbers(fd)) {
		g_autofree char *path = g_file_read_link(link, NULL);

		if (path && g_str_has_suffix(path, region->name))
			return fd;
	}
	return verified(fd, region, true);
}

static int open_in_root(pid_t pid, const char *path, const struct region *region)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/root", pid);
	int root_fd = open_folder(-1, link);

	if (root_fd < 0)
		return root_fd;

	int fd = open_regular(root_fd, path);

	close(root_fd);
	return verified(fd, region, pid != getpid());
}

static int open_region(const struct region *region, const char *path, const pid_t *pids,
		       size_t nr_pids)
{
	int fd = open_mapping(pids[0], region);

	for (size_t i = 0; i <= nr_pids && fd < 0; i++)
		fd = open_in_root(i < nr_pids ? pids[i] : getpid(), path, region);
	return fd;
}

static struct file *add(struct files *files, struct identity identity, const char *path, pid_t pid)
{
	struct file *file = g_new0(struct file, 1);

	file->identity = identity;
	file->binary = binary_new(BINARY_FILE, path);
	binary_set_process(file->binary, pid);
	g_hash_table_replace(files->by_identity, &file->identity, file);
	g_hash_table_insert(files->by_binary, file->binary, file);
	files->opens++;
	return file;
}

/* Takes over the descriptor. NULL if it is no ELF file's. */
static struct file *adopt(struct files *files, int fd, const char *path, pid_t pid)
{
	uint32_t head_hash = hash_head(fd);
	struct stat status = { 0 };

	fstat(fd, &status);

	struct file *file = head_hash ? find(files, status.st_dev, status.st_ino) : NULL;

	if (!head_hash || (file && file->binary->fd >= 0)) {
		close(fd);
		return file;
	}
	file = add(files, (struct identity){ status.st_dev, status.st_ino }, path, pid);
	file->binary->fd = fd;
	file->modified = status.st_mtim;
	file->size = status.st_size;
	file->head_hash = head_hash;
	return file;
}

static struct file *open_file(struct files *files, const struct region *region, const pid_t *pids,
			      size_t nr_pids)
{
	size_t cut = g_str_has_suffix(region->name, DELETED) ? strlen(DELETED) : 0;
	g_autofree char *path = g_strndup(region->name, strlen(region->name) - cut);
	int fd = files_have_room() ? open_region(region, path, pids, nr_pids) : -EMFILE;

	if (fd >= 0)
		return adopt(files, fd, path, pids[0]);
	if (fd == -EMFILE && !files->warned)
		log_warning(
			"too few descriptors are left to hold %s, so it and others will have no "
			"names; raise the limit on open files (ulimit -n)",
			path);
	files->warned |= fd == -EMFILE;

	struct file *known = find(files, region->device, region->inode);

	if (known && !strcmp(known->binary->path, path))
		return known;
	log_detail("cannot open %s of process %d: %s", path, pids[0], strerror(-fd));
	return add(files, (struct identity){ region->device, region->inode }, path, pids[0]);
}

struct binary *files_get(struct files *files, const struct region *region, const pid_t *pids,
			 size_t nr_pids)
{
	struct file *file = find(files, region->device, region->inode);

	if (!file || file->binary->fd < 0)
		file = open_file(files, region, pids, nr_pids);
	if (!file)
		return NULL;
	file->used = files->sweeps;
	return binary_ref(file->binary);
}

void files_keep(struct files *files, const struct binary *binary)
{
	struct file *file = g_hash_table_lookup(files->by_binary, binary);

	if (file)
		file->used = files->sweeps;
}

static int is_unused(void *key G_GNUC_UNUSED, void *value, void *data)
{
	struct files *files = data;
	struct file *file = value;
	bool unused = files->sweeps - file->used > 1;

	if ((was_rewritten(file) || unused) &&
	    g_hash_table_lookup(files->by_identity, &file->identity) == file)
		g_hash_table_remove(files->by_identity, &file->identity);
	return unused;
}

void files_sweep(struct files *files)
{
	files->sweeps++;
	files->opens = 0;
	g_hash_table_foreach_remove(files->by_binary, is_unused, files);
}

bool files_need_sweep(const struct files *files)
{
	return files->opens >= MIN(OPENS_PER_SWEEP, (uint32_t)getdtablesize() / 8);
}
