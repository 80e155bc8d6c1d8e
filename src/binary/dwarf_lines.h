/* Source lines and inlined functions, from DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/image.h"

/* Fills in the line table of each of the image's functions that the DWARF describes. */
void dwarf_lines_read(struct image *image, Dwarf *dwarf, bool with_inlines);
