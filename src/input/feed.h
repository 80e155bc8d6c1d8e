/* Bytes on their way in, held in chunks that a reader can keep without copying them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

/* The most that a reader may ask to see in one piece. */
#define FEED_MAX_NEED (128 << 10)

/* A buffer, with a byte to spare for a reader to put a NUL in, or a mapped part of the file. */
struct chunk {
	struct feed *feed;
	struct chunk *next_spare;
	size_t references;
	uint8_t *bytes;
	size_t size;
	bool mapped;
};

struct feed {
	int fd;
	off_t base;	   /* where the input begins in fd, or -1 in a pipe */
	const uint8_t *at; /* the unread bytes, all in `chunk` */
	uint8_t *end;
	struct chunk *chunk, *spares;
	size_t bytes_in_use; /* by all chunks */
	uint64_t end_offset; /* how many bytes have come in */
	off_t file_size;     /* once it is mapped */
	bool ended;
	int error; /* why it ended: 0 at the end of the input, or an errno */
};

/* fd stays the caller's. It is -1 for a feed that is filled through feed_room(). */
void feed_init(struct feed *feed, int fd);
/* Every chunk that was kept must have been released. */
void feed_deinit(struct feed *feed);

/* If the input is a file, starts again at its beginning, with bytes that are read-only. */
void feed_map(struct feed *feed);

/* Where to put more bytes, and how many fit. The unread ones may move. */
uint8_t *feed_room(struct feed *feed, size_t *size);
void feed_filled(struct feed *feed, size_t size);

/* Reads more. Returns false at the end of the input. */
bool feed_more(struct feed *feed);
/* Passes over bytes, copying them if `to` is not NULL. Returns how many there were. */
uint64_t feed_take(struct feed *feed, void *to, uint64_t size);

void chunk_release(struct chunk *chunk);

static inline struct chunk *chunk_keep(struct chunk *chunk)
{
	chunk->references++;
	return chunk;
}

static inline size_t feed_left(const struct feed *feed)
{
	return feed->end - feed->at;
}

static inline bool feed_starts_with(const struct feed *feed, const char *text)
{
	return feed_left(feed) >= strlen(text) && !memcmp(feed->at, text, strlen(text));
}

static inline uint64_t feed_offset(const struct feed *feed)
{
	return feed->end_offset - feed_left(feed);
}

/* Whether this many bytes could be brought to feed->at. */
static inline bool feed_need(struct feed *feed, size_t size)
{
	while (feed_left(feed) < size)
		if (!feed_more(feed))
			return false;
	return true;
}
