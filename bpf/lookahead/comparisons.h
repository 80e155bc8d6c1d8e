/* The vector instructions that set the flags. */
#pragma once

#include "integer.h"
#include "lanes.h"
#include "memory.h"
#include "vector_registers.h"

#define FLOAT_EXPONENT_BITS 8
#define DOUBLE_EXPONENT_BITS 11

/* The immediate of pcmpistri. */
#define STRING_OF_WORDS 0x01
#define STRING_ORDERED 0x04 /* ranges and substrings */
#define STRING_EACH 0x08    /* equal in the same place, and not to any */
#define STRING_NEGATES 0x10
#define STRING_ONLY_VALID 0x20
#define STRING_LAST 0x40

/* ptest, which gives only flags. */
VM_GLOBAL int vector_test_bits(struct vm *vm)
{
	if (!vm)
		return 0;

	const struct action *action = &vm_current(vm)->action;
	__u64 shared = 0, only_in_b = 0;

	vm->loaded_unknown = 0;
	for (__u64 word = 0; word < VECTOR_WORDS / 2 && 8 * word < action->size; word++) {
		__u64 a = vector_read(vm, action->a, word), b = vector_read(vm, action->b, word);

		shared |= a & b;
		only_in_b |= ~a & b;
	}
	flags_merge(vm, FLAGS_ALL,
		    (~spread_any(shared) & FLAG_Z) | (~spread_any(only_in_b) & FLAG_C),
		    spread_any(vm->loaded_unknown));
	return 0;
}

/* comisd and its kin. A mode that BPF cannot see may make denormal numbers count as zero. */
VM_GLOBAL int vector_order(struct vm *vm)
{
	if (!vm)
		return 0;

	const struct action *action = &vm_current(vm)->action;
	__u64 bytes = vector_piece_bytes(action->detail), spare_bits = 64 - 8 * bytes;
	__u64 least_normal =
		1ULL << (63 - (spare_bits ? FLOAT_EXPONENT_BITS : DOUBLE_EXPONENT_BITS));
	__u64 unknown = *vector_unknown(vm, action->a) | *vector_unknown(vm, action->b);
	__u64 unordered = 0, denormal = 0, keys[2];

	for (__u32 i = 0; i < 2; i++) {
		__u64 bits = *vector_word(vm, i ? action->b : action->a, 0) << spare_bits;
		__u64 magnitude = bits << 1 >> 1, infinity = (1ULL << 63) - least_normal;

		unordered |= spread_sign(infinity - magnitude);
		denormal |= spread_any(magnitude) & spread_sign(magnitude - least_normal);
		keys[i] = (magnitude ^ spread_sign(bits)) - spread_sign(bits);
	}
	unknown = spread_any(unknown & byte_bits(bytes)) | denormal;
	flags_put(vm, (unordered & (FLAG_Z | FLAG_C)) | (keys[0] == keys[1]) * FLAG_Z |
			      ((__s64)keys[0] < (__s64)keys[1]) * FLAG_C);
	vm->unknown_flags = unknown | FLAG_DIFFERENCE;
	return 0;
}

/* A bit for each zero among 16 bytes. */
VM_GLOBAL __u64 zero_bytes(__u64 low, __u64 high)
{
	struct lanes lanes = lanes_of(1);

	return lanes_gather_signs(&lanes, ~lanes_nonzero(&lanes, low)) |
	       lanes_gather_signs(&lanes, ~lanes_nonzero(&lanes, high)) << 8;
}

/* A bit for each byte before the first zero. */
VM_INLINE __u64 string_bytes(const __u64 *words)
{
	__u64 zeros = zero_bytes(words[0], words[1]);

	return ~zeros & (zeros - 1) & XMM_BYTES;
}

/* pcmpistri, in the modes that strcmp, strspn and their kin use. */
VM_GLOBAL int vector_compare_strings(struct vm *vm)
{
	if (!vm)
		return 0;

	const struct action *action = &vm_current(vm)->action;
	const __u64 *a = vector_word(vm, action->a, 0), *b = vector_word(vm, action->b, 0);
	__u64 in_a = string_bytes(a), in_b = string_bytes(b), any = 0;

#pragma GCC unroll 1
	for (__u64 i = 0; i < 16; i++) {
		__u64 wanted = ((const __u8 *)a)[i] * LOW_BIT_OF_BYTES;

		any |= zero_bytes(b[0] ^ wanted, b[1] ^ wanted) & spread_sign(in_a << (63 - i));
	}

	__u64 mode = vm->value[SLOT_IMMEDIATE], equal = zero_bytes(a[0] ^ b[0], a[1] ^ b[1]);
	__u64 found = mode & STRING_EACH ? (equal & in_a & in_b) | ~(in_a | in_b) : any & in_b;

	found ^= spread_any(mode & STRING_NEGATES) & (in_b | ~spread_any(mode & STRING_ONLY_VALID));
	found &= XMM_BYTES;

	__u64 first = count_ones(~found & (found - 1) & XMM_BYTES);
	__u64 unknown =
		(*vector_unknown(vm, action->a) | *vector_unknown(vm, action->b)) & XMM_BYTES;

	unknown = spread_any(unknown | (mode & (STRING_OF_WORDS | STRING_ORDERED | STRING_LAST)));
	vm_write(vm, SLOT_RCX, ~0ULL, first, unknown);
	flags_merge(vm, FLAGS_ALL,
		    flag_if(FLAG_C, found) | flag_if(FLAG_Z, in_b ^ XMM_BYTES) |
			    flag_if(FLAG_S, in_a ^ XMM_BYTES) | flag_if(FLAG_O, found & 1),
		    unknown);
	return 0;
}

VM_INLINE int compare_vectors(struct vm *vm, __u64 op)
{
	if (op == OP_VECTOR_TEST_BITS)
		return vector_test_bits(vm);
	return op == OP_VECTOR_ORDER ? vector_order(vm) : vector_compare_strings(vm);
}
