#include "output/export/choose.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"

/* About 3,000 windows. With fewer, the optimisers take much of the warm code for cold. */
#define USEFUL_BRANCHES 100000
#define MAX_LISTED 20
#define COMM_LENGTH 15
#define MIN_BUILD_ID_DIGITS 6

struct candidate {
	const struct binary *binary;
	uint64_t branches;
};

static int hottest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return (a->branches < b->branches) - (a->branches > b->branches);
}

/* The files in which branches were sampled. */
static GArray *list_candidates(const struct analysis *analysis)
{
	const GArray *rows = analysis->rows[VIEW_BRANCHES];
	GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
	struct table sums;

	table_init(&sums, 1, TABLE_WORDS(struct candidate), TABLE_NO_CAP);
	for (uint32_t i = 0; i < rows->len; i++) {
		const struct branch_row *row = &g_array_index(rows, struct branch_row, i);
		const struct binary *binary = row->row.place.binary;

		if (binary->kind == BINARY_FILE || binary->kind == BINARY_KERNEL)
			((struct candidate *)TABLE_GET(&sums, (uintptr_t)binary))->branches +=
				row->count;
	}
	g_array_append_vals(candidates, sums.rows, sums.nr);
	g_array_sort(candidates, hottest_first);
	table_deinit(&sums);
	return candidates;
}

static bool is_named(const struct binary *binary, const char *dso)
{
	g_autofree char *build_id = build_id_text(&binary->build_id);
	/* The kernel reports a path in full, with its symbolic links followed. */
	g_autofree char *resolved = strchr(dso, '/') ? realpath(dso, NULL) : NULL;

	return !strcmp(binary->path, dso) || !strcmp(basename(binary->path), dso) ||
	       !g_strcmp0(binary->path, resolved) ||
	       (strlen(dso) >= MIN_BUILD_ID_DIGITS && g_str_has_prefix(build_id, dso));
}

/* A process is named after its program, unless it has renamed itself. */
static bool is_program(const struct analysis *analysis, const struct binary *binary)
{
	for (uint32_t i = 0; i < analysis->profile->contexts->len; i++) {
		const struct context *context = profile_context(analysis->profile, i);

		if (context->comm && !strncmp(context->comm, basename(binary->path), COMM_LENGTH) &&
		    filter_passes_context(analysis->filter, context))
			return true;
	}
	return false;
}

static int show_candidates(const GArray *candidates)
{
	for (uint32_t i = 0; i < MIN(candidates->len, MAX_LISTED); i++) {
		const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
		g_autofree char *build_id = build_id_text(&candidate->binary->build_id);

		log_note("  %10" PRIu64 " branches  %s%s%s", candidate->branches,
			 candidate->binary->path, *build_id ? "  build ID " : "", build_id);
	}
	if (candidates->len > MAX_LISTED)
		log_note("  and %u more", candidates->len - MAX_LISTED);
	return -EINVAL;
}

static int check_usable(const struct candidate *candidate)
{
	const char *path = candidate->binary->path;

	if (!binary_found(candidate->binary))
		return log_error(-ENOENT,
				 "%s was not found, so its ELF addresses are unknown; "
				 "give the profiled build with --binary or --symfs",
				 path);
	if (candidate->branches < USEFUL_BRANCHES)
		log_warning("%" PRIu64 " sampled branches in %s are too few samples for a useful "
			    "optimisation; profile for longer, or merge runs, to reach %d",
			    candidate->branches, path, USEFUL_BRANCHES);
	return 0;
}

int export_choose_binary(const struct analysis *analysis, const char *dso,
			 const struct binary **out)
{
	g_autoptr(GArray) all = list_candidates(analysis);
	g_autoptr(GArray) fitting = g_array_new(false, false, sizeof(struct candidate));

	if (!all->len)
		return log_error(-ENODATA, "no branches were sampled in any file that passes the "
					   "filters, so there is nothing to export");
	for (uint32_t i = 0; i < all->len; i++) {
		const struct candidate *candidate = &g_array_index(all, struct candidate, i);

		if (dso ? is_named(candidate->binary, dso)
			: all->len == 1 || is_program(analysis, candidate->binary))
			g_array_append_vals(fitting, candidate, 1);
	}
	if (fitting->len == 1) {
		const struct candidate *chosen = (struct candidate *)fitting->data;
		int err = check_usable(chosen);

		if (!err)
			*out = chosen->binary;
		return err;
	}
	if (!dso)
		log_error(0, "an export describes one binary; choose with --dso from:");
	else if (fitting->len)
		log_error(0, "--dso %s is ambiguous; give the path or build ID of one of:", dso);
	else
		log_error(0, "no branches were sampled in '%s'; --dso can be one of:", dso);
	return show_candidates(dso && fitting->len ? fitting : all);
}
