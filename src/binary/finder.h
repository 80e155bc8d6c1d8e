/* The parent's side of resolving: where to look for a binary's files. It parses none of them. */
#pragma once

#include "binary/reader.h"

/* A file given with --binary. */
struct offer {
	const char *path;
	struct build_id build_id;
	bool used; /* it has been tried for some binary */
};

struct search_path {
	GArray *offers; /* struct offer */
	int symfs_fd;	/* or -1 */
	const char *symfs;
};

struct finder;

struct finder *finder_new(const struct binary *binary, const struct search_path *search);
void finder_free(struct finder *finder);

/* Whether there is any file to try at all. */
bool finder_has_candidate(struct finder *finder);
/* Opens the next file to try, or returns < 0. The question is not trusted. */
int finder_serve(struct finder *finder, const struct file_question *question);

/* Tells the user of the files that were refused, where that has cost them something. */
void finder_report(const struct finder *finder);

/* Whether the offer is for this binary: by build ID, or else by name. */
bool offer_matches(const struct offer *offer, const struct binary *binary);
