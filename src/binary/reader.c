/* Nothing here is freed unless that saves memory along the way: the child ends when it is done. */
#include "binary/reader.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <zlib.h>

#include "binary/dwarf_lines.h"
#include "binary/go_table.h"
#include "binary/sandbox.h"
#include "binary/symbol_text.h"

struct reader {
	const struct resolve_request *request;
	unsigned int want;
	struct binary *result;
	struct elf_file *main, *debug;
	uint32_t link_checksum;
	uint64_t shift; /* from the addresses of a kernel's file to those of the boot */
	GArray *symbols, *unwound;
};

static int ask(const struct file_question *question)
{
	return sandbox_ask(question, sizeof(*question));
}

/* Returns the next file offered that judge() has nothing against, or NULL. */
static struct elf_file *next_file(struct reader *reader, struct file_question *question,
				  enum refusal (*judge)(struct reader *reader,
							const struct elf_file *file))
{
	question->refusal = REFUSAL_NONE;
	for (int fd; (fd = ask(question)) >= 0;) {
		struct elf_file *file = elf_file_open(fd);

		if (!file)
			question->refusal = REFUSAL_NOT_ELF;
		else if (question->build_id.size &&
			 !build_id_equal(&question->build_id, &file->build_id))
			question->refusal = REFUSAL_BUILD_ID;
		else
			question->refusal = judge ? judge(reader, file) : REFUSAL_NONE;
		if (!question->refusal)
			return file;
		if (file)
			question->refused_id = file->build_id;
		elf_file_free(file);
	}
	return NULL;
}

static enum refusal judge_main(struct reader *reader, const struct elf_file *file)
{
	const struct binary *binary = reader->request->binary;
	uint64_t known = binary->image->fingerprint;

	if (!elf_file_has_code(file))
		return REFUSAL_NO_CODE;
	if (binary->fd >= 0 && known)
		return REFUSAL_NONE;
	reader->result->image->fingerprint = elf_file_fingerprint(file);
	if (binary->image->found && known != reader->result->image->fingerprint)
		return REFUSAL_OTHER_CODE;
	return REFUSAL_NONE;
}

/* A build ID has been compared already. Without one there is the link's checksum, or the code. */
static enum refusal judge_debug(struct reader *reader, const struct elf_file *file)
{
	if (reader->main->build_id.size ||
	    (elf_file_has_code(file)
		     ? elf_file_fingerprint(file) == elf_file_fingerprint(reader->main)
		     : crc32_z(0, file->bytes, file->size) == reader->link_checksum))
		return REFUSAL_NONE;
	return REFUSAL_CHECKSUM;
}

static bool has_symbols(const struct elf_file *file)
{
	return file && elf_file_section(file, ".symtab", NULL);
}

static bool wants_lines(const struct reader *reader)
{
	return reader->want & (WANT_LINES | WANT_INLINES);
}

/* Collects symbols from the files offered, until they and the DWARF, if wanted, are in hand. */
static void find_debug_files(struct reader *reader)
{
	struct file_question question = { .role = ROLE_DEBUG, .build_id = reader->main->build_id };
	const char *link = dwelf_elf_gnu_debuglink(reader->main->elf, &reader->link_checksum);
	struct elf_file *file = reader->main;
	bool named = false;

	g_strlcpy(question.link, link ? link : "", sizeof(question.link));
	do {
		if (file == reader->main || (!named && has_symbols(file)))
			symbols_add_tables(reader->symbols, file);
		named |= has_symbols(file);
		if (!reader->debug && elf_file_has_dwarf(file))
			reader->debug = file;
	} while ((!named || (wants_lines(reader) && !reader->debug)) &&
		 (file = next_file(reader, &question, judge_debug)));

	if (named)
		return;
	go_table_add_symbols(reader->symbols, reader->main);
	file = elf_file_mini_debug(reader->main);
	if (file)
		symbols_add_tables(reader->symbols, file);
}

static void move_functions(struct image *image, uint64_t shift)
{
	for (uint32_t i = 0; i < image->functions->len; i++)
		((struct known_function *)image->functions->pdata[i])->function.address += shift;
}

static void read_dwarf(struct reader *reader)
{
	Dwarf *dwarf = dwarf_lines_open(reader->debug);
	struct file_question question = { .role = ROLE_SHARED };
	const char *shared_name;
	const void *shared_id;

	if (!dwarf)
		return;

	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &shared_name, &shared_id);

	if (size > 0) {
		question.build_id.size = MIN(size, BUILD_ID_MAX);
		memcpy(question.build_id.bytes, shared_id, question.build_id.size);
		g_strlcpy(question.link, shared_name, sizeof(question.link));

		struct elf_file *shared = next_file(reader, &question, NULL);

		if (shared)
			dwarf_setalt(dwarf, dwarf_lines_open(shared));
	}
	move_functions(reader->result->image, -reader->shift);
	dwarf_lines_read(reader->result->image, dwarf, reader->want & WANT_INLINES);
	move_functions(reader->result->image, reader->shift);
}

