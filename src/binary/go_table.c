#include "binary/go_table.h"

#include <string.h>

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1
#define ENTRY_POINT_PREFIX "_rt0_"

/* The last five fields are where each part begins, counted from the header. */
struct header {
	uint32_t magic;
	uint8_t padding[2], address_unit, pointer_size;
	uint64_t nr_functions, nr_files, text_address;
	uint64_t names, unit_files, paths, programs, index;
};

/* The index ascends, and has one more entry than there are functions. */
struct index_entry {
	uint32_t text_offset;
	uint32_t description; /* counted from the index */
};

/* How a function's description begins, in every version. */
struct description {
	uint32_t text_offset, name, unused[3], file_program, line_program, nr_other_programs;
	uint32_t first_unit_file;
};

struct go_table {
	const uint8_t *bytes;
	size_t size;
	struct header header;
};

/* Gives zeros for what lies outside the table. */
static void fetch(const struct go_table *table, uint64_t at, void *out, size_t size)
{
	if (at <= table->size && size <= table->size - at)
		memcpy(out, table->bytes + at, size);
	else
		memset(out, 0, size);
}

static const char *text_at(const struct go_table *table, uint64_t at)
{
	return at < table->size && memchr(table->bytes + at, '\0', table->size - at)
		       ? (const char *)table->bytes + at
		       : NULL;
}

static struct index_entry entry_at(const struct go_table *table, uint64_t number)
{
	struct index_entry entry;

	fetch(table, table->header.index + number * sizeof(entry), &entry, sizeof(entry));
	return entry;
}

static struct description describe(const struct go_table *table, struct index_entry entry)
{
	struct description description;

	fetch(table, table->header.index + entry.description, &description, sizeof(description));
	return description;
}

static const char *name_of(const struct go_table *table, struct index_entry entry)
{
	return text_at(table, table->header.names + describe(table, entry).name);
}

/* The function that starts at this address. */
static bool find_entry(const struct go_table *table, uint64_t address, struct index_entry *entry)
{
	uint64_t offset = address - table->header.text_address;

	for (uint64_t low = 0, high = table->header.nr_functions; low < high;) {
		uint64_t middle = low + (high - low) / 2;

		*entry = entry_at(table, middle);
		if (entry->text_offset == offset)
			return true;
		if (entry->text_offset > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return false;
}

/* Newer versions leave the address out. It is that of .text, if the entry point bears that out. */
static bool find_text(struct go_table *table, const struct elf_file *file)
{
	struct index_entry entry;
	GElf_Ehdr program;
	GElf_Shdr text;

	if (!elf_file_section(file, ".text", &text) || !gelf_getehdr(file->elf, &program))
		return false;
	table->header.text_address = text.sh_addr;
	return find_entry(table, program.e_entry, &entry) &&
	       g_str_has_prefix(name_of(table, entry) ?: "", ENTRY_POINT_PREFIX);
}

static bool open_table(const struct elf_file *file, struct go_table *table)
{
	const struct header *header = &table->header;
	Elf_Data *data =
		elf_file_data(file, ".gopclntab") ?: elf_file_data(file, ".data.rel.ro.gopclntab");

	if (!data)
		return false;
	*table = (struct go_table){ .bytes = data->d_buf, .size = data->d_size };
	fetch(table, 0, &table->header, sizeof(table->header));
	return (header->magic == MAGIC_GO_1_18 || header->magic == MAGIC_GO_1_20) &&
	       header->pointer_size == sizeof(uint64_t) &&
	       header->nr_functions < table->size / sizeof(struct index_entry) &&
	       (header->text_address || find_text(table, file));
}

void go_table_add_symbols(GArray *symbols, const struct elf_file *file)
{
	struct go_table table;

	if (!open_table(file, &table))
		return;
	for (uint64_t i = 0; i < table.header.nr_functions; i++) {
		struct index_entry entry = entry_at(&table, i);
		struct symbol symbol = {
			.address = table.header.text_address + entry.text_offset,
			.size = entry_at(&table, i + 1).text_offset - entry.text_offset,
			.name = name_of(&table, entry),
		};

		if (symbol.name && *symbol.name && elf_file_code(file, symbol.address, symbol.size))
			g_array_append_val(symbols, symbol);
	}
}

/* Runs a "program": pairs of a change of value, and the length of code that has the new value. */
struct run {
	uint64_t at;
	uint64_t end; /* of the code that has the value, counted from the function's address */
	uint32_t value;
};

static struct run start_run(const struct go_table *table, uint32_t program)
{
	return (struct run){ .at = table->header.programs + program, .value = -1 };
}

static uint32_t take_number(const struct go_table *table, uint64_t *at)
{
	uint32_t number = 0;

	for (int shift = 0; shift < 32 && *at < table->size; shift += 7) {
		uint8_t byte = table->bytes[(*at)++];

		number |= (byte & 0x7fU) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

/* Goes on to the value at this offset. False if the program ends before that. */
static bool advance(const struct go_table *table, struct run *run, uint64_t offset)
{
	for (bool first = !offset; run->end <= offset; first = false) {
		uint32_t change = take_number(table, &run->at);

		if (!change && !first)
			return false;
		run->value += change & 1 ? ~(change >> 1) : change >> 1;
		run->end += (uint64_t)take_number(table, &run->at) * table->header.address_unit;
	}
	return true;
}

static const char *path_of(const struct go_table *table, uint64_t unit_file)
{
	uint32_t path;

	fetch(table, table->header.unit_files + unit_file * sizeof(path), &path, sizeof(path));
	return text_at(table, table->header.paths + path);
}

static void read_function(const struct go_table *table, const struct description *description,
			  struct image *image, struct known_function *known)
{
	GArray *starts = g_array_new(false, false, sizeof(uint32_t));
	GArray *lines = g_array_new(false, false, sizeof(struct source_line));
	struct run file = start_run(table, description->file_program);
	struct run line = start_run(table, description->line_program);

	for (uint32_t start = 0; start < known->function.size && advance(table, &file, start) &&
				 advance(table, &line, start);
	     start = MIN(MIN(file.end, line.end), known->function.size)) {
		const char *path = path_of(table, description->first_unit_file + file.value);
		struct source_line row = { .file = image_name(image, path), .line = line.value };

		g_array_append_val(starts, start);
		g_array_append_val(lines, row);
	}
	known->table.nr_rows = starts->len;
	known->table.starts = (uint32_t *)g_array_free(starts, false);
	known->table.lines = (struct source_line *)g_array_free(lines, false);
}

void go_table_read_lines(struct image *image, const struct elf_file *file)
{
	struct go_table table;
	struct index_entry entry;

	if (!open_table(file, &table))
		return;
	for (uint32_t i = 0; i < image->functions->len; i++) {
		struct known_function *known = image->functions->pdata[i];

		if (known->table.nr_rows || known->function.size > MAX_CODE_SIZE ||
		    !find_entry(&table, known->function.address, &entry))
			continue;

		struct description description = describe(&table, entry);

		if (description.file_program && description.line_program)
			read_function(&table, &description, image, known);
	}
}
