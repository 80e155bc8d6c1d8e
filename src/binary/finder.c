#include "binary/finder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "binary/debuginfod.h"
#include "binary/host.h"
#include "binary/image.h"
#include "binary/jit_map.h"
#include "binary/open.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define OUR_ROOT (-1)
#define NO_ROOT (-2)

enum origin {
	ORIGIN_PATH,
	ORIGIN_OFFER,
	ORIGIN_MAPPED,
	ORIGIN_VDSO,
	ORIGIN_JIT_MAP,
	ORIGIN_DEBUGINFOD,
};

struct candidate {
	enum origin origin;
	int root_fd;
	char *path;
};

struct complaint {
	enum file_role role;
	bool offered;
	char *text;
};

struct finder {
	const struct binary *binary;
	const struct search_path *search;
	int process_root_fd; /* or OUR_ROOT, or NO_ROOT */

	enum file_role role;
	struct build_id build_id; /* that a file in this role should have */
	GArray *candidates;
	uint32_t next;
	int opened_fd; /* the candidate before the next, if it is yet to be served */
	bool exhausted[NR_ROLES];
	GArray *complaints;
};

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static char *jit_map_name(const struct binary *binary)
{
	return g_strdup_printf("perf-%d.map", binary->pid);
}

static bool has_id(const struct offer *offer, const struct build_id *id)
{
	return id->size && build_id_equal(&offer->build_id, id);
}

bool offer_matches(const struct offer *offer, const struct binary *binary)
{
	g_autofree char *map_name = jit_map_name(binary);
	const char *name = base_name(offer->path);

	if (binary->kind == BINARY_ANON)
		return !strcmp(name, map_name);
	if (binary->kind == BINARY_KERNEL)
		return binary->build_id.size && binary->image->fingerprint &&
		       (has_id(offer, &binary->build_id) || g_str_has_prefix(name, "vmlinux"));
	return has_id(offer, &binary->build_id) || !strcmp(name, base_name(binary->path));
}

static void add(struct finder *finder, enum origin origin, int root_fd, char *path)
{
	struct candidate candidate = { origin, root_fd, path };

	if (root_fd == NO_ROOT)
		g_free(path);
	else
		g_array_append_val(finder->candidates, candidate);
}

#define ADD_PATH(finder, root_fd, ...)                                                             \
	add(finder, ORIGIN_PATH, root_fd, g_strconcat(__VA_ARGS__, NULL))

/* Those with the right build ID come first. One that has only the name is tried to say why not. */
static void add_offers(struct finder *finder)
{
	GArray *offers = finder->search->offers;

	for (int by_name = 0; by_name <= (finder->role != ROLE_SHARED); by_name++) {
		for (uint32_t i = 0; i < offers->len; i++) {
			struct offer *offer = &g_array_index(offers, struct offer, i);
			bool by_id = has_id(offer, &finder->build_id);

			if (by_name ? !by_id && offer_matches(offer, finder->binary) : by_id)
				add(finder, ORIGIN_OFFER, OUR_ROOT, g_strdup(offer->path));
		}
	}
}

/* The root under which the binary's own path, and the paths beside it, mean something. */
static int home_root(const struct finder *finder)
{
	if (finder->search->symfs_fd >= 0)
		return finder->search->symfs_fd;
	return finder->binary->live ? finder->process_root_fd : OUR_ROOT;
}

static char *perf_cache(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");

	return chosen ? g_strdup(chosen) : g_build_filename(g_get_home_dir(), ".debug", NULL);
}

static char *path_of_id(const struct build_id *id)
{
	g_autofree char *text = build_id_text(id);

	return g_strdup_printf("/.build-id/%.2s/%s", text, text + 2);
}

static void add_perf_cache(struct finder *finder, const char *id_path)
{
	g_autofree char *cache = perf_cache();

	if (finder->role != ROLE_MAIN)
		ADD_PATH(finder, OUR_ROOT, cache, id_path, "/debug");
	ADD_PATH(finder, OUR_ROOT, cache, id_path,
		 finder->binary->kind == BINARY_VDSO ? "/vdso" : "/elf");
	/* Before perf 4.8 the entry was the file itself. */
	ADD_PATH(finder, OUR_ROOT, cache, id_path);
}

