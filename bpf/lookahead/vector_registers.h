/* Each byte of a vector is known or not. BPF cannot read the registers, so they start unknown. */
#pragma once

#include "vm.h"

#define WORD_BYTES 0xffULL /* a bit for each */
#define XMM_BYTES 0xffffULL

VM_INLINE __u64 vector_index(__u64 slot)
{
	OPAQUE(slot);
	return slot & (NR_VECTORS - 1);
}

VM_INLINE __u64 *vector_word(struct vm *vm, __u64 slot, __u64 word)
{
	OPAQUE(word);
	return &vm->vectors[vector_index(slot)][word & (VECTOR_WORDS - 1)];
}

VM_INLINE __u64 *vector_unknown(struct vm *vm, __u64 slot)
{
	return &vm->vector_unknown[vector_index(slot)];
}

/* Reads a word, and adds its unknown bytes to vm->loaded_unknown. */
VM_INLINE __u64 vector_read(struct vm *vm, __u64 slot, __u64 word)
{
	vm->loaded_unknown |= *vector_unknown(vm, slot) >> 8 * word & WORD_BYTES;
	return *vector_word(vm, slot, word);
}

VM_INLINE void vectors_begin(struct vm *vm)
{
	for (__u32 i = 0; i < SLOT_VECTOR_MEMORY - SLOT_VECTOR; i++)
		vm->vector_unknown[i] = ~0ULL;
}
