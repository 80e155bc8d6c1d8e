/* The interpreter as its users see it: begin, then run. */
#pragma once

#include "step.h"

#define STEPS_PER_TURN 4

/* Starts a window. The caller has set the values of the general registers, SLOT_FS and SLOT_GS. */
VM_GLOBAL int vm_begin(struct vm *vm, __u64 runtime_addr, __u64 rflags)
{
	if (!vm)
		return 0;
	for (__u32 i = 0; i < NR_REGISTERS; i++)
		vm->unknown[i] = 0;
	for (__u32 i = 0; i < 8; i++)
		vm->unknown[SLOT_K0 + i] = ~0ULL;
	vm->value[SLOT_ONE] = 1;
	vm->value[SLOT_IP] = runtime_addr;
	vm->end = END_NONE;
	vm->nr_branches = vm->nr_instructions = vm->watch = 0;
	flags_begin(vm, rflags);
	vectors_begin(vm);
	memory_begin(vm);
	distrust_code(vm);
	block_leave(vm);
	return 0;
}

static long run_loop(__u64 turn, void *context)
{
	struct vm *vm = *(struct vm **)context;

	(void)turn;
#pragma GCC unroll 4
	for (__u32 i = 0; i < STEPS_PER_TURN; i++)
		if (vm_step(vm))
			return 1;
	return 0;
}

/*
 * Runs for so many more taken branches, or about so many instructions, and returns why it ended.
 * After END_FULL or END_BUDGET another call goes on from there; after other ends it does nothing.
 * This takes six of the eight call frames that BPF allows.
 */
VM_INLINE int vm_run(struct vm *vm, __u32 branches, __u32 instructions)
{
	struct vm *context = vm;

	if (vm->end > END_BUDGET)
		return vm->end;
	vm->end = END_NONE;
	vm->max_branches = vm->nr_branches + branches;
	block_leave(vm);
	bpf_loop((instructions + STEPS_PER_TURN - 1) / STEPS_PER_TURN, run_loop, &context, 0);
	if (vm->end == END_NONE)
		vm->end = END_BUDGET;
	return vm->end;
}
