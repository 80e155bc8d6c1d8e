/* The loops of everyday programs: hashing, filtering, searching, walking a list and parsing. */
#include "truth.h"

#define TEXT 60000
#define WIDTH 640
#define HEIGHT 400
#define SORTED (1 << 18)
#define BUCKETS 512
#define ITEMS 20000

struct item {
	struct item *next;
	uint64_t key;
};

static uint64_t seed = 7;
static unsigned char text[TEXT];
static volatile uint64_t sink;

static NOINLINE uint64_t hash_bytes(const unsigned char *bytes, long n)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (long i = 0; i < n; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3;
	return hash;
}

static void run_hash(struct truth *loops)
{
	for (int round = 0; round < 4000; round++) {
		long n = 64 + (long)(MIX(seed) >> 54);

		sink += hash_bytes(text, n);
		count(loops, 1, n);
	}
}

static NOINLINE void blur(short *out, const short *in, long width, long height)
{
	for (long y = 1; y < height - 1; y++)
		for (long x = 1; x < width - 1; x++) {
			const short *at = in + y * width + x;

			out[y * width + x] = (short)((at[-width] + at[width] + at[-1] + at[1]) / 4);
		}
}

static void run_blur(struct truth *loops)
{
	static short a[WIDTH * HEIGHT], b[WIDTH * HEIGHT];
	long width = WIDTH, height = HEIGHT;

	KEEP(width);
	KEEP(height);
	for (int round = 0; round < 12; round++) {
		blur(round & 1 ? a : b, round & 1 ? b : a, width, height);
		count(&loops[0], height - 2, (height - 2) * (width - 2));
		count(&loops[1], 1, height - 2);
	}
}

static NOINLINE long bisect(const uint32_t *sorted, long size, uint32_t wanted)
{
	long at = 0;

	while (size /= 2)
		if (sorted[at + size] <= wanted)
			at += size;
	return at;
}

static void run_bisect(struct truth *loops)
{
	static uint32_t sorted[SORTED];
	long size = SORTED;

	for (uint32_t i = 0; !sorted[SORTED - 1]; i++)
		sorted[i] = i << 14;
	KEEP(size);
	for (int round = 0; round < 30000; round++)
		sink += bisect(sorted, size, (uint32_t)(MIX(seed) >> 32));
	count(loops, 30000, 30000 * 18);
}

static NOINLINE long walk(const struct item *item, uint64_t key)
{
	long steps = 0;

	do
		steps++;
	while (item->key != key && (item = item->next));
	return steps;
}

static void run_walk(struct truth *loops)
{
	static struct item items[ITEMS], *buckets[BUCKETS];

	for (uint64_t i = 0; !items[ITEMS - 1].key; i++) {
		items[i] = (struct item){ buckets[i % BUCKETS], i };
		buckets[i % BUCKETS] = &items[i];
	}
	for (int round = 0; round < 40000; round++) {
		uint64_t key = (MIX(seed) >> 32) % ITEMS;

		count(loops, 1, walk(buckets[key % BUCKETS], key));
	}
}

static NOINLINE long count_words(const unsigned char *at, const unsigned char *end)
{
	long words = 0;

	for (int inside = 0; at < end; at++) {
		words += !inside && *at > 40;
		inside = *at > 40;
		KEEP(inside);
	}
	return words;
}

static void run_count_words(struct truth *loops)
{
	long n = TEXT;

	KEEP(n);
	for (int round = 0; round < 30; round++)
		sink += count_words(text, text + n);
	count(loops, 30, 30 * n);
}

int main(int argc, char **argv)
{
	struct phase phases[] = {
		{ run_hash, 1, { { "hash_bytes", 1 } } },
		{ run_blur, 2, { { "blur", 2 }, { "blur", 1 } } },
		{ run_bisect, 1, { { "bisect", 1 } } },
		{ run_walk, 1, { { "walk", 1 } } },
		{ run_count_words, 1, { { "count_words", 1 } } },
	};

	for (long i = 0; i < TEXT; i++)
		text[i] = (unsigned char)(MIX(seed) >> 56);
	return run_phases(argc, argv, phases, LENGTH(phases), 0);
}
