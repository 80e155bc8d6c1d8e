/* From the paths that a user names to one resolved profile. */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "input/input.h"

/* Not the number of CPUs, so that what a full table drops is the same on every machine. */
#define MAX_SLICES 4
#define MIN_SLICE_FILES 8
#define REUSED_BYTES (32 << 20)

struct loading {
	const struct input_opts *opts;
	struct profile *profile; /* NULL until there is one */
};

/* Takes over the profile, which may be NULL. */
static void add_profile(struct loading *loading, struct profile *profile)
{
	if (profile && (!profile->end_ns || profile->end_ns >= loading->opts->since_ns)) {
		if (loading->profile)
			profile_merge(loading->profile, profile);
		else
			loading->profile = g_steal_pointer(&profile);
	}
	profile_free(profile);
}

static int load_open_file(struct loading *loading, int fd, const char *name)
{
	struct profile *profile = NULL;
	int err = input_read(fd, name, loading->opts, &profile);

	add_profile(loading, profile);
	return err;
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

/* Some neighbouring files, which one thread adds up. */
struct slice {
	struct loading loading;
	char *const *paths;
	size_t nr;
	GThread *thread;
	int err;
	bool listed;
};

static void *load_slice(void *data)
{
	struct slice *slice = data;

	for (size_t i = 0; i < slice->nr && !slice->err; i++)
		slice->err = load_file(&slice->loading, slice->paths[i], slice->listed);
	return NULL;
}

static int load_saved(struct loading *loading, char *const *paths, size_t nr, bool listed)
{
	size_t nr_slices = CLAMP(nr / MIN_SLICE_FILES, 1, MAX_SLICES);
	struct slice slices[MAX_SLICES];
	int err = 0;

	if (nr_slices > 1) {
		log_progress("reading %zu profiles", nr);
		/* Or each file's memory would go back to the kernel, to be faulted in again. */
		mallopt(M_MMAP_THRESHOLD, REUSED_BYTES);
		mallopt(M_TRIM_THRESHOLD, 2 * REUSED_BYTES);
	}
	for (size_t i = 0; i < nr_slices; i++) {
		size_t first = nr * i / nr_slices, end = nr * (i + 1) / nr_slices;

		slices[i] = (struct slice){ .loading.opts = loading->opts,
					    .paths = paths + first,
					    .nr = end - first,
					    .listed = listed };
		if (i)
			slices[i].thread = g_thread_new("load", load_slice, &slices[i]);
	}
	load_slice(&slices[0]);
	for (size_t i = 0; i < nr_slices; i++) {
		if (i)
			g_thread_join(slices[i].thread);
		add_profile(loading, slices[i].loading.profile);
		err = err ?: slices[i].err;
	}
	log_progress_end();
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
	return load_saved(loading, (char **)files->pdata, files->len, true);
}

static int load_path(struct loading *loading, const char *path)
{
	if (!strcmp(path, "-"))
		return load_open_file(loading, STDIN_FILENO, "stdin");
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return load_directory(loading, path);
	return load_file(loading, path, false);
}

int input_gather(char *const *paths, const struct input_opts *opts, struct profile **out)
{
	struct loading loading = { .opts = opts };
	size_t nr_saved = 0;

	while (paths[nr_saved] && g_str_has_suffix(paths[nr_saved], ".cyc") &&
	       !g_file_test(paths[nr_saved], G_FILE_TEST_IS_DIR))
		nr_saved++;

	int err = load_saved(&loading, paths, nr_saved, false);

	for (paths += nr_saved; *paths && !err; paths++)
		err = load_path(&loading, *paths);
	if (!err && !loading.profile)
		return log_error(-ENODATA, "no profile is that recent; try a longer --since");
	if (err)
		profile_free(loading.profile);
	else
		*out = loading.profile;
	return err;
}

int input_load(char *const *paths, const struct input_opts *opts, struct profile **out)
{
	struct profile *profile = NULL;
	int err = input_gather(paths, opts, &profile) ?: profile_resolve(profile, &opts->resolve);

	if (err)
		profile_free(profile);
	else
		*out = profile;
	return err;
}
