/* Decides what each binary has yet to tell, and has a child read that. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "binary/finder.h"
#include "binary/host.h"
#include "binary/image.h"
#include "binary/jit_map.h"
#include "binary/open.h"
#include "binary/sandbox.h"

#define MAX_READ_MEMORY (2ULL << 30)
#define MAX_READ_NS (30 * NS_PER_S)
#define KEEP_UNUSED_NS (300 * NS_PER_S)
#define MAX_TRIES 3
#define MAX_IDS_SHOWN 3

struct reading {
	struct resolve_request request;
	unsigned int want;
	struct finder *finder;
};

static GBytes *read_in_child(void *data)
{
	const struct reading *reading = data;

	return reader_read(&reading->request, reading->want);
}

static int serve_reader(void *data, const void *question)
{
	return finder_serve(((struct reading *)data)->finder, question);
}

static int run_child(GBytes *(*work)(void *), int (*serve)(void *, const void *), void *data,
		     GBytes **answer)
{
	struct sandbox_job job = {
		work, serve, data, sizeof(struct file_question), MAX_READ_MEMORY, MAX_READ_NS
	};

	return sandbox_run(&job, answer);
}

static int read_binary(struct reading *reading, const struct search_path *search,
		       struct binary **out)
{
	g_autoptr(GBytes) answer = NULL;
	int err = -EDEADLK;

	for (int i = 0; i < MAX_TRIES && err == -EDEADLK; i++) {
		reading->finder = finder_new(reading->request.binary, search);
		err = finder_has_candidate(reading->finder)
			      ? run_child(read_in_child, serve_reader, reading, &answer)
			      : -ENODATA;
		if (!reading->request.binary->image->searched)
			finder_report(reading->finder);
		finder_free(reading->finder);
	}
	if (!err && binary_unpack(g_bytes_get_data(answer, NULL), g_bytes_get_size(answer), out))
		err = -EFAULT;
	return err;
}

static const char *failure_text(int err)
{
	if (err == -ETIME)
		return "it takes too long to read";
	return err == -EFAULT ? "it is malformed or too large, or changed while being read"
			      : strerror(-err);
}

/* Keeps a live file that cannot be read from passing for another with its path or build ID. */
static uint64_t fingerprint_unread(int fd)
{
	struct stat st;

	if (fstat(fd, &st))
		return 0;
	return table_hash(TABLE_KEY(st.st_size, st.st_mtim.tv_sec, st.st_mtim.tv_nsec)) | 1;
}

static void learn(struct binary *binary, const struct binary *fresh)
{
	/*
	 * A JIT reuses addresses, vmlinux knows sizes that kallsyms does not, and a live file is a
	 * better witness than a copy that was absorbed.
	 */
	image_absorb(binary->image, fresh->image, binary->live || binary->kind != BINARY_FILE);
	if (fresh->arch != ARCH_UNKNOWN)
		binary->arch = fresh->arch;
	if (fresh->build_id.size || binary->fd >= 0)
		binary->build_id = fresh->build_id;
}

