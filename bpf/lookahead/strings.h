/* movs and stos, with or without a repeat prefix. */
#pragma once

#include "memory.h"

#define STRING_MAX_BYTES 2048 /* more would cost as much as the rest of the window */

/* Does the next word of vm->second_result bytes. */
static long string_word(__u64 word, void *context)
{
	struct vm *vm = *(struct vm **)context;
	__u64 done = (__u32)word * 8ULL;
	const struct action *action = &vm_current(vm)->action;
	__u64 size = vm->second_result - done, mask = width_mask(action->spare_bits);
	__u64 value = (vm->value[SLOT_RAX] & mask) * (~0ULL / mask);
	__u64 unknown = vm->unknown[SLOT_RAX] & mask;

	if (size > 8)
		size = 8;
	if (action->op == OP_MOVS) {
		value = memory_load_slowly(vm, vm->value[SLOT_RSI] + done, size);
		unknown = vm->loaded_unknown;
	}
	return loop_verdict(memory_store(vm, vm->value[SLOT_RDI] + done, size, value, unknown));
}

VM_GLOBAL int string_execute(struct vm *vm)
{
	if (!vm)
		return 1;

	const struct action *action = &vm_current(vm)->action;
	__u64 repeats = spread_any(action->traits & TRAIT_REPEATS);
	__u64 copies = -(__u64)(action->op == OP_MOVS);
	__u64 count = repeats ? vm->value[SLOT_RCX] : 1, bytes = count * action->size;
	__u64 distance = vm->value[SLOT_RDI] - vm->value[SLOT_RSI];
	struct vm *context = vm;

	if (vm->unknown[SLOT_RDI] | (vm->unknown[SLOT_RCX] & repeats) |
	    (vm->unknown[SLOT_RSI] & copies))
		return vm_end(vm, END_STORE);
	if (count > STRING_MAX_BYTES || bytes > STRING_MAX_BYTES)
		return vm_end(vm, END_CACHE);
	/* A copy that overlaps within a word would see its own bytes sooner than we do. */
	if (vm->backwards || (copies && distance < 8 && count > 1))
		return vm_end(vm, END_INSTRUCTION);
	vm->second_result = bytes;
	bpf_loop((bytes + 7) / 8, string_word, &context, 0);
	vm->value[SLOT_RDI] += bytes;
	vm->value[SLOT_RSI] += bytes & copies;
	vm->value[SLOT_RCX] &= ~repeats;
	return vm->end;
}
