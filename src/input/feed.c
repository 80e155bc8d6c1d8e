#include "input/feed.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

/* Chunks are reused, since fresh memory would cost a page fault for every five samples. */
static struct chunk *chunk_new(struct feed *feed)
{
	struct chunk *chunk = feed->spares;

	if (chunk)
		feed->spares = chunk->next_spare;
	else
		chunk = g_new(struct chunk, 1);
	chunk->feed = feed;
	chunk->references = 1;
	feed->chunks_in_use++;
	return chunk;
}

void chunk_release(struct chunk *chunk)
{
	if (--chunk->references)
		return;
	chunk->next_spare = chunk->feed->spares;
	chunk->feed->spares = chunk;
	chunk->feed->chunks_in_use--;
}

void feed_init(struct feed *feed, int fd)
{
	*feed = (struct feed){ .fd = fd };
	feed->chunk = chunk_new(feed);
	feed->at = feed->end = feed->chunk->bytes;
}

void feed_deinit(struct feed *feed)
{
	chunk_release(feed->chunk);
	for (struct chunk *chunk; (chunk = feed->spares); g_free(chunk))
		feed->spares = chunk->next_spare;
}

uint8_t *feed_room(struct feed *feed, size_t *size)
{
	if (feed->end == feed->chunk->bytes + CHUNK_BYTES) {
		struct chunk *full = feed->chunk;
		size_t left = feed_left(feed);

		feed->chunk = chunk_new(feed);
		feed->at = memcpy(feed->chunk->bytes, feed->at, left);
		feed->end = feed->chunk->bytes + left;
		chunk_release(full);
	}
	*size = feed->chunk->bytes + CHUNK_BYTES - feed->end;
	return feed->end;
}

void feed_filled(struct feed *feed, size_t size)
{
	feed->end += size;
	feed->end_offset += size;
}

bool feed_more(struct feed *feed)
{
	if (feed->fd < 0)
		return false;

	size_t size;
	uint8_t *room = feed_room(feed, &size);
	ssize_t got = TEMP_FAILURE_RETRY(read(feed->fd, room, size));

	if (got > 0) {
		feed_filled(feed, got);
		return true;
	}
	feed->error = got ? errno : 0;
	feed->fd = -1;
	return false;
}

uint64_t feed_take(struct feed *feed, void *to, uint64_t size)
{
	uint64_t taken = 0;

	while (taken < size && feed_need(feed, 1)) {
		size_t piece = MIN(feed_left(feed), size - taken);

		if (to)
			memcpy((uint8_t *)to + taken, feed->at, piece);
		feed->at += piece;
		taken += piece;
	}
	return taken;
}
