#include "binary/elf_file.h"

#include <lzma.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "binary/image.h"

#define MAX_CHECKED_SIZE (1U << 30)
#define MAX_MINI_DEBUG_SIZE (256U << 20)

static const uint8_t *bytes_at(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->size && size <= file->size - offset ? file->bytes + offset : NULL;
}

static size_t padded(uint32_t size)
{
	return ((size_t)size + 3) / 4 * 4;
}

void build_id_from_notes(const uint8_t *notes, size_t size, struct build_id *id)
{
	Elf32_Nhdr note;

	for (size_t at = 0; notes && at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));

		size_t name = at + sizeof(note), value = name + padded(note.n_namesz);

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    value + note.n_descsz <= size &&
		    !memcmp(notes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			/* The kernel and perf keep no more of a longer one either. */
			id->size = MIN(note.n_descsz, BUILD_ID_MAX);
			memcpy(id->bytes, notes + value, id->size);
			return;
		}
		at = value + padded(note.n_descsz);
	}
}

static enum arch arch_of(const GElf_Ehdr *header)
{
	switch (header->e_machine) {
	case EM_X86_64:
		return ARCH_X86_64;
	case EM_386:
		return ARCH_X86_32;
	case EM_AARCH64:
		return ARCH_ARM64;
	default:
		return ARCH_UNKNOWN;
	}
}

/* A debug file's program headers may point at nothing, so its note's section comes first. */
static void read_headers(struct elf_file *file)
{
	Elf_Data *note = elf_file_data(file, ".note.gnu.build-id");
	GElf_Phdr header;

	if (note)
		build_id_from_notes(note->d_buf, note->d_size, &file->build_id);
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(file->elf, i, &header); i++) {
		struct segment segment = { header.p_offset, header.p_vaddr, header.p_filesz,
					   header.p_flags & PF_X };

		if (header.p_type == PT_LOAD)
			g_array_append_val(file->segments, segment);
		else if (header.p_type == PT_NOTE && !file->build_id.size)
			build_id_from_notes(bytes_at(file, header.p_offset, header.p_filesz),
					    header.p_filesz, &file->build_id);
	}
}

static struct elf_file *wrap(Elf *elf)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header)) {
		elf_end(elf);
		return NULL;
	}

	struct elf_file *file = g_new0(struct elf_file, 1);

	file->elf = elf;
	file->bytes = (const uint8_t *)elf_rawfile(elf, &file->size);
	file->arch = arch_of(&header);
	file->segments = g_array_new(false, false, sizeof(struct segment));
	read_headers(file);
	return file;
}

struct elf_file *elf_file_open(int fd)
{
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (elf && elf_cntl(elf, ELF_C_FDREAD))
		g_clear_pointer(&elf, elf_end);
	close(fd);
	return wrap(elf);
}

struct elf_file *elf_file_from_memory(void *bytes, size_t size)
{
	return wrap(elf_memory(bytes, size));
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	g_array_unref(file->segments);
	g_free(file);
}

static Elf_Scn *find_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) &&
		    !g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name))
			return section;
	return NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unused;

	header = header ? header : &unused;

	Elf_Scn *section = find_section(file, name, header);

	return section && header->sh_type != SHT_NOBITS ? section : NULL;
}

Elf_Data *elf_file_data(const struct elf_file *file, const char *name)
{
	Elf_Data *data = elf_getdata(elf_file_section(file, name, NULL), NULL);

	return data && data->d_buf ? data : NULL;
}

/* The segment that is mapped as code, if all of it is in the file. */
static const struct segment *code_segment(const struct elf_file *file)
{
	for (uint32_t i = 0; i < file->segments->len; i++) {
		const struct segment *segment = &g_array_index(file->segments, struct segment, i);

		if (segment->executable && segment->size)
			return bytes_at(file, segment->offset, segment->size) ? segment : NULL;
	}
	return NULL;
}

bool elf_file_has_code(const struct elf_file *file)
{
	GElf_Shdr text;

	return code_segment(file) &&
	       !(find_section(file, ".text", &text) && text.sh_type == SHT_NOBITS);
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_line", NULL) ||
	       elf_file_section(file, ".zdebug_line", NULL);
}

const uint8_t *elf_file_code(const struct elf_file *file, uint64_t address, uint64_t size)
{
	for (uint32_t i = 0; i < file->segments->len; i++) {
		const struct segment *segment = &g_array_index(file->segments, struct segment, i);
		uint64_t at = address - segment->address;

		if (at < segment->size && size <= segment->size - at)
			return bytes_at(file, segment->offset + at, size);
	}
	return NULL;
}

/* By section where there are any: strip rewrites the headers and padding that a segment holds. */
uint64_t elf_file_fingerprint(const struct elf_file *file)
{
	const struct segment *segment = code_segment(file);
	GElf_Shdr text;

	if (!elf_file_section(file, ".text", &text) ||
	    !bytes_at(file, text.sh_offset, text.sh_size))
		text = segment ? (GElf_Shdr){ .sh_offset = segment->offset,
					      .sh_addr = segment->address,
					      .sh_size = segment->size }
			       : (GElf_Shdr){ 0 };

	uint64_t place[] = { text.sh_offset, text.sh_addr, text.sh_size };

	return (crc32_z(0, (const uint8_t *)place, sizeof(place)) | 1) << 32 |
	       crc32_z(0, file->bytes + text.sh_offset, MIN(text.sh_size, MAX_CHECKED_SIZE));
}

struct elf_file *elf_file_mini_debug(const struct elf_file *file)
{
	Elf_Data *packed = elf_file_data(file, ".gnu_debugdata");
	uint64_t memory_limit = UINT64_MAX;
	size_t taken = 0, size = 0;

	if (!packed)
		return NULL;

	/* Only the pages that are written cost anything. They last as long as the child. */
	uint8_t *bytes = g_malloc(MAX_MINI_DEBUG_SIZE);

	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &taken, packed->d_size,
				      bytes, &size, MAX_MINI_DEBUG_SIZE) == LZMA_OK)
		return elf_file_from_memory(bytes, size);
	g_free(bytes);
	return NULL;
}
