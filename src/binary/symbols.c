#include "binary/symbols.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "binary/image.h"

#define COLD_SUFFIX ".cold"

GArray *symbols_new(void)
{
	return g_array_new(false, false, sizeof(struct symbol));
}

/* Exported names come first, so that a stripped and an unstripped copy choose the same alias. */
static uint32_t rank_of(const GElf_Sym *symbol, bool exported)
{
	int binding = GELF_ST_BIND(symbol->st_info);

	return !symbol->st_size << 4 | !exported << 3 |
	       (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE) << 2 | (binding == STB_LOCAL) << 1 |
	       (binding == STB_WEAK);
}

/* Assembly often leaves its functions without a type. '$' begins Arm's mapping symbols. */
static bool names_code(const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return name && *name &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC ||
		(type == STT_NOTYPE && *name != '$' && *name != '.'));
}

static void add_table(GArray *symbols, const struct elf_file *file, const char *table_name,
		      bool exported)
{
	GElf_Shdr table, section = { 0 };
	Elf_Data *data = elf_getdata(elf_file_section(file, table_name, &table), NULL);
	size_t section_index = SHN_UNDEF;
	GElf_Sym raw;

	for (int i = 0; data && gelf_getsym(data, i, &raw); i++) {
		if (raw.st_shndx != section_index &&
		    !gelf_getshdr(elf_getscn(file->elf, raw.st_shndx), &section))
			section.sh_flags = 0;
		section_index = raw.st_shndx;
		if (!(section.sh_flags & SHF_EXECINSTR) ||
		    raw.st_value - section.sh_addr >= section.sh_size)
			continue;

		uint64_t room = section.sh_addr + section.sh_size - raw.st_value;
		struct symbol symbol = {
			.address = raw.st_value,
			.size = raw.st_size ? MIN(raw.st_size, room) : room,
			.name = elf_strptr(file->elf, table.sh_link, raw.st_name),
			.rank = rank_of(&raw, exported),
			.unsized = !raw.st_size,
			.indirect = GELF_ST_TYPE(raw.st_info) == STT_GNU_IFUNC,
		};

		if (names_code(&raw, symbol.name))
			g_array_append_val(symbols, symbol);
	}
}

void symbols_add_tables(GArray *symbols, const struct elf_file *file)
{
	add_table(symbols, file, ".dynsym", true);
	add_table(symbols, file, ".symtab", false);
}

/* Among aliases of one rank: the fewest leading underscores, then the shortest name. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if (a->rank != b->rank || !a->name || !b->name)
		return (a->rank > b->rank) - (a->rank < b->rank);

	ssize_t order = (ssize_t)(strspn(a->name, "_") - strspn(b->name, "_"));

	if (!order)
		order = (ssize_t)(strlen(a->name) - strlen(b->name));
	return order ? (order > 0) - (order < 0) : strcmp(a->name, b->name);
}

/* A symbol inside a sized one is a label or a second entry, and gives way to it. */
void symbols_finish(GArray *symbols)
{
	struct symbol *list = (struct symbol *)symbols->data;
	uint32_t kept = 0;

	g_array_sort(symbols, compare_symbols);
	for (uint32_t i = 0; i < symbols->len; i++) {
		struct symbol *last = kept ? &list[kept - 1] : NULL;

		list[i].size = MIN(MIN(list[i].size, MAX_FUNCTION_SIZE), ~list[i].address);
		if (last && list[i].address - last->address < last->size) {
			if (!last->unsized || list[i].address == last->address)
				continue;
			last->size = list[i].address - last->address;
		}
		if (list[i].size)
			list[kept++] = list[i];
	}
	g_array_set_size(symbols, kept);
}

uint32_t symbols_search(const GArray *symbols, uint64_t address)
{
	uint32_t low = 0, high = symbols->len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct symbol *symbol = &g_array_index(symbols, struct symbol, middle);

		if (symbol->address + symbol->size > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct symbol *symbols_find(const GArray *symbols, uint64_t address)
{
	uint32_t at = symbols_search(symbols, address);
	const struct symbol *symbol =
		at < symbols->len ? &g_array_index(symbols, struct symbol, at) : NULL;

	return symbol && symbol->address <= address ? symbol : NULL;
}

/* Link-time optimisation numbers the static functions that it exports, anew in each build. */
static void cut_link_time_numbers(char *name)
{
	static const char *const marks[] = { ".lto_priv.", ".llvm." };

	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
		char *mark = strstr(name, marks[i]);
		const char *number = mark ? mark + strlen(marks[i]) : "";
		const char *rest = number + strspn(number, "0123456789");

		if (mark && rest > number)
			memmove(mark, rest, strlen(rest) + 1);
	}
}

/* Without parameters the demangler also drops the suffix, which tells a function's parts apart. */
char *symbol_demangle(const char *link_name)
{
	const char *version = strchrnul(link_name, '@');
	g_autofree char *bare = g_strndup(link_name, version - link_name);

	cut_link_time_numbers(bare);

	char *demangled = cplus_demangle(bare, DMGL_AUTO);
	const char *cold = demangled ? strstr(bare, COLD_SUFFIX) : NULL;
	char *name = g_strconcat(demangled ? demangled : bare, cold ? cold : "",
				 strcmp(version, "@plt") != 0 && demangled ? "" : version, NULL);

	free(demangled);
	return name;
}
