/* What scripts need to know of an ELF file. */
#pragma once

#include "binary/binary.h"

struct script_elf {
	char *path; /* absolute */
	bool relocatable;
	uint64_t code_address, code_size, code_offset; /* rounded to pages */
	struct build_id build_id;
	GHashTable *symbols; /* name -> address */
};

/* "self" is this program. Ends the program if the file cannot be read. */
void script_elf_init(struct script_elf *file, const char *path);
void script_elf_deinit(struct script_elf *file);