static void add_by_id(struct finder *finder, const struct build_id *id)
{
	g_autofree char *id_path = path_of_id(id);
	int roots[] = { home_root(finder), OUR_ROOT };

	for (size_t i = roots[0] == OUR_ROOT; i < G_N_ELEMENTS(roots); i++) {
		if (finder->role == ROLE_MAIN)
			ADD_PATH(finder, roots[i], "/usr/lib", id_path);
		ADD_PATH(finder, roots[i], DEBUG_FOLDER, id_path,
			 finder->role == ROLE_MAIN ? "" : ".debug");
	}
	add_perf_cache(finder, id_path);
}

/* An old recording pads a 16-byte (MD5) or 8-byte (xxHash) ID with zeros. */
static struct build_id unpadded(struct build_id id)
{
	struct build_id shorter = id;

	for (shorter.size = 8; shorter.size < id.size; shorter.size *= 2)
		if (build_id_equal(&shorter, &id))
			return shorter;
	return id;
}

static void add_build_id_places(struct finder *finder)
{
	struct build_id id = unpadded(finder->build_id);

	if (!id.size)
		return;
	add_by_id(finder, &id);
	if (id.size < BUILD_ID_MAX) {
		memset(id.bytes + id.size, 0, BUILD_ID_MAX - id.size);
		id.size = BUILD_ID_MAX;
		add_by_id(finder, &id);
	}
}

static void add_debug_link_places(struct finder *finder, const char *link)
{
	g_autofree char *folder = g_path_get_dirname(finder->binary->path);
	int root_fd = home_root(finder);

	if (!*link || strchr(link, '/'))
		return;
	ADD_PATH(finder, root_fd, folder, "/", link);
	ADD_PATH(finder, root_fd, folder, "/.debug/", link);
	ADD_PATH(finder, root_fd, DEBUG_FOLDER, folder, "/", link);
	for (uint32_t i = 0; i < finder->search->offers->len; i++) {
		const struct offer *offer = &g_array_index(finder->search->offers, struct offer, i);
		g_autofree char *beside = g_path_get_dirname(offer->path);

		if (!strcmp(base_name(offer->path), link))
			add(finder, ORIGIN_OFFER, OUR_ROOT, g_strdup(offer->path));
		else if (offer_matches(offer, finder->binary))
			ADD_PATH(finder, OUR_ROOT, beside, "/", link);
	}
}

/* Where the right file could not be had at the time, the one at its path now is likely another. */
static bool path_can_be_trusted(const struct finder *finder)
{
	const struct binary *binary = finder->binary;

	return binary->build_id.size || binary->image->found || finder->search->symfs_fd >= 0 ||
	       !(binary->live || binary->image->saved);
}

static void add_recorded_path(struct finder *finder)
{
	const struct binary *binary = finder->binary;

	if (binary->kind == BINARY_VDSO) {
		/* Our own is the right one only on this system, which a build ID can show. */
		if (binary->build_id.size || (binary->live && binary->arch != ARCH_X86_32))
			add(finder, ORIGIN_VDSO, OUR_ROOT, g_strdup("this kernel's vDSO"));
	} else if (path_can_be_trusted(finder)) {
		ADD_PATH(finder, home_root(finder), binary->path);
		if (finder->search->symfs_fd >= 0 && binary->build_id.size)
			ADD_PATH(finder, OUR_ROOT, binary->path);
	}
}

static void add_jit_map_places(struct finder *finder)
{
	g_autofree char *name = jit_map_name(finder->binary);

	add_offers(finder);
	if (finder->binary->image->jit_map)
		add(finder, ORIGIN_JIT_MAP, OUR_ROOT, g_strdup(name));
	else if (!finder->binary->live && !finder->binary->image->saved)
		ADD_PATH(finder, home_root(finder), "/tmp/", name);
}

