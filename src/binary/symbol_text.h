/* Symbols that come as lines of text. Names are kept in `names`. */
#pragma once

#include <stdio.h>

#include "binary/symbols.h"

/* Reads /proc/kallsyms. Returns the address of _text, or 0 if addresses are hidden from us. */
uint64_t symbols_add_kallsyms(GArray *symbols, FILE *file, GStringChunk *names);

/*
 * Reads a perf-PID.map, of lines "START SIZE NAME", keeping the functions that hold any of these
 * ascending addresses. Where a later function overlaps an earlier one, it has replaced it.
 */
void symbols_add_jit_map(GArray *symbols, FILE *file, const uint64_t *addresses, size_t nr,
			 GStringChunk *names);