static const struct symbol *find_unwound(struct reader *reader, uint64_t address)
{
	if (!reader->unwound) {
		reader->unwound = symbols_new();
		if (reader->main && reader->result->kind != BINARY_KERNEL)
			symbols_add_unwound(reader->unwound, reader->main);
		symbols_finish(reader->unwound);
	}
	return symbols_find(reader->unwound, address);
}

/* Cuts a nameless range down to the gap between symbols that holds the address. */
static void avoid_symbols(const GArray *symbols, uint64_t address, struct symbol *range)
{
	uint64_t start = range->address, end = start + range->size;
	const struct symbol *list = (const struct symbol *)symbols->data;
	uint32_t next = symbols_search(symbols, address);

	if (next)
		start = MAX(start, list[next - 1].address + list[next - 1].size);
	if (next < symbols->len)
		end = MIN(end, list[next].address);
	*range = (struct symbol){ .address = start, .size = end - start };
}

/* A symbol without a size would otherwise lend its name to the nameless functions after it. */
static void bound_unsized_symbols(struct reader *reader)
{
	for (uint32_t i = 0; i < reader->symbols->len; i++) {
		struct symbol *symbol = &g_array_index(reader->symbols, struct symbol, i);

		if (!symbol->unsized)
			continue;

		const struct symbol *range = find_unwound(reader, symbol->address);
		uint32_t next = symbols_search(reader->unwound, symbol->address);

		if (range)
			symbol->size =
				MIN(symbol->size, range->address + range->size - symbol->address);
		else if (next < reader->unwound->len)
			symbol->size =
				MIN(symbol->size,
				    g_array_index(reader->unwound, struct symbol, next).address -
					    symbol->address);
	}
}

static void add_function(struct reader *reader, const struct symbol *symbol)
{
	struct image *image = reader->result->image;
	struct function function = { .address = symbol->address, .size = symbol->size };

	if (symbol->name) {
		g_autofree char *name = symbol_demangle(symbol->name);

		function.name = image_name(image, name);
		function.link_name = image_name(image, symbol->name);
	}
	if (reader->main && (reader->want & WANT_CODE) && function.size <= MAX_CODE_SIZE)
		function.code = elf_file_code(reader->main, function.address - reader->shift,
					      function.size);
	image_append(image, &function)->sought = reader->want;
}

