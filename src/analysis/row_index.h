/* Finds a view's rows by address. */
#pragma once

#include "analysis/row.h"

struct row_entry {
	const struct binary *binary;
	uint64_t address;
	const void *row;
};

#define BY_PLACE offsetof(struct row, place.address)

/* Orders rows by the address at this offset in each; the caller frees it with g_array_unref(). */
GArray *row_index_new(const GArray *rows, size_t address_offset);

struct row_range {
	const struct row_entry *first, *end;
};

/* The rows from one address to another, inclusive. Those of one address keep their order. */
struct row_range row_index_find(const GArray *index, const struct binary *binary, uint64_t low,
				uint64_t high);
