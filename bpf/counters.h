/* Watches the interpreter for loop counters. The hooks are called only while vm->watch is set. */
#pragma once

struct vm;

struct counters {
};

/* Called at a conditional branch whose outcome is known. Returns the direction to follow. */
VM_INLINE int counters_on_branch(struct vm *vm, __u64 runtime_addr, int taken, __s64 difference,
				 int difference_known)
{
	(void)vm, (void)runtime_addr, (void)difference, (void)difference_known;
	return taken;
}

/* Called when a constant is added to a known value, while vm->watch has WATCH_STEPS. */
VM_INLINE void counters_on_step(struct vm *vm, __u64 runtime_addr, __u64 value_before, __s64 stride)
{
	(void)vm, (void)runtime_addr, (void)value_before, (void)stride;
}
