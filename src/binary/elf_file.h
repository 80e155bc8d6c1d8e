/* An ELF file, opened in the sandbox. */
#pragma once

#include <gelf.h>

#include "binary/binary.h"

struct elf_file {
	Elf *elf;
	const uint8_t *bytes;
	size_t size;
	enum arch arch;
	struct build_id build_id;
	GArray *segments; /* struct segment */
};

/* Each takes over its argument, and returns NULL if that is not a program or library. */
struct elf_file *elf_file_open(int fd);
struct elf_file *elf_file_from_memory(void *bytes, size_t size);
void elf_file_free(struct elf_file *file);

/* The named section, if its contents are in the file. header may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* Those contents, or NULL. */
Elf_Data *elf_file_data(const struct elf_file *file, const char *name);

/* False for a separate debug file, which describes code without holding it. */
bool elf_file_has_code(const struct elf_file *file);
bool elf_file_has_dwarf(const struct elf_file *file);
/* The bytes that are loaded at these addresses, or NULL. */
const uint8_t *elf_file_code(const struct elf_file *file, uint64_t address, uint64_t size);
/*
 * A checksum of the code and its place, which stripping leaves alone. Never 0. It is saved in .cyc
 * files, so it must stay what it is.
 */
uint64_t elf_file_fingerprint(const struct elf_file *file);

/* The symbols-only file that is compressed into this one (MiniDebugInfo), or NULL. */
struct elf_file *elf_file_mini_debug(const struct elf_file *file);

/* Looks through ELF notes, aligned to four bytes, for a build ID. */
void build_id_from_notes(const uint8_t *notes, size_t size, struct build_id *id);
