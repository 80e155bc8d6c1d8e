/* The interpreter's state: the target's registers and memory as they are about to be. */
#pragma once

#include "../counters.h"
#include "mappings.h"

#define NR_REGISTERS 16
#define NR_VECTORS 64 /* the registers, then the other vector slots */
#define VECTOR_WORDS 8

/* Reading the target costs much the same for 8 bytes as for 256. */
#define LINE_BYTES 256
#define PART_BYTES 64 /* as many as a word has bits */
#define LINE_PARTS (LINE_BYTES / PART_BYTES)
#define NR_LINES 256
#define LINE_HASH_BITS 10

#define BLOCK_BYTES 64
#define BLOCK_UOPS 13
#define BLOCK_HASH_BITS 8
#define NR_BLOCKS (1 << BLOCK_HASH_BITS)
#define FIRST_UOP __builtin_offsetof(struct block, uops)
#define LAST_UOP (sizeof(struct block) - sizeof(struct uop))

#define CACHE_ALIGNED __attribute__((aligned(64)))

#define WATCH_STEPS 2

#define LOW_BIT_OF_BYTES 0x0101010101010101ULL

/* One decoded instruction. Nothing in it depends on where the instruction is. */
struct uop {
	struct action action;
	__s64 immediate;
	__s32 displacement;
	__u8 base, index, scale_bits, length;
};

/* Code from a branch's target on. Its micro-ops are decoded as they are first reached. */
struct block {
	__u64 runtime_addr;
	__u64 size, unused[2];
	__u64 bytes[BLOCK_BYTES / 8];
	struct uop uops[BLOCK_UOPS];
};
_Static_assert(sizeof(struct block) == 512, "a micro-op's offset tells its block");

/* When a block was last found to be the target's code. Kept apart, to spare the caches. */
struct block_tag {
	__u64 runtime_addr, epoch;
};

enum line_use {
	USE_LOADS,
	USE_STORES,
	USE_CODE,
};

/* A private copy of some of the target's memory. */
struct line {
	__u64 runtime_addr;
	__u64 use;		   /* enum line_use */
	__u64 unknown[LINE_PARTS]; /* a bit for each byte */
	/* Zeros follow, so that a block's worth may be read from any byte. */
	__u8 bytes[LINE_BYTES + BLOCK_BYTES] CACHE_ALIGNED;
};

struct taken_branch {
	__u64 from, to;
};

struct vm {
	/* By enum slot, and as long as a byte can index. */
	__u64 value[256];
	__u64 unknown[256]; /* the bits of each value that are not known */

	/* The flags are worked out from these when a condition needs them: see flags.h. */
	__s64 result, sign;
	__u64 carries;
	__u32 unknown_flags;
	__u32 backwards; /* the direction flag */

	__u64 pc;  /* the offset in `blocks` of the next micro-op */
	__u32 end; /* enum window_end */
	__u32 nr_branches, max_branches;
	__u32 nr_instructions, max_instructions;
	__u32 watch; /* non-zero calls the hooks of counters.h */

	__u64 epoch; /* changes whenever the target's code may have */
	__u64 vdso_start, vdso_size;
	__u64 lost_start, lost_end; /* around all stores that were too large to follow */

	/* Further results of the function last called. */
	__u64 loaded_unknown, second_result;

	__u32 nr_lines;
	__u64 joined[BLOCK_BYTES / 8];
	struct mappings mappings;
	struct taken_branch branches[LOOKAHEAD_BRANCHES]; /* wraps round in a longer run */

	__u64 vector_unknown[NR_VECTORS]; /* a bit for each byte */
	union {
		__u8 line_by_hash[1 << LINE_HASH_BITS]; /* 0 if none */
		__u64 line_by_hash_words[(1 << LINE_HASH_BITS) / 8];
	};
	__u64 vectors[NR_VECTORS][VECTOR_WORDS];
	struct block_tag tags[NR_BLOCKS];
	struct counters counters;
	struct line lines[NR_LINES];
	struct block blocks[NR_BLOCKS];
};

VM_INLINE struct uop *vm_uop(struct vm *vm, __u64 pc)
{
	return (struct uop *)((__u8 *)vm->blocks +
			      (pc & (sizeof(vm->blocks) - sizeof(struct uop))));
}

VM_INLINE struct block *vm_block(struct vm *vm)
{
	return &vm->blocks[vm->pc / sizeof(struct block) % NR_BLOCKS];
}

/* The micro-op that is being executed. */
VM_INLINE const struct uop *vm_current(struct vm *vm)
{
	return vm_uop(vm, vm->pc - sizeof(struct uop));
}

/* Where the next instruction is; once a window has ended, the first that was not interpreted. */
VM_INLINE __u64 vm_ip(const struct vm *vm)
{
	return vm->value[SLOT_IP];
}

/* Ends the window. Like every step that does so, returns non-zero. */
VM_INLINE int vm_end(struct vm *vm, __u32 why)
{
	vm->end = why;
	return 1;
}

VM_INLINE __u64 width_mask(__u64 spare_bits)
{
	return ~0ULL >> spare_bits;
}

VM_INLINE __s64 sign_extend(__u64 x, __u64 spare_bits)
{
	return (__s64)(x << spare_bits) >> spare_bits;
}

/* The bytes of a vector element, or of the part of it that fits in a word. */
VM_INLINE __u64 vector_piece_bytes(__u64 detail)
{
	return 0x888421 >> 4 * (detail & VECTOR_ELEMENT) & 15;
}

VM_INLINE void vm_write_part(struct vm *vm, __u8 slot, __u64 mask, __u64 value, __u64 unknown,
			     __u64 keeps_rest)
{
	if (LIKELY(!keeps_rest)) {
		vm->value[slot] = value & mask;
		vm->unknown[slot] = unknown & mask;
	} else {
		vm->value[slot] = choose_bits(mask, vm->value[slot], value);
		vm->unknown[slot] = choose_bits(mask, vm->unknown[slot], unknown);
	}
}

/* Writes a register as x86 does: 32 bits clear the rest, and fewer leave it alone. */
VM_INLINE void vm_write(struct vm *vm, __u8 slot, __u64 mask, __u64 value, __u64 unknown)
{
	vm_write_part(vm, slot, mask, value, unknown, !(mask >> 31));
}
