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

VM_INLINE long read_target(void *to, __u32 size, __u64 runtime_addr)
{
	return bpf_probe_read_user(to, size, (const void *)runtime_addr);
}

#else

#define VM_GLOBAL static __attribute__((unused))

typedef __u64 loose_u64 __attribute__((may_alias, aligned(1)));

/* The program that includes the interpreter defines these. read_target() returns 0 on success. */
extern struct forms forms;
long read_target(void *to, __u32 size, __u64 runtime_addr);

VM_INLINE void bpf_loop(__u32 times, long (*body)(__u64, void *), void *data, __u64 flags)
{
	(void)flags;
	for (__u32 i = 0; i < times && !body(i, data); i++)
		;
}

#endif
