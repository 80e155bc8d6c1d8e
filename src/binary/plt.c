/* Names PLT stubs. Linkers lay them out differently, but each stub jumps through a known slot. */
#include <string.h>

#include "binary/arm64.h"
#include "binary/symbols.h"

#define STUB_SIZE 16
#define X86_JUMP_SIZE 6 /* jmp *slot(%rip) */

struct slots {
	GHashTable *names;     /* the slot's address -> the name of its function */
	GHashTable *functions; /* the same for the functions that choose an implementation */
};

static void add_relocations(struct slots *slots, const struct elf_file *file, const char *name)
{
	GElf_Shdr header, table;
	Elf_Data *relocations = elf_getdata(elf_file_section(file, name, &header), NULL);
	Elf_Data *symbols = elf_getdata(elf_file_section(file, ".dynsym", &table), NULL);
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
		uint64_t type = GELF_R_TYPE(relocation.r_info);
		int index = (int)GELF_R_SYM(relocation.r_info);
		char *target = NULL;

		if (index && symbols && gelf_getsym(symbols, index, &symbol))
			target = elf_strptr(file->elf, table.sh_link, symbol.st_name);
		else if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)
			target = g_hash_table_lookup(slots->functions,
						     GSIZE_TO_POINTER(relocation.r_addend));
		if (target)
			g_hash_table_insert(slots->names, GSIZE_TO_POINTER(relocation.r_offset),
					    target);
	}
}

/* The name of the function whose slot the code at this address jumps through, or NULL. */
static const char *target_at(const struct slots *slots, const struct elf_file *file,
			     uint64_t address, uint64_t room)
{
	size_t size = file->arch == ARCH_ARM64 ? 2 * ARM64_INSN_SIZE : X86_JUMP_SIZE;
	const uint8_t *code = size <= room ? elf_file_code(file, address, size) : NULL;
	uint64_t slot = 0;
	int32_t distance;

	if (code && file->arch == ARCH_ARM64) {
		slot = arm64_loaded_slot(address, code);
	} else if (code && code[0] == 0xff && code[1] == 0x25) {
		memcpy(&distance, code + 2, sizeof(distance));
		slot = address + X86_JUMP_SIZE + distance;
	}
	return slot ? g_hash_table_lookup(slots->names, GSIZE_TO_POINTER(slot)) : NULL;
}

static void add_stubs(GArray *symbols, const struct slots *slots, const struct elf_file *file,
		      const GElf_Shdr *section)
{
	uint64_t size = section->sh_entsize >= 8 ? section->sh_entsize : STUB_SIZE;

	for (uint64_t at = 0; at + size <= section->sh_size; at += size) {
		struct symbol stub = { .address = section->sh_addr + at, .size = size };
		const char *target = NULL;

		for (uint64_t i = 0; i < size && !target; i++)
			target = target_at(slots, file, stub.address + i, size - i);
		/* Most others lead to the dynamic linker, on a function's first call. */
		stub.name = g_strconcat(target ? target : "[unnamed]", "@plt", NULL);
		g_array_append_val(symbols, stub);
	}
}

void symbols_add_plt(GArray *symbols, const struct elf_file *file)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	struct slots slots = { names, functions };
	GElf_Shdr section;

	for (uint32_t i = 0; i < symbols->len; i++) {
		const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

		if (symbol->indirect &&
		    !g_hash_table_contains(functions, GSIZE_TO_POINTER(symbol->address)))
			g_hash_table_insert(functions, GSIZE_TO_POINTER(symbol->address),
					    (char *)symbol->name);
	}
	add_relocations(&slots, file, ".rela.plt");
	add_relocations(&slots, file, ".rela.dyn");
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
		if (elf_file_section(file, sections[i], &section) &&
		    elf_file_code(file, section.sh_addr, section.sh_size))
			add_stubs(symbols, &slots, file, &section);
}
