/* Reads fields from untrusted bytes. Past the end everything is zero, and `overrun` is set. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	size_t left;
	bool overrun;
};

/* The next bytes, as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	struct cursor part = { cursor->at, size, false };

	if (size > cursor->left) {
		*cursor = (struct cursor){ cursor->at, 0, true };
		return *cursor;
	}
	cursor->at += size;
	cursor->left -= size;
	return part;
}

static inline void cursor_copy(struct cursor *cursor, void *to, size_t size)
{
	struct cursor part = cursor_take(cursor, size);

	if (part.overrun)
		memset(to, 0, size);
	else
		memcpy(to, part.at, size);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

/* A copy of the text that the remaining bytes begin with. The caller frees it. */
static inline char *cursor_text(struct cursor cursor)
{
	return g_strndup((const char *)cursor.at, strnlen((const char *)cursor.at, cursor.left));
}
