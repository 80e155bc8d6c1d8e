/* The interpreter's state: the target's registers and memory as they are about to be. */
#pragma once

#include "../counters.h"

#define NR_REGISTERS 16
#define NR_VECTORS 64 /* the registers, then the other vector slots */
#define VECTOR_WORDS 8
#define PAGE_BYTES 4096

#define LINE_BYTES 64
#define NR_LINES 256
#define LINE_HASH_BITS 10

#define BLOCK_BYTES 64
#define BLOCK_UOPS 16
#define BLOCK_HASH_BITS 8
#define NR_BLOCKS (1 << BLOCK_HASH_BITS)

#define WATCH_STEPS 2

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
	__u64 epoch; /* in which the bytes were last found to be the target's */
	__u64 bytes[BLOCK_BYTES / 8];
	__u64 size;
};

/* A private copy of some of the target's memory. */
struct line {
	__u64 runtime_addr;
	__u64 unknown; /* a bit for each byte */
	__u8 bytes[LINE_BYTES];
	__u64 dirty; /* follows the bytes, so that a word may be read from any of them */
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

	__u32 pc;  /* the index of the next micro-op */
	__u32 end; /* enum window_end */
	__u32 nr_branches, max_branches;
	__u32 nr_instructions;
	__u32 watch; /* non-zero calls the hooks of counters.h */

	__u64 epoch;		    /* changes whenever the target's code may have */
	__u64 code_start, code_end; /* around all blocks entered in this epoch */
	__u64 vdso_start, vdso_size;

	/* Further results of the function last called. */
	__u64 loaded_unknown, second_result;

	__u32 nr_lines;
	__u64 fetched[BLOCK_BYTES / 8];
	struct taken_branch branches[LOOKAHEAD_BRANCHES]; /* wraps round in a longer run */
	struct counters counters;

	union {
		__u8 vector_known[NR_VECTORS]; /* a bit for each word */
		__u64 vector_known_words[NR_VECTORS / 8];
	};
	union {
		__u8 line_by_hash[1 << LINE_HASH_BITS]; /* 0 if none */
		__u64 line_by_hash_words[(1 << LINE_HASH_BITS) / 8];
	};
	__u64 vectors[NR_VECTORS][VECTOR_WORDS];
	struct line lines[NR_LINES];
	struct block blocks[NR_BLOCKS];
	struct uop uops[NR_BLOCKS * BLOCK_UOPS];
};

VM_INLINE struct uop *vm_uop(struct vm *vm, __u64 pc)
{
	return &vm->uops[pc & (NR_BLOCKS * BLOCK_UOPS - 1)];
}

/* The micro-op that is being executed. */
VM_INLINE const struct uop *vm_current(struct vm *vm)
{
	return vm_uop(vm, vm->pc - 1);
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

/* All ones if the top bit is set. */
VM_INLINE __u64 spread_sign(__u64 x)
{
	OPAQUE(x);
	return (__s64)x >> 63;
}

/* All ones unless x is zero. BPF has no conditional move, and branches here are mispredicted. */
VM_INLINE __u64 spread_any(__u64 x)
{
	return spread_sign(x | -x);
}

VM_INLINE __u64 width_mask(__u64 spare_bits)
{
	return ~0ULL >> spare_bits;
}

VM_INLINE __s64 sign_extend(__u64 x, __u64 spare_bits)
{
	return (__s64)(x << spare_bits) >> spare_bits;
}

/* Writes a register as x86 does: 32 bits clear the rest, and fewer leave it alone. */
VM_INLINE void vm_write(struct vm *vm, __u8 slot, __u64 mask, __u64 value, __u64 unknown)
{
	if (LIKELY(mask >> 31)) {
		vm->value[slot] = value & mask;
		vm->unknown[slot] = unknown & mask;
	} else {
		vm->value[slot] ^= (vm->value[slot] ^ value) & mask;
		vm->unknown[slot] ^= (vm->unknown[slot] ^ unknown) & mask;
	}
}
