/* The interpreter as its users see it: begin, then run. */
#pragma once

#include "step.h"

/*
 * Where returns are guarded against speculation, one costs a third of a step. The verifier follows
 * each lap of a loop, though, so a call can only take a few steps.
 */
#define STEPS_PER_CALL 4
#define CALLS_PER_TURN 4

/* The forms are numbered by opcode, so the first are those of one byte and no prefix. */
#define COMMON_FORMS 256

/* The target has had the caches to itself, and a window would miss them one line at a time. */
VM_INLINE void prefetch_tables(const struct vm *vm)
{
	const __u64 key_bytes = FORM_KEY(0, 1, 0, 0, 0) * sizeof(forms.by_key[0]);

	prefetch(vm->tags, sizeof(vm->tags));
	prefetch(vm->counters.branches, sizeof(vm->counters.branches));
	prefetch(&forms.by_key[FORM_KEY(SPACE_LEGACY(0), PREFIX_NONE, 0, 0, 0)], key_bytes);
	prefetch(&forms.by_key[FORM_KEY(SPACE_LEGACY(1), PREFIX_NONE, 0, 0, 0)], key_bytes);
	prefetch(&forms.forms[0], COMMON_FORMS * sizeof(struct form));
	prefetch(&forms.forms[FIRST_GROUP], COMMON_FORMS * sizeof(struct form));
}

/* Starts a window. The caller has set the values of the general registers and SLOT_FS. */
VM_GLOBAL int vm_begin(struct vm *vm, __u64 runtime_addr, __u64 rflags)
{
	if (!vm)
		return 0;
	prefetch_tables(vm);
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
	vm->epoch++;
	block_leave(vm);
	return 0;
}

VM_GLOBAL int vm_steps(struct vm *vm)
{
	if (!vm)
		return 1;
#pragma GCC unroll 1
	for (__u32 i = 0; i < STEPS_PER_CALL; i++)
		if (vm_step(vm))
			return 1;
	return 0;
}

static long run_loop(__u64 turn, void *context)
{
	struct vm *vm = *(struct vm **)context;

	(void)turn;
#pragma GCC unroll 1
	for (__u32 i = 0; i < CALLS_PER_TURN; i++)
		if (vm_steps(vm))
			return 1;
	return loop_verdict(vm->nr_instructions >= vm->max_instructions);
}

/*
 * Runs for so many more taken branches, or about so many instructions, and returns why it ended.
 * After END_FULL or END_BUDGET another call goes on from there; after other ends it does nothing.
 * This takes seven of the eight call frames that BPF allows.
 */
VM_INLINE int vm_run(struct vm *vm, __u32 branches, __u32 instructions)
{
	struct vm *context = vm;

	if (vm->end > END_BUDGET)
		return vm->end;
	vm->end = END_NONE;
	vm->max_branches = vm->nr_branches + branches;
	vm->max_instructions = vm->nr_instructions + instructions;
	block_leave(vm);
	bpf_loop(instructions, run_loop, &context, 0);
	if (vm->end == END_NONE)
		vm->end = END_BUDGET;
	return vm->end;
}
