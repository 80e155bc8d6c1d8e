/* Runs one instruction on the real CPU, in any state of the registers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cpu_state {
	uint64_t registers[16];
	uint64_t ip, rflags;
	uint64_t vectors[32][8];
	uint64_t masks[8];
};

struct cpu_shape {
	unsigned int nr_vectors, vector_words, nr_masks;
};

/* Takes over the signals that an instruction can raise. */
struct cpu_shape cpu_init(void);

/* Returns false, leaving the state undefined, if the instruction faults. */
bool cpu_step(struct cpu_state *state);
