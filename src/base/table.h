/*
 * A hash table of fixed-size rows of 64-bit words, the first of which are the key. Rows keep their
 * order of arrival and their index; their addresses change when the table grows.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table {
	uint64_t *rows;
	uint64_t *slots; /* the hash's top half, then the row's index + 1; 0 when free */
	uint32_t nr, room, mask;
	uint32_t key_words, words;
	uint32_t cap; /* no row is added beyond this many */
};

#define TABLE_NO_CAP (1U << 30)
#define TABLE_WORDS(type) (sizeof(type) / sizeof(uint64_t))

/* The loop's body may not add rows. */
#define table_for_each(type, row, table)                                                           \
	for (type *row = (type *)(table)->rows; row && row < (type *)(table)->rows + (table)->nr;  \
	     row++)

void table_init(struct table *table, uint32_t key_words, uint32_t words, uint32_t cap);
void table_deinit(struct table *table);

/* Makes room for this many rows at once. */
void table_reserve(struct table *table, uint32_t nr);

/* The slow half of table_get(). */
void *table_add(struct table *table, const uint64_t *key);

static inline void *table_row(const struct table *table, uint32_t index)
{
	return table->rows + (size_t)index * table->words;
}

static inline uint32_t table_index(const struct table *table, const void *row)
{
	return (uint32_t)(((const uint64_t *)row - table->rows) / table->words);
}

static inline uint32_t table_hash(const uint64_t *key, uint32_t key_words)
{
	uint64_t hash = 0;

#pragma GCC unroll 8
	for (uint32_t i = 0; i < key_words; i++)
		hash = ((hash << 27 | hash >> 37) ^ key[i]) * 0x9e3779b97f4a7c15ULL;
	return (uint32_t)((hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL >> 32);
}

/* The row with this key, or NULL. key_words repeats the table's so that the loops unroll. */
static inline void *table_find(const struct table *table, const uint64_t *key, uint32_t key_words)
{
	uint32_t hash = table_hash(key, key_words);

	for (uint32_t at = hash;; at++) {
		uint64_t slot = table->slots[at & table->mask], difference = 0;

		if (!slot)
			return NULL;
		if (slot >> 32 != hash)
			continue;

		uint64_t *row = table_row(table, (uint32_t)slot - 1);

#pragma GCC unroll 8
		for (uint32_t i = 0; i < key_words; i++)
			difference |= row[i] ^ key[i];
		if (!difference)
			return row;
	}
}

/* The row with this key, added with zero values if it is new. NULL if the table is at its cap. */
static inline void *table_get(struct table *table, const uint64_t *key, uint32_t key_words)
{
	void *row = table_find(table, key, key_words);

	return row ? row : table_add(table, key);
}

/* table_get() and table_find() with the key's words as arguments. */
#define TABLE_KEY(...) (const uint64_t[]){ __VA_ARGS__ }, TABLE_WORDS(((uint64_t[]){ __VA_ARGS__ }))
#define TABLE_GET(table, ...) table_get(table, TABLE_KEY(__VA_ARGS__))
#define TABLE_FIND(table, ...) table_find(table, TABLE_KEY(__VA_ARGS__))
