/* Symbols that come as lines of text. Names are kept in `names`. */
#pragma once

#include "binary/symbols.h"

/* Reads /proc/kallsyms, or a copy. Adds nothing if the addresses are hidden. */
void symbols_add_kallsyms(GArray *symbols, int fd, GStringChunk *names);

/*
 * Reads a perf-PID.map, of lines "START SIZE NAME", keeping the functions that hold any of these
 * ascending addresses. Where a later function overlaps an earlier one, it has replaced it.
 */
void symbols_add_jit_map(GArray *symbols, int fd, const uint64_t *addresses, size_t nr,
			 GStringChunk *names);