/* Modules load elsewhere at each boot, so a saved kernel takes nothing more from kallsyms. */
static void add_kernel_places(struct finder *finder)
{
	const struct binary *binary = finder->binary;
	bool recorded =
		binary->build_id.size && binary->image->fingerprint && !binary->image->found;
	struct build_id running = { 0 };

	if (finder->role != ROLE_MAIN) {
		add_offers(finder);
		return;
	}
	if (recorded && !binary->live) {
		g_autofree char *id_path = path_of_id(&binary->build_id);
		g_autofree char *cache = perf_cache();

		ADD_PATH(finder, OUR_ROOT, cache, id_path, "/kallsyms");
		host_kernel_build_id(&running);
	}
	if (binary->live || (recorded && build_id_equal(&running, &binary->build_id)))
		ADD_PATH(finder, OUR_ROOT, "/proc/kallsyms");
}

static void list_candidates(struct finder *finder, const char *link)
{
	const struct binary *binary = finder->binary;

	if (binary->kind == BINARY_KERNEL) {
		add_kernel_places(finder);
	} else if (binary->kind == BINARY_ANON) {
		add_jit_map_places(finder);
	} else if (binary->fd >= 0 && finder->role == ROLE_MAIN) {
		add(finder, ORIGIN_MAPPED, OUR_ROOT, g_strdup(binary->path));
	} else {
		add_offers(finder);
		if (finder->role == ROLE_MAIN)
			add_recorded_path(finder);
		else if (finder->role == ROLE_DEBUG)
			add_debug_link_places(finder, link);
		else if (g_str_has_prefix(link, DEBUG_FOLDER "/") && !strstr(link, ".."))
			ADD_PATH(finder, home_root(finder), link);
		add_build_id_places(finder);
		add(finder, ORIGIN_DEBUGINFOD, OUR_ROOT, g_strdup("the file from debuginfod"));
	}
}

static int open_candidate(const struct finder *finder, const struct candidate *candidate)
{
	struct build_id id = unpadded(finder->build_id);

	switch (candidate->origin) {
	case ORIGIN_MAPPED:
		return fcntl(finder->binary->fd, F_DUPFD_CLOEXEC, 0);
	case ORIGIN_VDSO:
		return host_open_vdso();
	case ORIGIN_JIT_MAP:
		return jit_map_open(finder->binary->image->jit_map);
	case ORIGIN_DEBUGINFOD:
		return debuginfod_open(&id, finder->role != ROLE_MAIN);
	default:
		return open_regular(candidate->root_fd, candidate->path);
	}
}

static void mark_used(const struct finder *finder, const struct candidate *candidate)
{
	for (uint32_t i = 0; i < finder->search->offers->len; i++) {
		struct offer *offer = &g_array_index(finder->search->offers, struct offer, i);

		offer->used |= !strcmp(offer->path, candidate->path);
	}
}

static const struct candidate *last_candidate(const struct finder *finder)
{
	return &g_array_index(finder->candidates, struct candidate, finder->next - 1);
}

static void complain(struct finder *finder, const char *reason)
{
	const struct candidate *candidate = last_candidate(finder);
	bool in_symfs = candidate->root_fd >= 0 && candidate->root_fd == finder->search->symfs_fd;
	struct complaint complaint = { finder->role, candidate->origin == ORIGIN_OFFER,
				       g_strdup_printf("not using %s%s: %s",
						       in_symfs ? finder->search->symfs : "",
						       candidate->path, reason) };

	g_array_append_val(finder->complaints, complaint);
}

static bool open_next(struct finder *finder)
{
	while (finder->opened_fd < 0 && finder->next < finder->candidates->len) {
		finder->next++;
		finder->opened_fd = open_candidate(finder, last_candidate(finder));
		if (last_candidate(finder)->origin == ORIGIN_OFFER)
			mark_used(finder, last_candidate(finder));
		if (finder->opened_fd == -EPERM && last_candidate(finder)->origin == ORIGIN_JIT_MAP)
			complain(finder, "it belongs to another user than the process");
	}
	finder->exhausted[finder->role] = finder->opened_fd < 0;
	return finder->opened_fd >= 0;
}

bool finder_has_candidate(struct finder *finder)
{
	return open_next(finder) ||
	       (finder->binary->kind == BINARY_KERNEL && finder->search->offers->len);
}

