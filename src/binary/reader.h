/* The child's side of resolving: it asks for files, judges them, and reads what is wanted. */
#pragma once

#include <limits.h>

#include "binary/binary.h"

/* In the order in which they are asked for. */
enum file_role {
	ROLE_MAIN,   /* the code; or kallsyms, or a JIT map */
	ROLE_DEBUG,  /* its symbols and DWARF */
	ROLE_SHARED, /* the DWARF that dwz moved out of that, to share it with other files */
	NR_ROLES,
};

enum refusal {
	REFUSAL_NONE,
	REFUSAL_NOT_ELF,
	REFUSAL_NO_CODE,
	REFUSAL_BUILD_ID,
	REFUSAL_CHECKSUM,
	REFUSAL_OTHER_CODE,
	REFUSAL_HIDDEN,
	REFUSAL_NO_TEXT,
	NR_REFUSALS,
};

/* Asks for the next file that might fill a role. The parent chooses the paths. */
struct file_question {
	uint32_t role;
	struct build_id build_id; /* that the file should have */
	char link[NAME_MAX + 1];  /* from .gnu_debuglink, or the path in .gnu_debugaltlink */

	/* What was wrong with the last file. */
	uint32_t refusal;
	struct build_id refused_id;
};

/* Runs in the sandbox. Returns what binary_pack() would after resolving, or NULL. */
GBytes *reader_read(const struct resolve_request *request, unsigned int want);

/* Runs in the sandbox. Returns the struct build_id of the file served, or NULL if it is not ELF. */
GBytes *reader_identify(void);
