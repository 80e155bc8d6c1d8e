/*
 * The flags, kept lazily. ZF is whether `result` is zero and SF is the top bit of `sign`. The top
 * two bits of `carries` are the carries out of and into the sign bit: CF, and CF ^ OF.
 */
#pragma once

#include "vm.h"

/* As enum flag. */
VM_INLINE __u64 flags_get(const struct vm *vm)
{
	__u64 carries = vm->carries >> 62;

	return (carries ^ carries >> 1) | (spread_sign(vm->sign) & FLAG_S) |
	       (~spread_any(vm->result) & FLAG_Z);
}

VM_INLINE void flags_put(struct vm *vm, __u64 flags)
{
	vm->result = ~flags & FLAG_Z;
	vm->sign = flags << 61;
	vm->carries = (flags ^ (flags >> 1 & 1)) << 62;
}

/* ZF and SF for a result that is aligned with the top of its word. */
VM_INLINE __u64 flags_of_result(__u64 aligned)
{
	return (spread_sign(aligned) & FLAG_S) | (~spread_any(aligned) & FLAG_Z);
}

/* The carry out of each bit of sum = a + b, with or without a carry in. */
VM_INLINE __u64 carries_of(__u64 a, __u64 b, __u64 sum)
{
	return (a & b) | ((a | b) & ~sum);
}

VM_INLINE void flags_set_lazily(struct vm *vm, __s64 result, __u64 carries, __u64 unknown)
{
	vm->result = vm->sign = result;
	vm->carries = carries;
	vm->unknown_flags = spread_any(unknown) | FLAG_P;
}

/* Changes only the flags in `written`. */
VM_INLINE void flags_merge(struct vm *vm, __u64 written, __u64 flags, __u64 unknown)
{
	flags_put(vm, (flags_get(vm) & ~written) | (flags & written));
	vm->unknown_flags =
		(vm->unknown_flags & ~written) | (unknown & written) | FLAG_P | FLAG_DIFFERENCE;
}

/* 1 if the condition holds, else 0. */
VM_INLINE __u64 condition_holds(const struct vm *vm, const struct action *action)
{
	return action->detail >> flags_get(vm) & 1;
}

VM_INLINE __u64 condition_unknown(const struct vm *vm, const struct action *action)
{
	return vm->unknown_flags & action->flags;
}

/* From the flags register. */
VM_INLINE void flags_begin(struct vm *vm, __u64 rflags)
{
	flags_put(vm, (rflags >> 11 & 1) * FLAG_O | (rflags & 1) * FLAG_C |
			      (rflags >> 7 & 1) * FLAG_S | (rflags >> 6 & 1) * FLAG_Z);
	vm->unknown_flags = FLAG_P | FLAG_DIFFERENCE;
	vm->backwards = rflags >> 10 & 1;
}
