#include "input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "input/brstack.h"
#include "input/perf_data.h"
#include "profile/store.h"

#define SNIFF_BYTES 64
#define MAX_SAVED_BYTES (1 << 30)

struct loading {
	const struct input_opts *opts;
	struct profile *profile; /* NULL until there is one */
};

static int read_saved(struct feed *feed, const char *name, struct profile **out)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	for (; feed_need(feed, 1); feed->at = feed->end) {
		if (feed->end_offset > MAX_SAVED_BYTES)
			return log_error(-EFBIG, "%s is over the limit of %d MiB for a profile",
					 name, MAX_SAVED_BYTES >> 20);
		g_byte_array_append(bytes, feed->at, feed_left(feed));
	}
	return store_load(name, bytes->data, bytes->len, out);
}

/* What to do about a file that may hold a recording, but in a form that is not read. Or NULL. */
static const char *remedy_for(const struct feed *feed)
{
	static const struct {
		const char *magic, *remedy;
	} forms[] = {
		{ "\x1f\x8b", "is compressed; use `zcat FILE | cycbpf report -`" },
		{ "\xfd\x37zXZ", "is compressed; use `xzcat FILE | cycbpf report -`" },
		{ "\x28\xb5\x2f\xfd", "is compressed; use `zstdcat FILE | cycbpf report -`" },
		{ "\xff\xfe", "is UTF-16; save it as UTF-8" },
		{ "\xfe\xff", "is UTF-16; save it as UTF-8" },
		{ "2ELIFREP", "comes from a big-endian machine; convert it with "
			      "`perf script " PERF_SCRIPT_FIELDS "`" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
		if (feed_starts_with(feed, forms[i].magic))
			return forms[i].remedy;
	return NULL;
}

int input_read(int fd, const char *name, const struct input_opts *opts, struct profile **out)
{
	struct profile *profile = NULL;
	struct feed feed;
	int err;

	feed_init(&feed, fd);
	feed_need(&feed, SNIFF_BYTES);
	if (!feed_left(&feed))
		err = feed.error ? 0 : log_error(-ENODATA, "%s is empty", name);
	else if (store_recognises(feed.at, feed_left(&feed)))
		err = read_saved(&feed, name, &profile);
	else if (feed_starts_with(&feed, PERF_MAGIC))
		err = perf_data_read(&feed, name, opts, &profile);
	else if (remedy_for(&feed))
		err = log_error(-ENOTSUP, "%s %s", name, remedy_for(&feed));
	else
		err = brstack_read(&feed, name, opts, &profile);
	if (feed.error) {
		err = log_error(-feed.error, "cannot read %s: %s", name, strerror(feed.error));
		profile_free(profile);
	}
	feed_deinit(&feed);
	if (!err)
		*out = profile;
	return err;
}

static int load_open_file(struct loading *loading, int fd, const char *name)
{
	struct profile *profile = NULL;
	int err = input_read(fd, name, loading->opts, &profile);

	if (err)
		return err;
	if (!profile->end_ns || profile->end_ns >= loading->opts->since_ns) {
		if (loading->profile)
			profile_merge(loading->profile, profile);
		else
			loading->profile = g_steal_pointer(&profile);
	}
	profile_free(profile);
	return 0;
}

/* A profile is written after it ends, so an old file need not be opened. */
static int load_file(struct loading *loading, const char *path, bool listed)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), err = 0;
	struct stat status;

	/* The agent may have removed it since the directory was listed. */
	if (fd < 0 && listed && errno == ENOENT)
		return 0;
	if (fd < 0)
		return log_error(-errno, "cannot open %s: %s", path, strerror(errno));
	if (fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    (status.st_mtime + 2) * NS_PER_S >= loading->opts->since_ns)
		err = load_open_file(loading, fd, path);
	close(fd);
	return err;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int load_directory(struct loading *loading, const char *path)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) directory = g_dir_open(path, 0, &error);
	int err = 0;

	if (!directory)
		return log_error(-EIO, "%s", error->message);
	for (const char *name; (name = g_dir_read_name(directory));)
		if (g_str_has_suffix(name, ".cyc") && name[0] != '.')
			g_ptr_array_add(files, g_build_filename(path, name, NULL));
	if (!files->len) {
		/* `perf record --threads` leaves a directory, whose header gets the right advice.
		 */
		g_autofree char *header = g_build_filename(path, "data", NULL);

		if (g_file_test(header, G_FILE_TEST_IS_REGULAR))
			return load_file(loading, header, false);
		return log_error(-ENOENT, "%s holds no .cyc files", path);
	}
	g_ptr_array_sort(files, compare_paths);
	for (uint32_t i = 0; i < files->len && !err; i++) {
		log_progress("reading %s: %u of %u", path, i + 1, files->len);
		err = load_file(loading, files->pdata[i], true);
	}
	log_progress_end();
	return err;
}

static int load_path(struct loading *loading, const char *path)
{
	if (!strcmp(path, "-"))
		return load_open_file(loading, STDIN_FILENO, "stdin");
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return load_directory(loading, path);
	return load_file(loading, path, false);
}

int input_load(char *const *paths, const struct input_opts *opts, struct profile **out)
{
	struct loading loading = { .opts = opts };
	int err = 0;

	for (; *paths && !err; paths++)
		err = load_path(&loading, *paths);
	if (!err && !loading.profile)
		return log_error(-ENODATA, "no profile is that recent; try a longer --since");
	if (!err)
		err = profile_resolve(loading.profile, &opts->resolve);
	if (err)
		profile_free(loading.profile);
	else
		*out = loading.profile;
	return err;
}
