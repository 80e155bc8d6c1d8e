/* Starts the interpreter on the task that a perf_event program has interrupted. */
#pragma once

#include "../sampler.bpf.h"
#include "run.h"

#define USER_CODE_64 0x33 /* in the low byte, under Xen too */

/* One for each possible CPU: they are too large for a per-CPU array. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE); /* for its alignment */
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct vm));
} vms SEC(".maps");

VM_INLINE struct vm *vm_of_cpu(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&vms, &cpu);
}

/* Begins a window at the current task's user registers. It must not be in a system call. */
VM_GLOBAL int vm_begin_task(struct vm *vm)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);

	if (!vm)
		return 0;
	vm->value[SLOT_RAX] = regs->ax;
	vm->value[SLOT_RCX] = regs->cx;
	vm->value[SLOT_RDX] = regs->dx;
	vm->value[SLOT_RBX] = regs->bx;
	vm->value[SLOT_RSP] = regs->sp;
	vm->value[SLOT_RBP] = regs->bp;
	vm->value[SLOT_RSI] = regs->si;
	vm->value[SLOT_RDI] = regs->di;
	vm->value[8] = regs->r8;
	vm->value[9] = regs->r9;
	vm->value[10] = regs->r10;
	vm->value[11] = regs->r11;
	vm->value[12] = regs->r12;
	vm->value[13] = regs->r13;
	vm->value[14] = regs->r14;
	vm->value[15] = regs->r15;
	vm->value[SLOT_FS] = task->thread.fsbase;
	vm->vdso_start = (__u64)task->mm->context.vdso;
	vm->vdso_size = task->mm->context.vdso_image->size;
	mappings_begin(&vm->mappings, task->mm);
	vm_begin(vm, regs->ip, regs->flags);
	if ((__u8)regs->cs != USER_CODE_64)
		vm_end(vm, END_MODE);
	return 0;
}
