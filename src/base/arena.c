#include "base/arena.h"

#define BLOCK_SIZE (32U << 10)
#define ALIGNMENT 8

void *arena_alloc(struct arena *arena, size_t size)
{
	size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	if (size > arena->left || !arena->next) {
		char *block = g_malloc(MAX(size, BLOCK_SIZE));

		g_ptr_array_add(arena->blocks, block);
		if (size > BLOCK_SIZE)
			return block;
		arena->next = block;
		arena->left = BLOCK_SIZE;
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

static void *alloc_within_limit(void *data, size_t size)
{
	struct arena *arena = data;

	if (size > arena->allowance)
		return NULL;
	arena->allowance -= size;
	return arena_alloc(arena, size);
}

static void free_later(void *data G_GNUC_UNUSED, void *pointer G_GNUC_UNUSED)
{
}

void arena_init(struct arena *arena, size_t limit)
{
	*arena = (struct arena){
		.allocator = { alloc_within_limit, free_later, arena },
		.blocks = g_ptr_array_new_with_free_func(g_free),
		.allowance = limit,
	};
}

void arena_deinit(struct arena *arena)
{
	g_ptr_array_unref(arena->blocks);
}

GBytes *message_pack(const ProtobufCMessage *message)
{
	uint8_t *data = g_malloc(protobuf_c_message_get_packed_size(message));

	return g_bytes_new_take(data, protobuf_c_message_pack(message, data));
}
