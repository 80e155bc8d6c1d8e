/* Memory that is freed all at once, with a limit on what a message from outside can ask for. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

struct arena {
	ProtobufCAllocator allocator; /* for unpacking; fails past the limit */
	GPtrArray *blocks;
	char *next;
	size_t left, allowance;
};

void arena_init(struct arena *arena, size_t limit);
void arena_deinit(struct arena *arena);

/* Not cleared, and not counted against the limit. */
void *arena_alloc(struct arena *arena, size_t size);
#define ARENA_NEW(arena, type, nr) ((type *)arena_alloc(arena, sizeof(type) * (nr)))

/* The bytes of a protobuf message. */
GBytes *message_pack(const ProtobufCMessage *message);
