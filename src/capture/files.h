/* Holds the very files that processes have mapped, with one binary for each. */
#pragma once

#include "binary/binary.h"
#include "capture/proc.h"

struct files;

struct files *files_new(void);
void files_free(struct files *files);

/*
 * A reference to the binary behind a region, or NULL if that is no ELF file. pids has the task that
 * mapped it, then its ancestors, whose roots serve once it is gone. Failing all, the binary has no
 * fd.
 */
struct binary *files_get(struct files *files, const struct region *region, const pid_t *pids,
			 size_t nr_pids);

/* Whether one more descriptor may be held for long. */
bool files_have_room(void);

/* Lets go of each file that has been neither asked for nor kept since the sweep before the last. */
void files_keep(struct files *files, const struct binary *binary);
void files_sweep(struct files *files);
/* Whether so many were opened since the last sweep that another is due. */
bool files_need_sweep(const struct files *files);
