/* The kernel's types, with only the fields in use. Their offsets are relocated at load time. */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#ifdef __x86_64__
struct pt_regs {
	unsigned long ax, cx, dx, bx, sp, bp, si, di;
	unsigned long r8, r9, r10, r11, r12, r13, r14, r15;
	unsigned long ip, flags, cs, orig_ax;
};

typedef struct pt_regs bpf_user_pt_regs_t;

struct thread_struct {
	unsigned long fsbase, gsbase;
};

struct vdso_image {
	unsigned long size;
};

typedef struct {
	void *vdso;
	const struct vdso_image *vdso_image;
} mm_context_t;

struct mm_struct {
	mm_context_t context;
};

struct perf_branch_stack {
	__u64 nr;
};

struct cpu_hw_events {
	int lbr_users;
	struct perf_branch_stack lbr_stack;
};
#else
struct user_pt_regs {
	__u64 sp, pc;
};

typedef struct user_pt_regs bpf_user_pt_regs_t;

struct thread_struct {
};
#endif

struct bpf_perf_event_data {
	bpf_user_pt_regs_t regs;
};

struct perf_event_attr {
	__u64 sig_data;
};

struct hw_perf_event {
	__u64 sample_period;
};

struct perf_event {
	struct perf_event_attr attr;
	struct hw_perf_event hw;
};

/* What a program's context really points at. */
struct bpf_perf_event_data_kern {
	struct perf_event *event;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct task_struct {
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct mm_struct *mm;
	__u64 self_exec_id;
	struct thread_struct thread;
};

#pragma clang attribute pop
