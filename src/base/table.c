#include "base/table.h"

#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_ROOM 16
#define HUGE_TABLE_BYTES (4 << 20)

void table_init(struct table *table, uint32_t key_words, uint32_t words, uint32_t cap)
{
	*table = (struct table){
		.slots = g_new0(uint64_t, 1),
		.key_words = key_words,
		.words = words,
		.cap = cap,
	};
}

void table_deinit(struct table *table)
{
	g_free(table->rows);
	g_free(table->slots);
	*table = (struct table){ 0 };
}

static void place(struct table *table, uint64_t slot)
{
	uint32_t at = slot >> 32;

	while (table->slots[at & table->mask])
		at++;
	table->slots[at & table->mask] = slot;
}

/* Large tables are read at random, which with small pages costs a TLB miss for each row. */
static void prefer_huge_pages(void *memory, size_t size)
{
	size_t slack = (uintptr_t)memory % getpagesize();

	if (size >= HUGE_TABLE_BYTES)
		madvise((char *)memory - slack, size + slack, MADV_HUGEPAGE);
}

/* The room is a power of two. At most half of the slots are ever in use. */
void table_reserve(struct table *table, uint32_t nr)
{
	if (nr <= table->room)
		return;

	g_autofree uint64_t *old_slots = table->slots;
	size_t nr_old_slots = (size_t)table->mask + 1;

	table->room = 1U << g_bit_storage(MAX(nr, FIRST_ROOM) - 1);
	table->rows = g_renew(uint64_t, table->rows, (size_t)table->room * table->words);
	table->mask = table->room * 2 - 1;
	table->slots = g_new0(uint64_t, (size_t)table->mask + 1);
	prefer_huge_pages(table->rows, (size_t)table->room * table->words * sizeof(uint64_t));
	prefer_huge_pages(table->slots, ((size_t)table->mask + 1) * sizeof(uint64_t));
	for (size_t i = 0; i < nr_old_slots; i++)
		if (old_slots[i])
			place(table, old_slots[i]);
}

void *table_add(struct table *table, const uint64_t *key)
{
	if (table->nr >= table->cap)
		return NULL;
	if (table->nr == table->room)
		table_reserve(table, table->nr + 1);

	uint64_t *row = table_row(table, table->nr++);

	memcpy(row, key, table->key_words * sizeof(*row));
	memset(row + table->key_words, 0, (table->words - table->key_words) * sizeof(*row));
	place(table, (uint64_t)table_hash(key, table->key_words) << 32 | table->nr);
	return row;
}
