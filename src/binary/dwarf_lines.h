/* Source lines and inlined functions, from DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf_file.h"
#include "binary/image.h"

/* The part of a file's DWARF that tells of lines, or NULL. */
Dwarf *dwarf_lines_open(const struct elf_file *file);

/* Fills in the line table of each of the image's functions that the DWARF describes. */
void dwarf_lines_read(struct image *image, Dwarf *dwarf, bool with_inlines);
