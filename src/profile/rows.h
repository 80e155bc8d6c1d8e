/*
 * The rows of a profile's tables: sums of integers, never estimates. Every field is one word, and
 * the key comes first. schema.c says how each field is merged and under what name it is saved.
 *
 * A "weight" is a sum of sampling periods, in the unit of the stream's trigger.
 */
#pragma once

#include <stdint.h>

/* A place in code: the binary's index in the profile, then a 48-bit offset. 0 is "none". */
typedef uint64_t loc_t;

#define LOC_OFFSET_BITS 48
#define LOC_OFFSET_MASK ((1ULL << LOC_OFFSET_BITS) - 1)

static inline loc_t loc_make(uint32_t binary, uint64_t offset)
{
	return (uint64_t)binary << LOC_OFFSET_BITS | (offset & LOC_OFFSET_MASK);
}

static inline uint32_t loc_binary(loc_t loc)
{
	return loc >> LOC_OFFSET_BITS;
}

static inline uint64_t loc_offset(loc_t loc)
{
	return loc & LOC_OFFSET_MASK;
}

/* Saved in .cyc files: only append. */
enum run_flag {
	RUN_TIMED = 1 << 0,	     /* the entries have cycle counts */
	RUN_SAMPLE_UNTIMED = 1 << 1, /* the window's newest entry had none, so perf ignores it */
	/* Why start..end is not a block. */
	RUN_OLDEST = 1 << 2,	  /* the window begins here, so the start is unknown */
	RUN_DOUBLED = 1 << 3,	  /* the recorder repeated its newest entry: not a branch either */
	RUN_INTERRUPTED = 1 << 4, /* an interruption lies within: not a branch either */
	RUN_IMPOSSIBLE = 1 << 5,  /* runs backward, across binaries, or too far */
	RUN_FILTERED = 1 << 6,	  /* the stream records only some branches */
};

#define RUN_NOT_BRANCH (RUN_DOUBLED | RUN_INTERRUPTED)
#define RUN_NOT_BLOCK (RUN_NOT_BRANCH | RUN_OLDEST | RUN_IMPOSSIBLE | RUN_FILTERED)

/* A run of this many bytes or more is RUN_IMPOSSIBLE. */
#define MAX_BLOCK_BYTES 0x10000

#define RUN_BUCKETS 12
#define RUN_FIRSTS 8
#define FIRST_CYCLES_BITS 16

/* One branch entry with the straight run that led to it: start..end, then a jump to `to`. */
struct run_row {
	uint64_t context;
	loc_t start, end, to;
	uint64_t flags;

	uint64_t count, weight;
	uint64_t mispredicted, predicted; /* an entry may be neither */
	uint64_t cycles, min_cycles, max_cycles;
	/* Bucket i counts 2^i to 2^(i+1) - 1 cycles; the last has no upper end. */
	uint64_t histogram[RUN_BUCKETS];
	/* The first timed entries: their number among the profile's entries, then their cycles. */
	uint64_t firsts[RUN_FIRSTS];
};

/*
 * A window's "anchor" names the block that was in progress at the sample: the newest entry's target
 * when the window looks behind, the first entry's source when it looks ahead, 0 when it is empty.
 */
struct sample_row {
	uint64_t context;
	loc_t ip, anchor;

	uint64_t count, weight;
};

/*
 * The runs seen by the windows of one sample row. Not kept where taken branches trigger windows
 * that look behind, which need no weights. Capped.
 */
struct pair_row {
	uint64_t run, sample; /* index + 1 */

	uint64_t count, weight;
};

/* Look-ahead windows that ended early, in a run from start (0 if the window is empty). Capped. */
struct stop_row {
	uint64_t sample; /* index + 1 */
	loc_t start, stop;

	uint64_t count, weight;
	uint64_t lag; /* the sum of the windows' lengths */
};

/* Call stacks, as a tree. Capped. */
struct frame_row {
	uint64_t caller; /* index + 1; 0 for the outermost frame */
	loc_t address;	 /* a return address */
};

struct stack_row {
	uint64_t context;
	loc_t ip;
	uint64_t frame; /* index + 1 of the innermost caller */

	uint64_t count, weight;
};
