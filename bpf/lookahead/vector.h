/* Vector instructions. */
#pragma once

#include "flags.h"
#include "memory.h"

VM_INLINE void vectors_begin(struct vm *vm)
{
	for (__u32 i = 0; i < NR_VECTORS / 8; i++)
		vm->vector_known_words[i] = 0;
}

VM_GLOBAL int vector_execute(struct vm *vm)
{
	if (!vm)
		return 1;

	const struct action *action = &vm_current(vm)->action;

	if (action->flags)
		flags_merge(vm, action->flags, 0, FLAGS_ALL);
	if (action->to < SLOT_VECTOR)
		vm->unknown[action->to] = ~0ULL;
	if (action->to != SLOT_VECTOR_MEMORY)
		return 0;
	if (vm->unknown[SLOT_ADDRESS])
		return vm_end(vm, END_STORE);
	for (__u64 done = 0; done < 64 && done < action->memory_size; done += 8) {
		__u64 size = action->memory_size - done;

		if (memory_store_slowly(vm, vm->value[SLOT_ADDRESS] + done, size < 8 ? size : 8, 0,
					1))
			return 1;
	}
	return 0;
}
