/* The indexes of an array's elements, grouped by a small key: a counting sort. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX

struct buckets {
	uint32_t *starts; /* where each key's items begin, and where the last key's end */
	uint32_t *items;
};

/* Each element has a uint32_t key at `offset`. One whose key is NO_INDEX is left out. */
struct buckets buckets_new(const void *elements, size_t size, size_t offset, uint32_t nr,
			   uint32_t nr_keys);
void buckets_free(struct buckets *buckets);

#define BUCKETS_BY(elements, member, nr, nr_keys)                                                  \
	buckets_new(elements, sizeof(*(elements)), offsetof(typeof(*(elements)), member), nr,      \
		    nr_keys)

#define AUTO_BUCKETS __attribute__((cleanup(buckets_free))) struct buckets

/* The indexes under one key, in ascending order. */
#define buckets_for_each(index, buckets, key)                                                      \
	for (const uint32_t *index = (buckets)->items + (buckets)->starts[key];                    \
	     index < (buckets)->items + (buckets)->starts[(key) + 1]; index++)
