/* The bounds of functions from .eh_frame, which stripping leaves in place. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "binary/symbols.h"

/* The encoding of an FDE's addresses. Every compiler puts it last in the CIE's augmentation. */
static uint8_t encoding_of(const Dwarf_CIE *cie)
{
	return strchr(cie->augmentation, 'R') && cie->augmentation_data_size
		       ? cie->augmentation_data[cie->augmentation_data_size - 1]
		       : DW_EH_PE_omit;
}

static void add_entry(GArray *symbols, const Dwarf_FDE *fde, uint8_t encoding,
		      uint64_t field_address)
{
	struct {
		int32_t start;
		uint32_t size;
	} range;
	struct symbol symbol = { 0 };

	if (fde->end - fde->start < (ptrdiff_t)sizeof(range))
		return;
	memcpy(&range, fde->start, sizeof(range));
	symbol.size = range.size;
	if (encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		symbol.address = field_address + range.start;
	else if (encoding == DW_EH_PE_udata4)
		symbol.address = (uint32_t)range.start;
	if (symbol.address)
		g_array_append_val(symbols, symbol);
}

void symbols_add_unwound(GArray *symbols, const struct elf_file *file)
{
	g_autoptr(GHashTable) encodings = g_hash_table_new(NULL, NULL);
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame", &header), NULL);
	Dwarf_CFI_Entry entry;
	Dwarf_Off at = 0, next;

	for (; data && !dwarf_next_cfi(file->bytes, data, true, at, &next, &entry); at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			g_hash_table_insert(encodings, GSIZE_TO_POINTER(at),
					    GUINT_TO_POINTER(encoding_of(&entry.cie)));
			continue;
		}

		void *encoding =
			g_hash_table_lookup(encodings, GSIZE_TO_POINTER(entry.fde.CIE_pointer));

		add_entry(symbols, &entry.fde, GPOINTER_TO_UINT(encoding),
			  header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf));
	}
}
