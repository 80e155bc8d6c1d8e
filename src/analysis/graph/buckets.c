#include "analysis/graph/buckets.h"

static uint32_t key_of(const void *elements, size_t size, size_t offset, uint32_t index)
{
	return *(const uint32_t *)((const char *)elements + index * size + offset);
}

struct buckets buckets_new(const void *elements, size_t size, size_t offset, uint32_t nr,
			   uint32_t nr_keys)
{
	uint32_t *starts = g_new0(uint32_t, (size_t)nr_keys + 1);
	uint32_t *items = g_new(uint32_t, (size_t)nr + 1);

	for (uint32_t i = 0; i < nr; i++)
		if (key_of(elements, size, offset, i) != NO_INDEX)
			starts[key_of(elements, size, offset, i)]++;
	for (uint32_t key = 0; key < nr_keys; key++)
		starts[key + 1] += starts[key];
	for (uint32_t i = nr; i--;)
		if (key_of(elements, size, offset, i) != NO_INDEX)
			items[--starts[key_of(elements, size, offset, i)]] = i;
	return (struct buckets){ starts, items };
}

void buckets_free(struct buckets *buckets)
{
	g_free(buckets->starts);
	g_free(buckets->items);
}