static int compare_addresses(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void add_functions(struct reader *reader)
{
	const struct resolve_request *request = reader->request;
	uint64_t *addresses = g_new(uint64_t, request->nr_offsets + 1), end = 0;

	for (size_t i = 0; i < request->nr_offsets; i++)
		addresses[i] = binary_address(reader->result, request->offsets[i]);
	qsort(addresses, request->nr_offsets, sizeof(*addresses), compare_addresses);
	for (size_t i = 0; i < request->nr_offsets; i++) {
		if (addresses[i] < end)
			continue;

		const struct symbol *symbol = symbols_find(reader->symbols, addresses[i]);
		struct symbol range;

		if (!symbol && (symbol = find_unwound(reader, addresses[i]))) {
			range = *symbol;
			avoid_symbols(reader->symbols, addresses[i], &range);
			symbol = &range;
		}
		if (symbol) {
			add_function(reader, symbol);
			end = symbol->address + symbol->size;
		}
	}
}

/* A saved profile has the layout and the code, so a debug file is of use without its binary. */
static bool read_debug_file_alone(struct reader *reader)
{
	const struct binary *binary = reader->request->binary;
	const struct image *saved = binary->image;
	struct file_question question = { .role = ROLE_DEBUG, .build_id = binary->build_id };

	if (!saved->saved || !saved->found || !binary->build_id.size)
		return false;
	reader->debug = next_file(reader, &question, NULL);
	if (!reader->debug)
		return false;
	reader->want &= ~WANT_CODE;
	g_array_append_vals(reader->result->image->segments, saved->segments->data,
			    saved->segments->len);
	symbols_add_tables(reader->symbols, reader->debug);
	symbols_finish(reader->symbols);
	bound_unsized_symbols(reader);
	return true;
}

static bool read_elf(struct reader *reader)
{
	const struct binary *binary = reader->request->binary;
	struct file_question question = { .role = ROLE_MAIN };
	struct image *image = reader->result->image;

	/* The file that was mapped is the right one, whatever was said of it. */
	if (binary->fd < 0 || binary->image->found)
		question.build_id = binary->build_id;
	reader->main = next_file(reader, &question, judge_main);
	if (!reader->main)
		return read_debug_file_alone(reader);
	reader->result->arch = reader->main->arch;
	reader->result->build_id = reader->main->build_id;
	g_array_append_vals(image->segments, reader->main->segments->data,
			    reader->main->segments->len);
	find_debug_files(reader);
	symbols_add_plt(reader->symbols, reader->main);
	symbols_finish(reader->symbols);
	bound_unsized_symbols(reader);
	return true;
}

static bool read_jit_map(struct reader *reader)
{
	const struct resolve_request *request = reader->request;
	int fd = ask(&(struct file_question){ .role = ROLE_MAIN });

	if (fd < 0)
		return false;
	symbols_add_jit_map(reader->symbols, fd, request->offsets, request->nr_offsets,
			    reader->result->image->strings);
	return true;
}

static uint64_t address_of(const GArray *symbols, const char *name)
{
	for (uint32_t i = 0; i < symbols->len; i++)
		if (!strcmp(g_array_index(symbols, struct symbol, i).name, name))
			return g_array_index(symbols, struct symbol, i).address;
	return 0;
}

/* Moves symbols to where the profiled boot had them, and takes them. False if they lack _text. */
static bool add_kernel_symbols(struct reader *reader, GArray *symbols)
{
	uint64_t *boot_text = &reader->result->image->fingerprint;
	uint64_t text = address_of(symbols, "_text");

	text = text ? text : address_of(symbols, "_stext");
	if (!text)
		return false;
	*boot_text = *boot_text ? *boot_text : text;
	reader->shift = *boot_text - text;
	for (uint32_t i = 0; i < symbols->len; i++)
		g_array_index(symbols, struct symbol, i).address += reader->shift;
	g_array_append_vals(reader->symbols, symbols->data, symbols->len);
	return true;
}

static enum refusal judge_vmlinux(struct reader *reader, const struct elf_file *file)
{
	g_autoptr(GArray) symbols = symbols_new();

	symbols_add_tables(symbols, file);
	return reader->result->image->fingerprint && add_kernel_symbols(reader, symbols)
		       ? REFUSAL_NONE
		       : REFUSAL_NO_TEXT;
}

/* kallsyms has the modules too. vmlinux, in the role of a debug file, adds lines and code. */
static bool read_kernel(struct reader *reader)
{
	const struct binary *binary = reader->request->binary;
	struct file_question question = { .role = ROLE_MAIN, .build_id = binary->build_id };
	struct image *image = reader->result->image;

	image->fingerprint = binary->image->fingerprint;
	for (int fd; !reader->symbols->len && (fd = ask(&question)) >= 0;) {
		g_autoptr(GArray) symbols = symbols_new();

		symbols_add_kallsyms(symbols, fd, image->strings);
		question.refusal =
			add_kernel_symbols(reader, symbols) ? REFUSAL_NONE : REFUSAL_HIDDEN;
	}
	question.role = ROLE_DEBUG;
	reader->debug = next_file(reader, &question, judge_vmlinux);
	if (reader->debug && elf_file_has_code(reader->debug)) {
		reader->main = reader->debug;
		reader->result->arch = reader->main->arch;
	}
	symbols_finish(reader->symbols);
	return reader->symbols->len;
}

GBytes *reader_read(const struct resolve_request *request, unsigned int want)
{
	static bool (*const read_symbols[])(struct reader *) = {
		[BINARY_FILE] = read_elf,
		[BINARY_VDSO] = read_elf,
		[BINARY_KERNEL] = read_kernel,
		[BINARY_ANON] = read_jit_map,
	};
	enum binary_kind kind = request->binary->kind;
	struct reader reader = { .request = request,
				 .want = want,
				 .result = binary_new(kind, ""),
				 .symbols = symbols_new() };
	struct resolve_request answer = { reader.result, request->offsets, request->nr_offsets };

	if (!read_symbols[kind](&reader))
		return NULL;
	reader.result->image->found = true;
	add_functions(&reader);
	if (reader.debug && wants_lines(&reader) && reader.result->image->functions->len)
		read_dwarf(&reader);
	if (reader.main && wants_lines(&reader))
		go_table_read_lines(reader.result->image, reader.main);
	return binary_pack(&answer, true);
}

GBytes *reader_identify(void)
{
	struct file_question question = { .role = ROLE_MAIN };
	const struct elf_file *file = next_file(NULL, &question, NULL);

	return file ? g_bytes_new(&file->build_id, sizeof(file->build_id)) : NULL;
}
