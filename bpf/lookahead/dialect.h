/*
 * What differs between the interpreter's two builds, for BPF and for tests in user space.
 *
 * A VM_GLOBAL function is verified once, however often it is called, and knows nothing of its
 * arguments: it must test its pointer, and return a number.
 */
#pragma once

#include "lookahead.h"

#define VM_INLINE static inline __attribute__((always_inline, unused))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
/* Hides a value's origin, lest the compiler drop a bound or turn arithmetic into a branch. */
#define OPAQUE(x) asm volatile("" : "+r"(x))

#define HASH_FACTOR 0x9e3779b97f4a7c15ULL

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

VM_INLINE __u64 choose_bits(__u64 which, __u64 if_clear, __u64 if_set)
{
	return if_clear ^ ((if_clear ^ if_set) & which);
}

/* Has the cache misses of what will soon be needed overlap. */
VM_INLINE void prefetch(const void *start, __u64 bytes)
{
#pragma GCC unroll 8
	for (__u64 at = 0; at < bytes; at += 64)
		(void)((const volatile __u8 *)start)[at];
}

/* What the body of a bpf_loop() returns. The verifier must see that it is 0 or 1. */
VM_INLINE long loop_verdict(__u64 stop)
{
	stop = !!stop;
	OPAQUE(stop);
	return stop & 1;
}

#ifdef __bpf__

#define VM_GLOBAL __attribute__((noinline))

/* A word at any address. If told so, the compiler would assemble it from bytes. */
typedef __u64 loose_u64 __attribute__((may_alias));

struct forms forms;

#else

#define VM_GLOBAL static __attribute__((unused))

typedef __u64 loose_u64 __attribute__((may_alias, aligned(1)));

/* The program that includes the interpreter defines this. */
extern struct forms forms;

VM_INLINE void bpf_loop(__u32 times, long (*body)(__u64, void *), void *data, __u64 flags)
{
	(void)flags;
	for (__u32 i = 0; i < times && !body(i, data); i++)
		;
}

#endif
