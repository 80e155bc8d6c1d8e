/*
 * Rows as compact JSON that can stand inside a <script>. A report's own JSON repeats every key and
 * name in every row, which would take a browser too long to read.
 */
#pragma once

#include <stdio.h>

#include "output/field.h"

/* Begins an object. */
struct packer *packer_new(FILE *out);
/* Adds the members "places" and "strings", to which rows refer, and ends the object. */
void packer_finish(struct packer *packer);

void pack_text(struct packer *packer, const char *key, const char *text);
void pack_flag(struct packer *packer, const char *key, bool flag);
/*
 * A FIELD_PLACE named N becomes the two values Nplace and Noffset. Addresses after it in the row
 * are written as offsets from the start of that place's function.
 */
void pack_rows(struct packer *packer, const char *key, const struct field *fields,
	       const GPtrArray *rows);

/* The rows of an array, for pack_rows(). The caller frees. */
GPtrArray *pack_pointers(const GArray *rows);
