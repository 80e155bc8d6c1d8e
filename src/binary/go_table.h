/* The table of functions and lines that Go's runtime needs, and that stripping therefore leaves. */
#pragma once

#include "binary/image.h"
#include "binary/symbols.h"

/* Each does nothing unless the file is a 64-bit program from Go 1.18 or later. */
void go_table_add_symbols(GArray *symbols, const struct elf_file *file);
/* Fills in the line table of each of the image's functions that has none. */
void go_table_read_lines(struct image *image, const struct elf_file *file);
