#include "input/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_BYTES (2 * FEED_MAX_NEED)
/* A file is mapped a huge page at a time, so that little of it counts as our memory. */
#define MAP_STEP (2 << 20)
/* With the usual 64 KiB, a pipe's two ends spend their time waking each other. */
#define PIPE_BYTES (1 << 20)

static void use_chunk(struct feed *feed, struct chunk *chunk)
{
	struct chunk *old = feed->chunk;

	chunk->feed = feed;
	chunk->references = 1;
	feed->bytes_in_use += chunk->size;
	feed->chunk = chunk;
	if (old)
		chunk_release(old);
}

/* Buffers are reused, since fresh memory would cost a page fault for every five samples. */
static void use_new_buffer(struct feed *feed)
{
	struct chunk *chunk = feed->spares;
	size_t left = feed_left(feed);

	if (chunk) {
		feed->spares = chunk->next_spare;
	} else {
		chunk = g_malloc(sizeof(*chunk) + BUFFER_BYTES + 1);
		*chunk = (struct chunk){ .bytes = (uint8_t *)(chunk + 1), .size = BUFFER_BYTES };
	}
	if (left)
		memcpy(chunk->bytes, feed->at, left);
	feed->at = chunk->bytes;
	feed->end = chunk->bytes + left;
	use_chunk(feed, chunk);
}

void chunk_release(struct chunk *chunk)
{
	if (--chunk->references)
		return;
	chunk->feed->bytes_in_use -= chunk->size;
	if (chunk->mapped) {
		munmap(chunk->bytes, chunk->size);
		g_free(chunk);
	} else {
		chunk->next_spare = chunk->feed->spares;
		chunk->feed->spares = chunk;
	}
}

/* A fault is the only way that a mapped file has of failing, and there is no going on from one. */
static void on_fault(int number G_GNUC_UNUSED)
{
	static const char message[] = "cycbpf: the recording shrank or failed while it was read\n";

	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(EXIT_FAILURE);
}

/* For as long as any thread has a file mapped. */
static void catch_faults(int change)
{
	static GMutex lock;
	static int nr_files;

	g_mutex_lock(&lock);
	nr_files += change;
	signal(SIGBUS, nr_files ? on_fault : SIG_DFL);
	g_mutex_unlock(&lock);
}

void feed_init(struct feed *feed, int fd)
{
	*feed = (struct feed){ .fd = fd, .base = lseek(fd, 0, SEEK_CUR), .ended = fd < 0 };
	if (!feed->ended && feed->base < 0)
		fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
	use_new_buffer(feed);
}

void feed_deinit(struct feed *feed)
{
	if (feed->file_size)
		catch_faults(-1);
	chunk_release(feed->chunk);
	for (struct chunk *chunk; (chunk = feed->spares); g_free(chunk))
		feed->spares = chunk->next_spare;
}

/* Maps the bytes from this offset of the input on. Returns false with errno set. */
static bool map_from(struct feed *feed, uint64_t offset)
{
	off_t position = feed->base + (off_t)offset, start = position - position % MAP_STEP;
	size_t size = MIN(feed->file_size - start, MAP_STEP + FEED_MAX_NEED);
	uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, feed->fd, start);
	struct chunk chunk = { .bytes = bytes, .size = size, .mapped = true };

	if (bytes == MAP_FAILED)
		return false;
	feed->at = bytes + (position - start);
	feed->end = bytes + size;
	feed->end_offset = offset + feed_left(feed);
	feed->ended = start + (off_t)size == feed->file_size;
	use_chunk(feed, g_memdup2(&chunk, sizeof(chunk)));
	return true;
}

void feed_map(struct feed *feed)
{
	struct stat status;

	if (feed->base < 0)
		return;
	if (!feed->file_size && !fstat(feed->fd, &status) && status.st_size) {
		feed->file_size = status.st_size;
		catch_faults(1);
	}
	if (feed->file_size > feed->base && map_from(feed, 0))
		return;
	/* Not every file system can map. */
	feed->at = feed->end;
	use_new_buffer(feed);
	feed->end_offset = 0;
	feed->ended = lseek(feed->fd, feed->base, SEEK_SET) < 0;
}

uint8_t *feed_room(struct feed *feed, size_t *size)
{
	if (feed->end == feed->chunk->bytes + BUFFER_BYTES)
		use_new_buffer(feed);
	*size = feed->chunk->bytes + BUFFER_BYTES - feed->end;
	return feed->end;
}

void feed_filled(struct feed *feed, size_t size)
{
	feed->end += size;
	feed->end_offset += size;
}

static bool read_more(struct feed *feed)
{
	size_t size;
	uint8_t *room = feed_room(feed, &size);
	ssize_t got = TEMP_FAILURE_RETRY(read(feed->fd, room, size));

	if (!got)
		errno = 0;
	feed_filled(feed, MAX(got, 0));
	return got > 0;
}

bool feed_more(struct feed *feed)
{
	if (feed->ended)
		return false;
	if (feed->chunk->mapped ? map_from(feed, feed_offset(feed)) : read_more(feed))
		return true;
	feed->error = errno;
	feed->ended = true;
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
