/* A perf-PID.map, and the same bytes as kallsyms. */
#include <sys/mman.h>
#include <unistd.h>

#include "binary/symbol_text.h"
#include "support/fuzz.h"

static void check_disjoint(const GArray *symbols)
{
	uint64_t end = 0;

	for (uint32_t i = 0; i < symbols->len; i++) {
		const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

		if (symbol->address < end || symbol->address + symbol->size <= symbol->address)
			abort();
		end = symbol->address + symbol->size;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint64_t sampled[] = { 0, 1, 0x10, 0x100, 0x1000, 0x1010, UINT64_MAX - 1 };
	g_autoptr(GStringChunk) names = g_string_chunk_new(64);
	g_autoptr(GArray) symbols = symbols_new();
	int fd = memfd_create("map", 0);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	symbols_add_jit_map(symbols, fd, sampled, G_N_ELEMENTS(sampled), names);
	check_disjoint(symbols);
	lseek(fd, 0, SEEK_SET);
	symbols_add_kallsyms(symbols, fd, names);
	symbols_finish(symbols);
	check_disjoint(symbols);
	close(fd);
	return 0;
}
