/*
 * The cache of decoded code. A block is used only after its bytes have been compared with the
 * target's in the same window, so it does not matter whose code it was or what has changed since.
 */
#pragma once

#include "memory.h"

VM_INLINE __u64 block_hash(__u64 runtime_addr)
{
	return runtime_addr * 0x9e3779b97f4a7c15ULL >> (64 - BLOCK_HASH_BITS);
}

VM_INLINE int was_stored_to(struct vm *vm, __u64 runtime_addr)
{
	return vm->line_by_hash[line_hash(runtime_addr)] != NO_LINE &&
	       line_at(vm, memory_line(vm, runtime_addr, 0))->dirty;
}

/* Reads code into vm->fetched, and returns how many bytes there were. */
VM_INLINE __u64 fetch_code(struct vm *vm, __u64 runtime_addr)
{
	__u64 in_page = PAGE_BYTES - runtime_addr % PAGE_BYTES;

	if (LIKELY(!read_target(vm->fetched, BLOCK_BYTES, runtime_addr)))
		return BLOCK_BYTES;
	OPAQUE(in_page);
	return in_page >= BLOCK_BYTES || read_target(vm->fetched, in_page, runtime_addr) ? 0
											 : in_page;
}

VM_GLOBAL int block_check(struct vm *vm)
{
	if (!vm)
		return 1;

	__u64 ip = vm_ip(vm), hash = block_hash(ip);
	struct block *block = &vm->blocks[hash];

	if (ip - vm->vdso_start < vm->vdso_size)
		return vm_end(vm, END_SYSCALL);

	__u64 size = fetch_code(vm, ip), difference = size ^ block->size;

	if (!size || was_stored_to(vm, ip) || was_stored_to(vm, ip + size - 1))
		return vm_end(vm, END_CODE);
#pragma GCC unroll 8
	for (__u32 i = 0; i < BLOCK_BYTES / 8; i++) {
		difference |= block->bytes[i] ^ vm->fetched[i];
		block->bytes[i] = vm->fetched[i];
	}
	if (difference)
		vm->uops[hash * BLOCK_UOPS].action.op = OP_UNDECODED;
	block->runtime_addr = ip;
	block->epoch = vm->epoch;
	block->size = size;
	if (ip < vm->code_start)
		vm->code_start = ip;
	if (ip + size > vm->code_end)
		vm->code_end = ip + size;
	return 0;
}

/* Goes to the block that starts at the instruction pointer. May end the window. */
VM_INLINE int block_enter(struct vm *vm)
{
	__u64 ip = vm_ip(vm), hash = block_hash(ip);
	const struct block *block = &vm->blocks[hash];

	vm->pc = hash * BLOCK_UOPS;
	if (block->runtime_addr == ip && block->epoch == vm->epoch)
		return 0;
	return block_check(vm);
}

/* A block's last micro-op is never decoded, and reaching it starts another block. */
VM_INLINE void block_leave(struct vm *vm)
{
	vm->pc |= BLOCK_UOPS - 1;
}
