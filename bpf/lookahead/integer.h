/* The less common integer operations. If any input is unknown, so is everything that they write. */
#pragma once

#include "flags.h"

/* Inputs, cut to the operation's width. */
struct inputs {
	__u64 a, b, c;
	__u64 spare_bits, detail;
};

struct outputs {
	__u64 to, also;
	__u64 flags;	     /* CF and OF; ZF and SF follow from `flagged` */
	__u64 flagged;	     /* `to`, unless the operation says otherwise */
	__u64 unknown_flags; /* besides those that are always undefined */
	__u64 unknown;
	__u64 keeps_flags;
};

VM_INLINE __u64 count_ones(__u64 x)
{
	x -= x >> 1 & 0x5555555555555555ULL;
	x = (x & 0x3333333333333333ULL) + (x >> 2 & 0x3333333333333333ULL);
	return ((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fULL) * 0x0101010101010101ULL >> 56;
}

/* How many bits x needs. */
VM_INLINE __u64 bit_length(__u64 x)
{
	for (__u32 shift = 1; shift < 64; shift *= 2)
		x |= x >> shift;
	return count_ones(x);
}

VM_INLINE __u64 high_product(__u64 a, __u64 b)
{
	__u64 a_low = (__u32)a, a_high = a >> 32, b_low = (__u32)b, b_high = b >> 32;

	OPAQUE(a_high); /* or the compiler calls a 128-bit routine that BPF lacks */

	__u64 middle = a_high * b_low + (a_low * b_low >> 32);

	return a_high * b_high + (middle >> 32) + ((a_low * b_high + (__u32)middle) >> 32);
}

VM_INLINE __u64 flag_if(__u64 flag, __u64 condition)
{
	return spread_any(condition) & flag;
}

VM_INLINE void do_shift(__u64 op, const struct inputs *in, struct outputs *out)
{
	__u64 a = in->a, bits = 64 - in->spare_bits, is_double = op >= OP_SHLD;
	__u64 count = (is_double ? in->c : in->b) & (bits == 64 ? 63 : 31);
	__u64 turn = count & (bits - 1), back = -count & (bits - 1), last = (count - 1) & 63, carry;

	if (op == OP_SHL || op == OP_SHLD) {
		out->to = a << count | (is_double && count ? in->b >> back : 0);
		carry = a << last >> (bits - 1);
	} else if (op == OP_SHR || op == OP_SHRD) {
		out->to = a >> count | (is_double && count ? in->b << back : 0);
		carry = a >> last;
	} else if (op == OP_SAR) {
		out->to = sign_extend(a, in->spare_bits) >> count;
		carry = a >> last;
	} else if (op == OP_ROL) {
		out->to = carry = a << turn | a >> back;
	} else {
		out->to = a >> turn | a << back;
		carry = out->to >> (bits - 1);
	}
	out->flagged = out->to;
	out->flags = (carry & 1) * FLAG_C;
	out->unknown = is_double ? count & -bits : 0;
	out->unknown_flags = FLAG_O | flag_if(FLAG_C, count & -bits) | spread_any(out->unknown);
	out->keeps_flags = ~spread_any(count);
}

/* Returns a + b + carry, or with `invert` all ones a - b - carry, and sets the flags. */
VM_INLINE __u64 do_add(const struct inputs *in, struct outputs *out, __u64 a, __u64 b, __u64 carry,
		       __u64 invert)
{
	__u64 sum = a + (b ^ invert) + (carry ^ (invert & 1));
	__u64 carries = (carries_of(a, b ^ invert, sum) ^ invert) << in->spare_bits >> 62;

	out->flags = carries ^ carries >> 1;
	return out->flagged = sum;
}

VM_INLINE void do_multiply(__u64 op, const struct inputs *in, struct outputs *out)
{
	__u64 a = in->a, b = in->b, spare = in->spare_bits, is_signed = -(__u64)(op == OP_IMUL);

	if (is_signed) {
		a = sign_extend(a, spare);
		b = sign_extend(b, spare);
	}

	__u64 low = a * b, high;

	if (spare)
		high = low >> (64 - spare);
	else
		high = high_product(a, b) -
		       (((spread_sign(a) & b) + (spread_sign(b) & a)) & is_signed);
	out->to = op == OP_MULX ? high : low;
	out->also = op == OP_MULX ? low : high;
	out->flags =
		flag_if(FLAG_C | FLAG_O, (high ^ (spread_sign(low << spare) & is_signed)) << spare);
}

/* c:b divided by a. A dividend that needs more than 64 bits gives unknown results. */
VM_INLINE void do_divide(__u64 op, const struct inputs *in, struct outputs *out)
{
	__u64 spare = in->spare_bits, divisor = in->a, dividend = in->b;
	__u64 dividend_sign = 0, divisor_sign = 0;

	if (spare)
		dividend |= in->c << (64 - spare);
	if (op == OP_IDIV) {
		dividend = sign_extend(dividend, spare == 48 ? 32 : 0);
		divisor = sign_extend(divisor, spare);
		dividend_sign = spread_sign(dividend);
		divisor_sign = spread_sign(divisor);
	}
	out->unknown = !divisor || (!spare && in->c != dividend_sign);
	if (out->unknown)
		return;
	dividend = (dividend ^ dividend_sign) - dividend_sign;
	divisor = (divisor ^ divisor_sign) - divisor_sign;

	__u64 quotient = dividend / divisor, sign = dividend_sign ^ divisor_sign;

	out->to = (quotient ^ sign) - sign;
	out->also = ((dividend - quotient * divisor) ^ dividend_sign) - dividend_sign;
}

VM_INLINE void do_bit_test(__u64 op, const struct inputs *in, struct outputs *out)
{
	__u64 bit = 1ULL << (in->b & (63 - in->spare_bits));

	out->flags = flag_if(FLAG_C, in->a & bit);
	out->to = op == OP_BTS ? in->a | bit : op == OP_BTR ? in->a & ~bit : in->a ^ bit;
}

VM_INLINE void do_bit_count(__u64 op, const struct inputs *in, struct outputs *out)
{
	__u64 a = in->a, bits = 64 - in->spare_bits;

	if (op == OP_POPCNT)
		out->to = count_ones(a);
	else if (op == OP_BSF || op == OP_TZCNT)
		out->to = count_ones(((a & -a) - 1) & width_mask(in->spare_bits));
	else
		out->to = op == OP_BSR ? bit_length(a) - 1 : bits - bit_length(a);
	if (op <= OP_BSR) {
		out->flagged = a;
		out->unknown = !a;
	} else {
		out->flagged = out->to;
		out->flags = op != OP_POPCNT && !a ? FLAG_C : 0;
	}
}

/* The bits of x below bit `count`. */
VM_INLINE __u64 bits_below(__u64 x, __u64 count)
{
	return count < 64 ? x & ((1ULL << count) - 1) : x;
}

/* move_bits() for at most eight places. */
VM_GLOBAL __u64 move_eight_bits(__u64 x, __u64 places, __u64 deposits)
{
	__u64 deposited = 0, extracted = 0;

#pragma GCC unroll 1
	for (__u64 i = 0; i < 8; i++) {
		__u64 place = places & -places;

		deposited |= place & spread_sign(x << (63 - i));
		extracted |= spread_any(x & place) & 1ULL << i;
		places ^= place;
	}
	return deposits ? deposited : extracted;
}

/* pdep and pext, which move bits to or from the places that `places` names: a byte at a time. */
VM_GLOBAL __u64 move_bits(__u64 x, __u64 places, __u64 deposits)
{
	__u64 result = 0;

#pragma GCC unroll 1
	for (__u64 byte = 0; byte < 64; byte += 8) {
		__u64 here = places & 0xffULL << byte;
		__u64 before = count_ones(places & ~(~0ULL << byte));

		result |= move_eight_bits(x >> (before & -deposits), here, deposits)
			  << (before & (deposits - 1));
	}
	return result;
}

VM_GLOBAL __u64 crc32c(__u64 crc, __u64 data, __u64 bytes)
{
	crc = (__u32)crc;
	for (__u64 i = 0; i < 8 && i < bytes; i++)
		crc = crc >> 8 ^ forms.crc32c[(__u8)(crc ^ data >> 8 * i)];
	return crc;
}

VM_INLINE void do_bit_field(__u64 op, const struct inputs *in, struct outputs *out)
{
	__u64 a = in->a, b = in->b, start = b & 0xff, carry = 0;

	switch (op) {
	case OP_BSWAP:
		out->to = __builtin_bswap64(a) >> in->spare_bits;
		break;
	case OP_ANDN:
		out->to = ~a & b;
		break;
	case OP_BLSI:
		out->to = a & -a;
		carry = a;
		break;
	case OP_BLSR:
		out->to = a & (a - 1);
		carry = ~spread_any(a);
		break;
	case OP_BLSMSK:
		out->to = a ^ (a - 1);
		carry = ~spread_any(a);
		break;
	case OP_BZHI:
		out->to = bits_below(a, start);
		carry = start >= 64 - in->spare_bits;
		break;
	default:
		out->to = start < 64 ? bits_below(a >> start, b >> 8 & 0xff) : 0;
	}
	out->flagged = out->to;
	out->flags = flag_if(FLAG_C, carry);
}

VM_INLINE void do_other(__u64 op, const struct inputs *in, struct outputs *out, __u64 carry)
{
	__u64 a = in->a, b = in->b;

	switch (op) {
	case OP_ADC:
	case OP_SBB:
		out->to = do_add(in, out, a, b, carry, -(__u64)(op == OP_SBB));
		break;
	case OP_NOT:
		out->to = ~a;
		break;
	case OP_SIGN:
		out->to = spread_sign(a << in->spare_bits);
		break;
	case OP_PDEP:
	case OP_PEXT:
		out->to = move_bits(a, b, op == OP_PDEP);
		break;
	case OP_CRC32:
		out->to = crc32c(a, b, in->detail);
		break;
	case OP_XCHG:
		out->to = b;
		out->also = a;
		break;
	case OP_XADD:
		out->to = do_add(in, out, a, b, 0, 0);
		out->also = a;
		break;
	case OP_CMPXCHG:
		do_add(in, out, in->c, a, 0, ~0ULL);
		out->to = a == in->c ? b : a;
		out->also = a;
		break;
	case OP_KOR:
		out->to = (a | b) & width_mask(64 - in->detail);
		break;
	case OP_KUNPCK:
		out->to = a << 32 | (__u32)b;
		break;
	case OP_KORTEST:
		out->flagged = !!(a | b);
		out->flags = (a | b) == width_mask(in->spare_bits) ? FLAG_C : 0;
		break;
	case OP_KTEST:
		out->flagged = !!(a & b);
		out->flags = ~a & b ? 0 : FLAG_C;
		break;
	default:
		out->unknown = 1;
	}
}

VM_GLOBAL int integer_compute(__u64 op, const struct inputs *in, struct outputs *out, __u64 carry)
{
	if (!in || !out)
		return 0;
	if (op >= OP_SHL && op <= OP_SHRD)
		do_shift(op, in, out);
	else if (op >= OP_MUL && op <= OP_MULX)
		do_multiply(op, in, out);
	else if (op >= OP_DIV && op <= OP_IDIV)
		do_divide(op, in, out);
	else if (op >= OP_BT && op <= OP_BTC)
		do_bit_test(op, in, out);
	else if (op >= OP_BSF && op <= OP_POPCNT)
		do_bit_count(op, in, out);
	else if (op >= OP_BSWAP && op <= OP_BEXTR)
		do_bit_field(op, in, out);
	else
		do_other(op, in, out, carry);
	return 0;
}

VM_GLOBAL int integer_execute(struct vm *vm)
{
	if (!vm)
		return 0;

	const struct action *action = &vm_current(vm)->action;
	__u64 op = action->op, mask = width_mask(action->spare_bits), carry = 0;
	__u64 unknown =
		(vm->unknown[action->a] | vm->unknown[action->b] | vm->unknown[action->c]) & mask;
	struct inputs in = { vm->value[action->a] & mask, vm->value[action->b] & mask,
			     vm->value[action->c] & mask, action->spare_bits, action->detail };
	struct outputs out = {};

	if (op == OP_ADC || op == OP_SBB) {
		carry = vm->carries >> 63;
		unknown |= vm->unknown_flags & FLAG_C;
	}
	integer_compute(op, &in, &out, carry);
	unknown = spread_any(unknown | (op == OP_UNKNOWN));
	if (action->flags && (unknown || !out.keeps_flags))
		flags_merge(vm, action->flags,
			    out.flags | flags_of_result(out.flagged << in.spare_bits),
			    unknown | out.unknown_flags | action->undefined_flags);
	unknown |= spread_any(out.unknown);
	/* What is written only on a condition may keep its upper half. */
	if (unknown && action->traits & TRAIT_MAY_KEEP && mask >> 31)
		mask = ~0ULL;
	if (action->also != SLOT_DISCARD && (op != OP_CMPXCHG || unknown || in.a != in.c))
		vm_write(vm, action->also, mask, out.also, unknown);
	vm_write(vm, action->to, mask, out.to, unknown);
	return 0;
}
