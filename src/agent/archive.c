#include "agent/archive.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "profile/store.h"

/* A file's name is the start of its interval, the host's name and ".cyc". */
#define STAMP_SHAPE "00000000T000000.000Z-"

struct archive {
	const struct archive_opts *opts;
	int lock_fd;
	char *suffix;
	struct archive_usage usage;
};

struct stored {
	char *name;
	uint64_t bytes, modified_ns;
};

static char *path_for(const struct archive *archive, uint64_t start_ns)
{
	g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc((gint64)(start_ns / NS_PER_S));
	g_autofree char *stamp = g_date_time_format(start, "%Y%m%dT%H%M%S");

	return g_strdup_printf("%s/%s.%03uZ-%s", archive->opts->dir, stamp,
			       (unsigned int)(start_ns % NS_PER_S / NS_PER_MS), archive->suffix);
}

static bool has_our_name(const struct archive *archive, const char *name)
{
	for (const char *shape = STAMP_SHAPE; *shape; shape++, name++)
		if (*shape == '0' ? !g_ascii_isdigit(*name) : *name != *shape)
			return false;
	return !strcmp(name, archive->suffix);
}

static int make_directory(const char *dir)
{
	if (g_mkdir_with_parents(dir, 0700))
		return log_error(-errno, "cannot make the directory %s: %s", dir, strerror(errno));
	return 0;
}

static int lock_directory(struct archive *archive)
{
	const char *dir = archive->opts->dir;

	archive->lock_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (archive->lock_fd < 0)
		return log_error(-errno, "cannot open the directory %s: %s", dir, strerror(errno));
	/* Some network file systems cannot lock a directory; their hosts' names keep them apart. */
	if (flock(archive->lock_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return log_error(-EBUSY, "another agent is writing to %s; give each its own --dir",
				 dir);
	return 0;
}

int archive_open(const struct archive_opts *opts, struct archive **out)
{
	struct archive *archive = g_new0(struct archive, 1);

	archive->opts = opts;
	archive->lock_fd = -1;
	archive->suffix = g_strconcat(opts->name, ".cyc", NULL);

	g_autofree char *example = path_for(archive, 0);
	int err = make_directory(opts->dir);

	if (!err)
		err = lock_directory(archive);
	if (!err)
		err = file_check_writable(example);
	if (err) {
		archive_free(archive);
		return err;
	}
	*out = archive;
	return 0;
}

void archive_free(struct archive *archive)
{
	if (!archive)
		return;
	if (archive->lock_fd >= 0)
		close(archive->lock_fd);
	g_free(archive->suffix);
	g_free(archive);
}

static void clear_stored(void *stored)
{
	g_free(((struct stored *)stored)->name);
}

static int oldest_first(const void *a, const void *b)
{
	return strcmp(((const struct stored *)a)->name, ((const struct stored *)b)->name);
}

static GArray *list_own_files(const struct archive *archive, DIR *dir)
{
	GArray *files = g_array_new(false, false, sizeof(struct stored));

	g_array_set_clear_func(files, clear_stored);
	for (const struct dirent *entry; (entry = readdir(dir));) {
		struct stat st;

		if (!has_our_name(archive, entry->d_name) ||
		    fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(st.st_mode))
			continue;

		struct stored file = { g_strdup(entry->d_name), st.st_size,
				       st.st_mtim.tv_sec * NS_PER_S + st.st_mtim.tv_nsec };

		g_array_append_val(files, file);
	}
	g_array_sort(files, oldest_first);
	return files;
}

/* The file just written stays, whatever the caps. */
static void prune(struct archive *archive, const char *newest)
{
	const struct archive_opts *opts = archive->opts;
	struct archive_usage *usage = &archive->usage;
	DIR *dir = opendir(opts->dir);

	if (!dir) {
		log_warning("cannot list %s: %s", opts->dir, strerror(errno));
		return;
	}

	g_autoptr(GArray) files = list_own_files(archive, dir);
	uint64_t now_ns = clock_ns(CLOCK_REALTIME);

	usage->files = files->len;
	usage->bytes = 0;
	for (uint32_t i = 0; i < files->len; i++)
		usage->bytes += g_array_index(files, struct stored, i).bytes;
	for (uint32_t i = 0; i < files->len; i++) {
		const struct stored *file = &g_array_index(files, struct stored, i);
		bool expired = now_ns - MIN(now_ns, file->modified_ns) > opts->max_age_ns;

		if ((!expired && usage->bytes <= opts->max_bytes) || !strcmp(file->name, newest))
			continue;
		if (unlinkat(dirfd(dir), file->name, 0) && errno != ENOENT) {
			log_warning("cannot delete %s/%s: %s", opts->dir, file->name,
				    strerror(errno));
			break;
		}
		usage->files--;
		usage->bytes -= file->bytes;
		usage->deleted++;
	}
	closedir(dir);
}

int archive_add(struct archive *archive, const struct profile *profile)
{
	g_autofree char *path = path_for(archive, profile->start_ns);
	/* Somebody may have cleared up by removing the directory itself. */
	int err = make_directory(archive->opts->dir);

	if (err)
		return err;
	err = store_save(profile, path, archive->opts->with_code);
	prune(archive, basename(path));
	return err;
}

struct archive_usage archive_usage(const struct archive *archive)
{
	return archive->usage;
}
