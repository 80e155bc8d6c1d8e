#include "support/script_elf.h"

#include <elfutils/libdwelf.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#define PAGE_BYTES 4096

#define FUNCTION(name) ".type " name ",%function\n" name ": .fill 64,1,0x90\n.size " name ",64\n"

__asm__(".pushsection .text\n.balign 64\n" FUNCTION("f") FUNCTION("g") FUNCTION("h") ".popsection");

static void read_symbols(struct script_elf *file, Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
			if (symbol.st_shndx != SHN_UNDEF)
				g_hash_table_insert(
					file->symbols,
					g_strdup(elf_strptr(elf, header.sh_link, symbol.st_name)),
					GSIZE_TO_POINTER(symbol.st_value));
	}
}

static void read_code_segment(struct script_elf *file, Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; !file->code_size && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t slack = segment.p_vaddr % PAGE_BYTES;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		file->code_address = segment.p_vaddr - slack;
		file->code_offset = segment.p_offset - slack;
		file->code_size = (slack + segment.p_memsz + PAGE_BYTES - 1) & -PAGE_BYTES;
	}
}

void script_elf_init(struct script_elf *file, const char *path)
{
	*file = (struct script_elf){
		.path = realpath(strcmp(path, "self") ? path : "/proc/self/exe", NULL),
		.symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	if (!file->path)
		err(1, "%s", path);
	elf_version(EV_CURRENT);

	int fd = open(file->path, O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const void *id;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		errx(1, "%s: %s", path, elf_errmsg(-1));

	ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);

	if (id_size > 0) {
		file->build_id.size = MIN(id_size, BUILD_ID_MAX);
		memcpy(file->build_id.bytes, id, file->build_id.size);
	}
	file->relocatable = header.e_type == ET_DYN;
	read_code_segment(file, elf);
	read_symbols(file, elf);
	elf_end(elf);
	close(fd);
}

void script_elf_deinit(struct script_elf *file)
{
	free(file->path);
	g_hash_table_unref(file->symbols);
}
