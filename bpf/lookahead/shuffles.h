/* Vector operations that move elements about. Each says where a piece of its result comes from. */
#pragma once

#include "vm.h"

/* A source is one of these plus an offset in bytes. */
#define FROM_A 0
#define FROM_B 64
#define FROM_ZERO 128

#define LANE_BYTES 16 /* most shuffles stay within these */

struct shuffle {
	__u64 op, detail;
	__u64 selector;
	__u64 width; /* of the vectors, in bytes */
};

/* Byte `at` of the two lanes b:a, or zero beyond them. */
VM_INLINE __u64 from_pair(__u64 lane, __u64 at, __u64 low, __u64 high)
{
	if (at >= 2ULL * LANE_BYTES)
		return FROM_ZERO;
	return (at < LANE_BYTES ? low : high) + lane + at % LANE_BYTES;
}

/* Two bits of the selector pick each of four elements: the low two from a, the others from b. */
VM_INLINE __u64 from_four(__u64 at, __u64 element_bits, __u64 selector)
{
	__u64 index = at >> element_bits & 3;

	return (index >> 1) * FROM_B + (at & -(4ULL << element_bits)) +
	       ((selector >> 2 * index & 3) << element_bits);
}

VM_GLOBAL __u64 shuffle_source(const struct shuffle *s, __u64 at)
{
	if (!s)
		return FROM_ZERO;

	__u64 log = s->detail & VECTOR_ELEMENT, element = 1ULL << log, selector = s->selector;
	__u64 lane = at & -LANE_BYTES, in_lane = at % LANE_BYTES, within = at & (element - 1);
	__u64 index = at >> log, chosen = selector << log & (s->width - 1);
	__u64 half = s->detail & VECTOR_HIGH ? 8 : 0;

	switch (s->op) {
	case OP_VECTOR_EXTRACT:
		return index ? FROM_ZERO : FROM_A + chosen + within;
	case OP_VECTOR_INSERT:
		return at - within == chosen ? FROM_B + within : FROM_A + at;
	case OP_VECTOR_UNPACK:
		return (index & 1) * FROM_B + lane + half + (in_lane >> log >> 1 << log);
	case OP_VECTOR_SHUFFLE_4:
		return from_four(at, log, selector);
	case OP_VECTOR_SHUFFLE_HALF:
		return (at & 8) == half ? from_four(at, log, selector) : FROM_A + at;
	case OP_VECTOR_SHUFFLE_2:
		return (index & 1) * FROM_B + lane + (selector >> index & 1) * 8;
	case OP_VECTOR_SHUFFLE_LANES:
		selector >>= lane / 4;
		return selector & 8 ? FROM_ZERO
				    : from_pair((selector & 1) * LANE_BYTES,
						(selector & 2) * 8 + in_lane, FROM_A, FROM_B);
	case OP_VECTOR_SHUFFLE_BYTES:
		return selector & 0x80 ? FROM_ZERO : FROM_A + lane + selector % LANE_BYTES;
	case OP_VECTOR_BLEND:
		return (selector >> index % 8 & 1) * FROM_B + at;
	case OP_VECTOR_ALIGN:
		return from_pair(lane, in_lane + selector, FROM_B, FROM_A);
	case OP_VECTOR_BYTES_RIGHT:
		return from_pair(lane, in_lane + selector, FROM_A, FROM_ZERO);
	case OP_VECTOR_BYTES_LEFT:
		return from_pair(lane, in_lane - selector, FROM_A, FROM_ZERO);
	default:
		/* Widening, where the selector is the logarithm of the new size. */
		return at & ((1ULL << selector) - 1) ? FROM_ZERO : FROM_A + (at >> selector << log);
	}
}
