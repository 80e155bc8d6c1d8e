/*
 * Tells the target's ordinary memory from a device's, where a mere read can have effects.
 *
 * bpf_find_vma() answers only once in each interrupt, so this walks the kernel's maple tree of
 * mappings itself, without its lock. A walk that goes astray finds no match, and nothing is read.
 */
#pragma once

#include "dialect.h"

#define NR_RANGES 16
#define MAPLE_NODE_WORDS 32

struct mappings {
	/* The address space, and its state, in which the ranges were found to be ordinary. */
	__u64 space, stamp;
	__u64 next_range;
	struct range {
		__u64 start, size;
	} ranges[NR_RANGES];
	__u64 node[MAPLE_NODE_WORDS];
};

#ifdef __bpf__

#define VM_PFNMAP 0x0400
#define VM_IO 0x4000

/* A node holds its parent, the last address of each slot but the last, and the slots. */
#define MAPLE_MAX_HEIGHT 7
#define MAPLE_TYPE(entry) ((entry) >> 3 & 15)
#define MAPLE_LEAF 1
#define MAPLE_LEAF_PIVOTS 15
#define MAPLE_INNER_PIVOTS 9

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct vm_area_struct___mappings {
	unsigned long vm_start, vm_end, vm_flags;
	void *vm_mm;
};

struct mm_struct___mappings {
	struct {
		void *ma_root;
	} mm_mt;
	struct {
		__u64 ctx_id;
	} context;
	unsigned long total_vm, data_vm;
	int map_count;
	int mm_lock_seq; /* Linux 6.4 to 6.13 */
};

struct mm_struct___seqcount {
	struct {
		unsigned int sequence;
	} mm_lock_seq;
};
#pragma clang attribute pop

/* Changes with the mappings. Before the kernel counted changes, their totals have to do. */
VM_INLINE __u64 mappings_stamp(const struct mm_struct___mappings *mm)
{
	const struct mm_struct___seqcount *newer = (const void *)mm;

	if (bpf_core_field_exists(newer->mm_lock_seq.sequence))
		return newer->mm_lock_seq.sequence;
	if (bpf_core_field_exists(mm->mm_lock_seq))
		return mm->mm_lock_seq;
	return (mm->total_vm * HASH_FACTOR + mm->data_vm) * HASH_FACTOR + mm->map_count;
}

VM_INLINE void mappings_begin(struct mappings *mappings, const void *task_mm)
{
	const struct mm_struct___mappings *mm = task_mm;
	__u64 space = mm->context.ctx_id, stamp = mappings_stamp(mm);

	if (space == mappings->space && stamp == mappings->stamp)
		return;
	mappings->space = space;
	mappings->stamp = stamp;
	mappings->next_range = 0;
	for (__u32 i = 0; i < NR_RANGES; i++)
		mappings->ranges[i].size = 0;
}

/* A pivot of zero stands for the end of the node's range. */
VM_INLINE __u64 maple_child(const __u64 *node, __u64 nr_pivots, __u64 runtime_addr)
{
	__u64 slot = 0;

	for (__u64 step = 8; step; step /= 2) {
		__u64 at = slot + step;

		OPAQUE(at);

		__u64 last = node[at % MAPLE_NODE_WORDS] - 1;

		slot += step & spread_sign((last - (runtime_addr - 1)) & ~last & ~(nr_pivots - at));
	}
	slot += 1 + nr_pivots;
	OPAQUE(slot);
	return node[slot % MAPLE_NODE_WORDS];
}

VM_GLOBAL int mappings_find(struct mappings *mappings, __u64 runtime_addr)
{
	const struct mm_struct___mappings *mm = (void *)bpf_get_current_task_btf()->mm;
	__u64 entry = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root), is_inner = ~0ULL;

	if (!mappings)
		return 0;
#pragma nounroll
	for (__u32 height = 0; height < MAPLE_MAX_HEIGHT && is_inner; height++) {
		bpf_probe_read_kernel(mappings->node, sizeof(mappings->node),
				      (void *)(entry & -sizeof(mappings->node)));
		is_inner = spread_any(MAPLE_TYPE(entry) ^ MAPLE_LEAF);
		entry = maple_child(mappings->node,
				    choose_bits(is_inner, MAPLE_LEAF_PIVOTS, MAPLE_INNER_PIVOTS),
				    runtime_addr);
	}

	const struct vm_area_struct___mappings *vma = (void *)entry;
	__u64 start = BPF_CORE_READ(vma, vm_start), size = BPF_CORE_READ(vma, vm_end) - start;

	if (runtime_addr - start >= size || BPF_CORE_READ(vma, vm_mm) != (void *)mm ||
	    BPF_CORE_READ(vma, vm_flags) & (VM_IO | VM_PFNMAP))
		return 0;
	mappings->ranges[mappings->next_range++ % NR_RANGES] = (struct range){ start, size };
	return 1;
}

VM_INLINE int is_ordinary_memory(struct mappings *mappings, __u64 runtime_addr)
{
#pragma nounroll
	for (__u32 i = 0; i < NR_RANGES; i++)
		if (runtime_addr - mappings->ranges[i].start < mappings->ranges[i].size)
			return 1;
	return mappings_find(mappings, runtime_addr);
}

/* Returns 0 on success. A page that is not present stays so: the helper handles no faults. */
VM_INLINE long read_target(struct mappings *mappings, void *to, __u32 size, __u64 runtime_addr)
{
	if (!is_ordinary_memory(mappings, runtime_addr))
		return -1;
	return bpf_probe_read_user(to, size, (const void *)runtime_addr);
}

#else

/* The program that includes the interpreter defines this. */
long read_target(struct mappings *mappings, void *to, __u32 size, __u64 runtime_addr);

#endif
