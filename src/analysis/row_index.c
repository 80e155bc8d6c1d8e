#include "analysis/row_index.h"

static int compare_entries(const void *left, const void *right)
{
	const struct row_entry *a = left, *b = right;

	if (a->binary != b->binary)
		return (uintptr_t)a->binary < (uintptr_t)b->binary ? -1 : 1;
	return (a->address > b->address) - (a->address < b->address);
}

GArray *row_index_new(const GArray *rows, size_t address_offset)
{
	GArray *index = g_array_sized_new(false, false, sizeof(struct row_entry), rows->len + 1);

	for (uint32_t i = 0; i < rows->len; i++) {
		const struct row *row = row_at(rows, i);
		const uint64_t *address = (const uint64_t *)((const char *)row + address_offset);
		struct row_entry entry = { row->place.binary, *address, row };

		g_array_append_val(index, entry);
	}
	g_array_sort(index, compare_entries);
	return index;
}

struct row_range row_index_find(const GArray *index, const struct binary *binary, uint64_t low,
				uint64_t high)
{
	const struct row_entry *first = (const struct row_entry *)index->data;
	const struct row_entry *last = first + index->len, *end = last;
	struct row_entry key = { binary, low, NULL };

	while (first < end) {
		const struct row_entry *middle = first + (end - first) / 2;

		if (compare_entries(middle, &key) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	while (end < last && end->binary == binary && end->address <= high)
		end++;
	return (struct row_range){ first, end };
}
