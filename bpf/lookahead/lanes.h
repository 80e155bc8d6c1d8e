/* Vector operations that work on each element alone, done a word of elements at a time. */
#pragma once

#include "vm.h"

/* The shape of the elements in a word. */
struct lanes {
	__u64 bits;  /* of one element */
	__u64 mask;  /* of the lowest */
	__u64 ones;  /* the lowest bit of each */
	__u64 signs; /* the highest bit of each */
};

VM_INLINE struct lanes lanes_of(__u64 element_bytes)
{
	struct lanes lanes = { .bits = 8 * element_bytes, .ones = 1 };

	lanes.mask = width_mask(64 - lanes.bits);
	lanes.ones |= spread_sign(element_bytes - 8) & 1ULL << 32;
	lanes.ones |= spread_sign(element_bytes - 4) & lanes.ones << 16;
	lanes.ones |= spread_sign(element_bytes - 2) & lanes.ones << 8;
	lanes.signs = lanes.ones << (lanes.bits - 1);
	return lanes;
}

/* Fills each element with its sign bit. */
VM_INLINE __u64 lanes_fill(const struct lanes *l, __u64 x)
{
	return ((x & l->signs) >> (l->bits - 1)) * l->mask;
}

VM_INLINE __u64 lanes_add(const struct lanes *l, __u64 a, __u64 b)
{
	return ((a & ~l->signs) + (b & ~l->signs)) ^ ((a ^ b) & l->signs);
}

VM_INLINE __u64 lanes_subtract(const struct lanes *l, __u64 a, __u64 b)
{
	return ~lanes_add(l, ~a, b);
}

/* Each element is all ones where a's is less than b's, without sign. */
VM_INLINE __u64 lanes_below(const struct lanes *l, __u64 a, __u64 b)
{
	return lanes_fill(l, (~a & b) | ((~a | b) & lanes_subtract(l, a, b)));
}

VM_INLINE __u64 lanes_nonzero(const struct lanes *l, __u64 x)
{
	return lanes_fill(l, ((x & ~l->signs) + ~l->signs) | x);
}

/* The sign bits, side by side. */
VM_INLINE __u64 lanes_gather_signs(const struct lanes *l, __u64 x)
{
	__u64 gap = l->bits - 1;

	x = (x & l->signs) >> gap;
	x |= x >> gap;
	if (l->bits <= 16)
		x |= x >> 2 * gap;
	if (l->bits == 8)
		x |= x >> 4 * gap;
	return x & 0xff;
}

/* Each bit of a, b and c together picks one bit of the table. */
VM_INLINE __u64 ternary_logic(__u64 table, __u64 a, __u64 b, __u64 c)
{
	__u64 result = 0;

	for (__u64 row = 0; row < 8; row++)
		result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) &
			  spread_sign(table << (63 - row));
	return result;
}

VM_INLINE __u64 lanes_shift(const struct lanes *l, __u64 op, __u64 is_signed, __u64 a, __u64 count)
{
	__u64 sign = lanes_fill(l, a) & is_signed;

	if (count >= l->bits)
		return sign;

	__u64 kept = (l->mask >> count) * l->ones;

	return op == OP_VECTOR_SHL ? (a & kept) << count : choose_bits(kept, sign, a >> count);
}

/* Operations that depend on the order of two elements. */
VM_INLINE __u64 lanes_order(const struct lanes *l, __u64 op, __u64 is_signed, __u64 selector,
			    __u64 a, __u64 b)
{
	__u64 bias = l->signs & is_signed, below = lanes_below(l, a ^ bias, b ^ bias);

	if (op == OP_VECTOR_MIN)
		return choose_bits(below, b, a);
	if (op == OP_VECTOR_MAX)
		return choose_bits(below, a, b);
	if (op == OP_VECTOR_SUB_TO_ZERO)
		return lanes_subtract(l, a, b) & ~below;

	/* The predicates are: equal, less, either, neither; then their opposites. */
	__u64 equal = ~lanes_nonzero(l, a ^ b) & ~spread_sign(selector << 63);

	below &= spread_sign((selector << 62) ^ (selector << 63));
	return (equal | below) ^ spread_sign(selector << 61);
}

struct lane_inputs {
	__u64 a, b, c;
};

VM_GLOBAL __u64 lanes_compute(const struct lane_inputs *in, __u64 op, __u64 detail, __u64 selector)
{
	if (!in)
		return 0;

	struct lanes l = lanes_of(vector_piece_bytes(detail));
	__u64 a = in->a, b = in->b, is_signed = spread_any(detail & VECTOR_SIGNED);

	switch (op) {
	case OP_VECTOR_LOGIC:
		return ternary_logic(selector, a, b, in->c);
	case OP_VECTOR_BROADCAST:
		return (a & l.mask) * l.ones;
	case OP_VECTOR_ADD:
		return lanes_add(&l, a, b);
	case OP_VECTOR_SUB:
		return lanes_subtract(&l, a, b);
	case OP_VECTOR_SHL:
	case OP_VECTOR_SHR:
		return lanes_shift(&l, op, is_signed, a, selector);
	case OP_VECTOR_CHOOSE:
		return choose_bits(lanes_fill(&l, in->c), a, b);
	case OP_VECTOR_TEST:
		return lanes_nonzero(&l, a & b) ^ spread_any(selector);
	default:
		return lanes_order(&l, op, is_signed, selector, a, b);
	}
}
