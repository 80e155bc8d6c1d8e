#include "binary/symbol_text.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "binary/image.h"

/* Behind any symbol of an ELF file. */
#define KALLSYMS_RANK 256
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* kallsyms gives no sizes, and what follows the last function of a module is not its code. */
#define MAX_KERNEL_FUNCTION_SIZE (64U << 10)

/* Of a longer JIT map, only the end is read. */
#define MAX_JIT_MAP_SIZE (256L << 20)
#define MAX_LINE_SIZE (MAX_NAME_LENGTH + 64)

static ssize_t read_descriptor(void *fd, char *data, size_t size)
{
	return read(*(int *)fd, data, size);
}

/* fdopen() needs fcntl(), which the sandbox refuses. */
static FILE *open_stream(int *fd)
{
	return fopencookie(fd, "r", (cookie_io_functions_t){ .read = read_descriptor });
}

/* Keeps the start of a line that is too long. Such a line reaches the buffer's last byte. */
static bool next_line(FILE *file, char line[MAX_LINE_SIZE])
{
	line[MAX_LINE_SIZE - 1] = '\n';
	if (!fgets_unlocked(line, MAX_LINE_SIZE, file))
		return false;
	if (!line[MAX_LINE_SIZE - 1])
		for (int byte = (uint8_t)line[MAX_LINE_SIZE - 2]; byte != '\n' && byte != EOF;)
			byte = getc_unlocked(file);
	return true;
}

/* Reads a hexadecimal number and the blanks after it. */
static bool take_number(char **text, uint64_t *number)
{
	char *end;

	if (!g_ascii_isxdigit(**text))
		return false;
	*number = strtoull(*text, &end, 16);
	*text = end + strspn(end, " \t");
	return *text > end;
}

void symbols_add_kallsyms(GArray *symbols, int fd, GStringChunk *names)
{
	FILE *file = open_stream(&fd);
	char line[MAX_LINE_SIZE];

	while (next_line(file, line)) {
		struct symbol symbol = { .size = MAX_KERNEL_FUNCTION_SIZE, .unsized = true };
		char *at = line;

		if (!take_number(&at, &symbol.address) || !symbol.address || !at[0] ||
		    !strchr("tTwW", at[0]) || at[1] != ' ')
			continue;
		symbol.rank = KALLSYMS_RANK + (at[0] != 'T');
		symbol.name =
			g_string_chunk_insert_len(names, at + 2, (ssize_t)strcspn(at + 2, " \t\n"));
		g_array_append_val(symbols, symbol);
	}
	fclose(file);
}

static size_t first_not_below(const uint64_t *addresses, size_t nr, uint64_t address)
{
	size_t low = 0;

	while (low < nr) {
		size_t middle = low + (nr - low) / 2;

		if (addresses[middle] >= address)
			nr = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool parse_jit_line(char *line, struct symbol *symbol)
{
	if (g_str_has_prefix(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	g_strstrip(line);
	if (!take_number(&line, &symbol->address) || !take_number(&line, &symbol->size))
		return false;
	symbol->name = line;
	return symbol->size && symbol->size <= MIN(MAX_FUNCTION_SIZE, ~symbol->address);
}

/* Takes a newer function's range out of the older ones, which are ascending and disjoint. */
static void make_room(GTree *functions, const struct symbol *newer)
{
	uint64_t end = newer->address + newer->size;
	GTreeNode *node;

	/* Keys are the ends, so this finds the lowest function that ends above the start. */
	while ((node = g_tree_upper_bound(functions, GSIZE_TO_POINTER(newer->address)))) {
		struct symbol *older = g_tree_node_value(node);
		uint64_t older_end = older->address + older->size;

		if (older->address >= end)
			return;
		if (older->address < newer->address) {
			struct symbol *head = g_memdup2(older, sizeof(*older));

			head->size = newer->address - older->address;
			g_tree_insert(functions, GSIZE_TO_POINTER(newer->address), head);
		}
		older->address = end;
		older->size = older_end - end;
		if (older_end <= end)
			g_tree_remove(functions, GSIZE_TO_POINTER(older_end));
	}
}

static int compare_ends(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void symbols_add_jit_map(GArray *symbols, int fd, const uint64_t *addresses, size_t nr,
			 GStringChunk *names)
{
	g_autoptr(GTree) functions = g_tree_new_full(compare_ends, NULL, NULL, g_free);
	off_t skipped = lseek(fd, 0, SEEK_END) - MAX_JIT_MAP_SIZE;
	FILE *file = open_stream(&fd);
	char line[MAX_LINE_SIZE];

	lseek(fd, MAX(skipped, 0), SEEK_SET);
	if (skipped > 0)
		next_line(file, line);
	while (next_line(file, line)) {
		struct symbol symbol = { 0 };

		if (!parse_jit_line(line, &symbol))
			continue;

		size_t first = first_not_below(addresses, nr, symbol.address);

		make_room(functions, &symbol);
		if (first == nr || addresses[first] - symbol.address >= symbol.size)
			continue;
		symbol.name = g_string_chunk_insert_const(names, symbol.name);
		g_tree_insert(functions, GSIZE_TO_POINTER(symbol.address + symbol.size),
			      g_memdup2(&symbol, sizeof(symbol)));
	}
	fclose(file);
	for (GTreeNode *node = g_tree_node_first(functions); node; node = g_tree_node_next(node))
		g_array_append_vals(symbols, g_tree_node_value(node), 1);
}