static void note_refusal(struct finder *finder, const struct file_question *question)
{
	static const char *const reasons[NR_REFUSALS] = {
		[REFUSAL_NOT_ELF] = "it is not an ELF file",
		[REFUSAL_NO_CODE] = "it holds no code, or is cut short",
		[REFUSAL_CHECKSUM] = "it is from another build",
		[REFUSAL_OTHER_CODE] = "its code is not what was profiled",
		[REFUSAL_HIDDEN] = "it hides the addresses; see the sysctl kernel.kptr_restrict",
		[REFUSAL_NO_TEXT] = "it, or the profile, does not say where the kernel begins",
	};
	g_autofree char *found = build_id_text(&question->refused_id);
	g_autofree char *wanted = build_id_text(&finder->build_id);
	g_autofree char *mismatch = g_strdup_printf("its build ID is %s, but the profile needs %s",
						    *found ? found : "missing", wanted);

	/* Our vDSO was only a guess, and a debug file has its turn later. */
	if (last_candidate(finder)->origin == ORIGIN_VDSO)
		return;
	complain(finder,
		 question->refusal == REFUSAL_BUILD_ID ? mismatch : reasons[question->refusal]);
	if (question->refusal == REFUSAL_NO_CODE)
		g_array_index(finder->complaints, struct complaint, finder->complaints->len - 1)
			.offered = false;
}

int finder_serve(struct finder *finder, const struct file_question *question)
{
	if (question->role >= NR_ROLES || question->role < finder->role ||
	    question->refusal >= NR_REFUSALS || question->build_id.size > BUILD_ID_MAX ||
	    question->refused_id.size > BUILD_ID_MAX ||
	    !memchr(question->link, '\0', sizeof(question->link)))
		return -EINVAL;
	if (question->refusal && finder->next)
		note_refusal(finder, question);
	if (question->role != finder->role && finder->opened_fd < 0) {
		finder->role = question->role;
		finder->build_id = question->build_id;
		finder->next = 0;
		g_array_set_size(finder->candidates, 0);
		list_candidates(finder, question->link);
	}

	int fd = open_next(finder) ? finder->opened_fd : -ENOENT;

	finder->opened_fd = -1;
	return fd;
}

/* A saved profile has its names already, whatever has since become of the file at its path. */
void finder_report(const struct finder *finder)
{
	for (uint32_t i = 0; i < finder->complaints->len; i++) {
		const struct complaint *complaint =
			&g_array_index(finder->complaints, struct complaint, i);
		const struct image *image = finder->binary->image;

		if (complaint->offered ||
		    (finder->exhausted[complaint->role] && !(image->saved && image->found)))
			log_warning("%s", complaint->text);
		else
			log_detail("%s", complaint->text);
	}
}

/* The paths that a tenant's file names are never looked up outside the tenant's root. */
static int open_process_root(const struct binary *binary)
{
	g_autofree char *root = g_strdup_printf("/proc/%d/root", binary->pid);
	struct stat ours, mapped;

	if (!fstat(binary->fd, &mapped) && !stat(binary->path, &ours) &&
	    ours.st_dev == mapped.st_dev && ours.st_ino == mapped.st_ino)
		return OUR_ROOT;

	int fd = open_folder(OUR_ROOT, root);

	return fd < 0 ? NO_ROOT : fd;
}

static void clear_candidate(void *candidate)
{
	g_free(((struct candidate *)candidate)->path);
}

static void clear_complaint(void *complaint)
{
	g_free(((struct complaint *)complaint)->text);
}

struct finder *finder_new(const struct binary *binary, const struct search_path *search)
{
	struct finder *finder = g_new(struct finder, 1);

	*finder = (struct finder){
		.binary = binary,
		.search = search,
		.process_root_fd = binary->live ? open_process_root(binary) : NO_ROOT,
		.build_id = binary->build_id,
		.candidates = g_array_new(false, false, sizeof(struct candidate)),
		.opened_fd = -1,
		.complaints = g_array_new(false, false, sizeof(struct complaint)),
	};
	g_array_set_clear_func(finder->candidates, clear_candidate);
	g_array_set_clear_func(finder->complaints, clear_complaint);
	list_candidates(finder, "");
	return finder;
}

void finder_free(struct finder *finder)
{
	if (finder->process_root_fd >= 0)
		close(finder->process_root_fd);
	if (finder->opened_fd >= 0)
		close(finder->opened_fd);
	g_array_unref(finder->candidates);
	g_array_unref(finder->complaints);
	g_free(finder);
}
