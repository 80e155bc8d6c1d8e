/* movs and stos, with or without a repeat prefix. */
#pragma once

#include "memory.h"

#define STRING_MAX_BYTES 512 /* the bytes of a longer one become unknown */
#define STRING_MAX_COUNT (1ULL << 40)

/* Does the next word of vm->second_result bytes. */
static long string_word(__u64 word, void *context)
{
	struct vm *vm = *(struct vm **)context;
	__u64 done = (__u32)word * 8ULL;
	const struct action *action = &vm_current(vm)->action;
	__u64 size = vm->second_result - done, mask = width_mask(action->spare_bits);
	__u64 value = (vm->value[SLOT_RAX] & mask) * (~0ULL / mask);
	__u64 unknown = spread_any(vm->unknown[SLOT_RAX] & mask);

	if (size > 8)
		size = 8;
	if (action->op == OP_MOVS)
		value = memory_load(vm, vm->value[SLOT_RSI] + done, size, &unknown);
	return loop_verdict(memory_store(vm, vm->value[SLOT_RDI] + done, size, value, unknown));
}

static long string_forget_line(__u64 index, void *context)
{
	struct vm *vm = *(struct vm **)context;

	line_forget(line_at(vm, index), vm->value[SLOT_RDI],
		    vm->value[SLOT_RDI] + vm->second_result);
	return 0;
}

VM_INLINE void string_forget(struct vm *vm, __u64 start, __u64 end)
{
	struct vm *context = vm;

	if (start < vm->lost_start)
		vm->lost_start = start;
	if (end > vm->lost_end)
		vm->lost_end = end;
	distrust_code(vm);
	bpf_loop(vm->nr_lines, string_forget_line, &context, 0);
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
	if (vm->backwards || count > STRING_MAX_COUNT)
		return vm_end(vm, END_INSTRUCTION);
	vm->second_result = bytes;
	/* A copy that overlaps within a word would see its own bytes sooner than we do. */
	if (bytes > STRING_MAX_BYTES || (copies && distance < 8 && count > 1))
		string_forget(vm, vm->value[SLOT_RDI], vm->value[SLOT_RDI] + bytes);
	else
		bpf_loop((bytes + 7) / 8, string_word, &context, 0);
	vm->value[SLOT_RDI] += bytes;
	vm->value[SLOT_RSI] += bytes & copies;
	vm->value[SLOT_RCX] &= ~repeats;
	return vm->end;
}
