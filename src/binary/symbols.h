/* Lists of the places where functions lie, from each source that tells of them. */
#pragma once

#include "binary/elf_file.h"

struct symbol {
	uint64_t address, size;
	const char *name; /* NULL if unknown; belongs to the file, or lasts as long as the child */
	uint32_t rank;	  /* among symbols at one address, the lowest wins */
	bool unsized;	  /* size is only a limit: the function ends where the next begins */
	bool indirect;	  /* it returns the function to use (GNU ifunc) */
};

/* Lists are GArrays of struct symbol. */
GArray *symbols_new(void);
void symbols_add_tables(GArray *symbols, const struct elf_file *file);
/* Call it after the tables, which name the targets of the stubs for indirect functions. */
void symbols_add_plt(GArray *symbols, const struct elf_file *file);
/* The nameless functions that .eh_frame describes. */
void symbols_add_unwound(GArray *symbols, const struct elf_file *file);

/* Sorts the list and makes its symbols disjoint, for symbols_find(). */
void symbols_finish(GArray *symbols);
/* The index of the first symbol that ends above the address. */
uint32_t symbols_search(const GArray *symbols, uint64_t address);
const struct symbol *symbols_find(const GArray *symbols, uint64_t address);

/* The name of a C++ or Rust function as perf shows it, or else a copy. Caller frees. */
char *symbol_demangle(const char *link_name);
