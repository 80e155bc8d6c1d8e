/*
 * The cache of decoded code. A block is used only after its bytes have been compared with the
 * target's in the same window, so it does not matter whose code it was or what has changed since.
 */
#pragma once

#include "memory.h"

#define MAX_INSTRUCTION_BYTES 15

VM_INLINE __u64 block_hash(__u64 runtime_addr)
{
	return runtime_addr * HASH_FACTOR >> (64 - BLOCK_HASH_BITS);
}

/* Takes a line for code, unless the window has stored to it or does not know all of it. */
VM_INLINE int claim_for_code(struct vm *vm, struct line *line)
{
	__u64 unknown = 0;

	for (__u32 part = 0; part < LINE_PARTS; part++)
		unknown |= line->unknown[part];
	if (unknown || line->use == USE_STORES || line == &vm->lines[SPARE_LINE])
		return 0;
	line->use = USE_CODE;
	return 1;
}

/* Compares a block with the target's bytes, and empties it if they differ. */
VM_INLINE void block_update(struct block *block, const loose_u64 *bytes, __u64 size)
{
	__u64 difference = size ^ block->size;

#pragma GCC unroll 8
	for (__u32 i = 0; i < BLOCK_BYTES / 8; i++) {
		difference |= block->bytes[i] ^ bytes[i];
		block->bytes[i] = bytes[i];
	}
	block->uops[0].action.op &= ~spread_any(difference);
	block->size = size;
}

/* Where an instruction may reach into the next line, joins the two in vm->joined. */
VM_GLOBAL __u64 join_lines(struct vm *vm, __u64 runtime_addr)
{
	if (!vm)
		return 0;

	const loose_u64 *first = line_word(line_of(vm, runtime_addr), runtime_addr);
	__u64 size = -runtime_addr % 16;

	vm->joined[0] = first[0];
	vm->joined[1] = first[1];
	vm->joined[2] = vm->joined[3] = 0;

	struct line *next = line_of(vm, runtime_addr + size);
	loose_u64 *rest = (loose_u64 *)((__u8 *)vm->joined + size);

	if (!claim_for_code(vm, next))
		return size;
	rest[0] = *line_word(next, 0);
	rest[1] = *line_word(next, 8);
	return size + 16;
}

VM_GLOBAL int block_check(struct vm *vm)
{
	if (!vm)
		return 1;

	__u64 ip = vm_ip(vm), size = LINE_BYTES - ip % LINE_BYTES;
	struct block *block = vm_block(vm);

	if (ip - vm->vdso_start < vm->vdso_size)
		return vm_end(vm, END_SYSCALL);

	prefetch(block, sizeof(*block) * 5 / 8);

	struct line *line = line_of(vm, ip);
	const loose_u64 *bytes = line_word(line, ip);

	if (!claim_for_code(vm, line))
		return vm_end(vm, END_CODE);
	if (size <= MAX_INSTRUCTION_BYTES) {
		size = join_lines(vm, ip);
		bytes = vm->joined;
	}
	block_update(block, bytes, choose_bits(spread_sign(size - BLOCK_BYTES), BLOCK_BYTES, size));
	block->runtime_addr = ip;
	vm->tags[block_hash(ip)] = (struct block_tag){ ip, vm->epoch };
	return 0;
}

/* Goes to the block that starts at the instruction pointer. May end the window. */
VM_INLINE int block_enter(struct vm *vm)
{
	__u64 ip = vm_ip(vm), hash = block_hash(ip);
	const struct block_tag *tag = &vm->tags[hash];

	vm->pc = hash * sizeof(struct block) + FIRST_UOP;
	if (!((tag->runtime_addr ^ ip) | (tag->epoch ^ vm->epoch)))
		return 0;
	return block_check(vm);
}

/* A block's last micro-op only ever leads on to another block. */
VM_INLINE void block_leave(struct vm *vm)
{
	vm->pc |= LAST_UOP;
}