static void read_offsets(struct binary *binary, const GArray *offsets, unsigned int want,
			 const struct search_path *search)
{
	struct image *image = binary->image;
	struct reading reading = { { binary, (uint64_t *)offsets->data, offsets->len },
				   want & ~image->given_up,
				   NULL };
	g_autoptr(binary_t) fresh = NULL;
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	int err = read_binary(&reading, search, &fresh);

	/* Most of a file's bulk, and most that can be wrong with it, is in the DWARF. */
	if ((err == -EFAULT || err == -ETIME) && (reading.want & ~WANT_CODE)) {
		int dwarf_err = err;

		image->given_up = WANT_LINES | WANT_INLINES;
		reading.want &= WANT_CODE;
		err = read_binary(&reading, search, &fresh);
		if (!err)
			log_warning("no source lines for %s: %s", binary->path,
				    failure_text(dwarf_err));
	}
	image->searched = true;
	if (!err) {
		learn(binary, fresh);
		log_detail("read %u functions of %s in %.0f ms", fresh->image->functions->len,
			   binary->path,
			   (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_MS);
		return;
	}
	if (err != -ENODATA)
		log_warning("no names for %s: %s", binary->path, failure_text(err));
	else if (!image->found)
		log_detail("found no file for %s", binary->path);
	/* Running out of processes or descriptors is no fault of the file's. */
	image->unreadable = err == -ENODATA || err == -EFAULT || err == -ETIME;
	if (!image->fingerprint && image->unreadable)
		image->fingerprint = fingerprint_unread(binary->fd);
}

/* Whether a file may have more to say than the last time, about everything. */
static bool has_news(const struct binary *binary, const struct search_path *search)
{
	struct image *image = binary->image;

	if (image->jit_map && jit_map_changed(image->jit_map)) {
		image->unreadable = false;
		return true;
	}
	return !image->searched && (search->offers->len || search->symfs_fd >= 0);
}

/* What a live binary absorbed from a copy, perhaps a tenant's, is checked against its own file. */
static bool is_settled(const struct binary *binary, const struct known_function *known,
		       uint64_t offset, unsigned int want)
{
	const struct image *image = binary->image;

	if (known)
		return !(want & ~known->sought & ~image->given_up) &&
		       (known->used_ns || !binary->live);
	return (image->saved && image->found) || table_find(&image->misses, &offset, 1);
}

static void resolve_binary(const struct resolve_request *request, unsigned int want,
			   const struct search_path *search)
{
	struct binary *binary = request->binary;
	struct image *image = binary->image;
	g_autoptr(GArray) missing = g_array_new(false, false, sizeof(uint64_t));
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	bool news = has_news(binary, search);

	if (image->unreadable)
		return;
	for (size_t i = 0; i < request->nr_offsets; i++) {
		uint64_t offset = request->offsets[i];
		struct known_function *known =
			image_function(image, binary_address(binary, offset));

		if (known && known->used_ns)
			known->used_ns = now_ns;
		if (news || !is_settled(binary, known, offset, want))
			g_array_append_val(missing, offset);
	}
	if (!missing->len)
		return;
	read_offsets(binary, missing, want, search);
	if (!image->found)
		return;
	for (uint32_t i = 0; i < missing->len; i++) {
		uint64_t offset = g_array_index(missing, uint64_t, i);
		struct known_function *known =
			image_function(image, binary_address(binary, offset));

		if (known)
			known->used_ns = now_ns;
		else
			TABLE_GET(&image->misses, offset);
	}
	if (binary->live)
		image_trim(image, now_ns - MIN(now_ns, KEEP_UNUSED_NS));
}

static void describe_live(struct binary *binary)
{
	if (binary->kind == BINARY_KERNEL && !binary->build_id.size)
		host_kernel_build_id(&binary->build_id);
	if (binary->kind == BINARY_ANON && !binary->image->searched)
		binary_set_process(binary, binary->pid);
	if (binary->kind == BINARY_KERNEL)
		binary->arch = HOST_ARCH;
}

static GBytes *identify_in_child(void *unused G_GNUC_UNUSED)
{
	return reader_identify();
}

static int serve_once(void *data, const void *question G_GNUC_UNUSED)
{
	int fd = *(int *)data;

	*(int *)data = -1;
	return fd;
}

static int add_offer(GArray *offers, const char *path)
{
	struct offer offer = { .path = path };
	g_autoptr(GBytes) answer = NULL;
	int fd = open_regular(-1, path);

	if (fd < 0)
		return log_error(fd, "cannot read --binary %s: %s", path,
				 fd == -EINVAL ? "not a regular file" : strerror(-fd));

	int err = run_child(identify_in_child, serve_once, &fd, &answer);

	if (fd >= 0)
		close(fd);
	if (!err && g_bytes_get_size(answer) == sizeof(offer.build_id))
		memcpy(&offer.build_id, g_bytes_get_data(answer, NULL), sizeof(offer.build_id));
	else if (!g_str_has_suffix(path, ".map"))
		return log_error(-EINVAL, "cannot read --binary %s: %s", path,
				 err == -ENODATA ? "it is not an ELF file" : failure_text(-EFAULT));
	offer.build_id.size = MIN(offer.build_id.size, BUILD_ID_MAX);
	g_array_append_val(offers, offer);
	return 0;
}

static void warn_of_unused(const struct offer *offer, const struct resolve_request *requests,
			   size_t nr)
{
	g_autoptr(GString) lacking = g_string_new(NULL);
	g_autofree char *own_id = build_id_text(&offer->build_id);
	int shown = 0;

	for (size_t i = 0; i < nr; i++) {
		const struct binary *binary = requests[i].binary;
		g_autofree char *id = build_id_text(&binary->build_id);

		if (offer_matches(offer, binary))
			return;
		if (binary->kind == BINARY_FILE && requests[i].nr_offsets &&
		    !binary_found(binary) && shown++ < MAX_IDS_SHOWN)
			g_string_append_printf(lacking, "%s %s (build ID %s)",
					       shown == 1 ? "; it lacks" : ",", binary->path,
					       *id ? id : "unknown");
	}
	log_warning("not using %s (build ID %s): no binary of the profile has that ID or name%s%s",
		    offer->path, *own_id ? own_id : "missing", lacking->str,
		    shown > MAX_IDS_SHOWN ? " and more" : "");
}

static int open_search_path(const struct resolve_opts *opts, struct search_path *search)
{
	for (char **path = opts->files; path && *path; path++) {
		int err = add_offer(search->offers, *path);

		if (err)
			return err;
	}
	search->symfs_fd = opts->symfs ? open_folder(-1, opts->symfs) : -1;
	if (opts->symfs && search->symfs_fd < 0)
		return log_error(search->symfs_fd, "cannot read --symfs %s: %s", opts->symfs,
				 strerror(-search->symfs_fd));
	return 0;
}

int binaries_resolve(const struct resolve_request *requests, size_t nr,
		     const struct resolve_opts *opts)
{
	g_autoptr(GArray) offers = g_array_new(false, false, sizeof(struct offer));
	struct search_path search = { .offers = offers, .symfs = opts->symfs };
	unsigned int want = opts->want | (opts->want & WANT_INLINES ? WANT_LINES : 0);
	bool quiet = opts->files_are_shared;
	int err = open_search_path(opts, &search);

	if (err)
		return err;
	for (size_t i = 0; i < nr; i++) {
		quiet |= requests[i].binary->image->searched;
		if (requests[i].binary->live)
			describe_live(requests[i].binary);
		if (requests[i].binary->kind != BINARY_UNKNOWN)
			resolve_binary(&requests[i], want, &search);
	}
	for (uint32_t i = 0; i < offers->len && !quiet; i++)
		if (!g_array_index(offers, struct offer, i).used)
			warn_of_unused(&g_array_index(offers, struct offer, i), requests, nr);
	if (search.symfs_fd >= 0)
		close(search.symfs_fd);
	return 0;
}
