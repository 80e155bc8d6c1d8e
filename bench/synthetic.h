/* A made-up program with a given number of blocks, whose windows benchmarks feed to cycbpf. */
#pragma once

#include "profile/window.h"

#define SYNTHETIC_DEPTH 32
#define SYNTHETIC_BLOCK_BYTES 16
#define SYNTHETIC_FUNCTION_BLOCKS 8

struct synthetic {
	uint64_t base; /* the address of the first block */
	uint32_t nr_blocks;
	uint64_t random;
};

static inline uint32_t synthetic_random(struct synthetic *program, uint32_t below)
{
	program->random = program->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (program->random >> 32) * below >> 32;
}

/*
 * Every block ends in a two-byte jump, 4 bytes before the next. In each function the fourth goes
 * back to the third three times in four, and the last goes on to another function, the same each
 * time. All code is equally hot, which is the hardest case for a cache.
 */
static inline void synthetic_window(struct synthetic *program, struct branch_entry *entries)
{
	uint32_t nr_functions = program->nr_blocks / SYNTHETIC_FUNCTION_BLOCKS;
	uint32_t block = synthetic_random(program, nr_functions * SYNTHETIC_FUNCTION_BLOCKS);

	for (int i = SYNTHETIC_DEPTH; i--;) {
		uint32_t within = block % SYNTHETIC_FUNCTION_BLOCKS, next = block + 1;
		uint32_t luck = synthetic_random(program, 256);
		uint64_t cycles = 1 + within + (luck & 3) + (luck < 4 ? 200 : 0);

		if (within == 3 && luck >= 64)
			next = block - 1;
		else if (within == SYNTHETIC_FUNCTION_BLOCKS - 1)
			next = (block / SYNTHETIC_FUNCTION_BLOCKS + 7919) % nr_functions *
			       SYNTHETIC_FUNCTION_BLOCKS;
		entries[i] = (struct branch_entry){
			.from = program->base + (uint64_t)block * SYNTHETIC_BLOCK_BYTES + 10,
			.to = program->base + (uint64_t)next * SYNTHETIC_BLOCK_BYTES,
			.flags = cycles << ENTRY_CYCLES_SHIFT |
				 (luck < 8 ? ENTRY_MISPREDICTED : ENTRY_PREDICTED),
		};
		block = next;
	}
}
