/*
 * What every source's program does before and after it fills in a window:
 *
 *	struct draft *draft = sample_begin(ctx, false);
 *
 *	if (draft) {
 *		... fill in draft->entries and draft->sample.nr_entries ...
 *		sample_submit(ctx, draft, false);
 *	}
 *	return 0;
 */
#pragma once

#include "vmlinux.h"

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "sample.h"

#define MAX_PID_NS_LEVEL 32
#define MAX_RUN_NS 1000000

/* The kernel lends the helpers that we need only to programs with a GPL-compatible licence. */
char LICENSE[] SEC("license") = "GPL";

const volatile struct sampler_settings sampler_settings SEC(".rodata.sampler");

/* A sample in the making. Its frames go right after the entries in use. */
struct draft {
	__u64 began_ns;
	struct sample sample;
	struct sample_entry entries[SAMPLE_MAX_ENTRIES];
	__u64 room_for_frames[2 * SAMPLE_MAX_FRAMES];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct draft);
} drafts SEC(".maps");

/* User space supplies these two, with an element for each possible CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct sampler_cpu);
} sampler_cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__type(value, __u32);
} rings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} target_cgroup SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, FILTER_MAX_PIDS);
	__type(key, __u32);
	__type(value, __u32);
} target_pids SEC(".maps");

static __always_inline struct sampler_cpu *this_cpu(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&sampler_cpus, &cpu);
}

/* The number that our PID namespace has for a task, or 0 if it cannot see the task. */
static __noinline __u32 number_in_namespace(struct pid *pid)
{
	__u32 level = BPF_CORE_READ(pid, level);
	void *numbers = (void *)pid + bpf_core_field_offset(struct pid, numbers);

	for (__u64 i = 1; i <= MAX_PID_NS_LEVEL && i <= level; i++) {
		struct upid *upid = numbers + i * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(upid, ns, ns.inum) == sampler_settings.pid_namespace)
			return BPF_CORE_READ(upid, nr);
	}
	return 0;
}

/* Names the current task in a header. Returns false if it is outside our PID namespace. */
static __always_inline bool record_begin(struct record_header *header, __u32 kind)
{
	__u64 ids = bpf_get_current_pid_tgid();

	header->kind = kind;
	header->cpu = bpf_get_smp_processor_id();
	header->pid = ids >> 32;
	header->tid = ids;
	if (sampler_settings.pid_namespace) {
		struct task_struct *task = (void *)bpf_get_current_task();

		header->pid = number_in_namespace(BPF_CORE_READ(task, group_leader, thread_pid));
		header->tid = number_in_namespace(BPF_CORE_READ(task, thread_pid));
	}
	return header->pid;
}

/*
 * Sends size bytes that start with a header, and returns whether there was room. An urgent record
 * wakes the reader, at the price of one more interrupt; others wait for up to a tenth of a second.
 */
static __always_inline bool record_send(struct record_header *header, __u64 size, bool urgent)
{
	__u32 index = bpf_get_smp_processor_id();
	void *ring = bpf_map_lookup_elem(&rings, &index);
	struct sampler_cpu *cpu = this_cpu();

	if (!ring || !cpu)
		return false;

	__u64 filled = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA);

	/* Only the record that crosses the mark wakes: a stalled reader must not cost more. */
	if (sampler_settings.wake_bytes - filled <= size + BPF_RINGBUF_HDR_SZ)
		urgent = true;
	cpu->extra_interrupts += urgent;
	header->time_ns = bpf_ktime_get_ns();
	return !bpf_ringbuf_output(ring, header, size,
				   urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* A longer run was the hypervisor taking the CPU away, which the budget must not pay for. */
static __always_inline __u64 run_time_ns(__u64 began_ns)
{
	__u64 ns = bpf_ktime_get_ns() - began_ns;

	return ns < MAX_RUN_NS ? ns : MAX_RUN_NS;
}

/* Ends a run of a program that makes no sample, so that its cost counts toward the budget. */
static __always_inline void charge_interrupt(__u64 began_ns)
{
	struct sampler_cpu *cpu = this_cpu();

	if (cpu) {
		cpu->extra_interrupts++;
		cpu->extra_ns += run_time_ns(began_ns);
	}
}

static __always_inline bool is_kernel_address(__u64 runtime_addr)
{
	return (__s64)runtime_addr < 0;
}

static __always_inline __u64 interrupted_ip(struct bpf_perf_event_data *ctx)
{
#ifdef __x86_64__
	return ctx->regs.ip;
#else
	return ctx->regs.pc;
#endif
}

/*
 * A function with no frame, such as memcpy, hides its caller from a walk of the frame pointers.
 * Its return address is the word on top of the stack, if that follows a call which could lead here.
 */
static __always_inline __u64 find_leaf_caller(struct bpf_perf_event_data *ctx)
{
#ifdef __x86_64__
	const __u64 leaf_max_bytes = 1024;
	const __u16 call_through_got = 0x15ff, jump_through_got = 0x25ff;
	const __u32 endbr64 = 0xfa1e0ff3;
	struct {
		__u16 opcode;
		__s32 displacement;
	} __attribute__((packed)) call;
	__u32 stub[2];
	__u64 top;

	if (bpf_probe_read_user(&top, sizeof(top), (void *)ctx->regs.sp) ||
	    bpf_probe_read_user(&call, sizeof(call), (void *)(top - sizeof(call))))
		return 0;
	if (call.opcode == call_through_got)
		return top | LEAF_THROUGH_GOT;

	__u64 callee = top + call.displacement;

	if (call.opcode >> 8 != 0xe8 || bpf_probe_read_user(stub, sizeof(stub), (void *)callee))
		return 0;

	/* A PLT stub jumps through the GOT, perhaps after endbr64 and a bnd prefix. */
	__u32 jump = stub[0] == endbr64 ? stub[1] : stub[0];

	if ((jump & 0xff) == 0xf2)
		jump >>= 8;
	if ((__u16)jump == jump_through_got)
		return top | LEAF_THROUGH_GOT;
	if (ctx->regs.ip - callee < leaf_max_bytes)
		return top;
#else
	(void)ctx;
#endif
	return 0;
}

/* Writes the kernel's frames, if it was interrupted, then the user's. Returns their size. */
static __always_inline __u64 add_frames(struct bpf_perf_event_data *ctx, struct sample *sample,
					void *frames)
{
	const long room = SAMPLE_MAX_FRAMES * sizeof(__u64);
	long size = 0, more;

	if (!is_kernel_address(interrupted_ip(ctx)))
		sample->leaf_caller = find_leaf_caller(ctx);
	else if (sampler_settings.kernel)
		size = bpf_get_stack(ctx, frames, room, 0);
	barrier_var(size);
	if (size < 0 || size > room)
		size = 0;
	more = bpf_get_stack(ctx, frames + size, room, BPF_F_USER_STACK);
	barrier_var(more);
	if ((__u64)more <= room)
		size += more;
	sample->nr_frames = size / sizeof(__u64);
	return size;
}

static __always_inline void sample_submit(struct bpf_perf_event_data *ctx, struct draft *draft,
					  bool urgent)
{
	struct sampler_cpu *cpu = this_cpu();
	__u64 size = draft->sample.nr_entries * sizeof(struct sample_entry);
	__u64 pace = draft->sample.pace;

	barrier_var(size);
	barrier_var(pace);
	if (!cpu || size > sizeof(draft->entries) || pace >= NR_PACES)
		return;
	if (sampler_settings.callers)
		size += add_frames(ctx, &draft->sample, (void *)draft->entries + size);
	if (!record_send(&draft->sample.header, sizeof(draft->sample) + size, urgent))
		cpu->lost[LOSS_RING_FULL]++;
	cpu->taken_ns[pace] += run_time_ns(draft->began_ns);
}

/* Counts a tick, and returns how much of the event its sample stands for, or 0 for no sample. */
static __always_inline __u64 weigh_tick(struct sampler_cpu *cpu, enum pace pace, __u64 period,
					__u64 now_ns)
{
	cpu->ticks[pace]++;
	cpu->ticked[pace] += period;
	return now_ns < cpu->stretch_until_ns ? period * cpu->stretch / STRETCH_ONE : period;
}

static __always_inline __u64 weigh_clock_tick(struct sampler_cpu *cpu, __u64 period, __u64 now_ns,
					      bool in_kernel)
{
	__u64 weight = weigh_tick(cpu, PACE_CLOCK, period, now_ns);

	if (in_kernel)
		cpu->kernel_ns += weight;
	else
		cpu->user_ns += weight;
	if (cpu->clock_use == CLOCK_SILENT || (in_kernel && !sampler_settings.kernel))
		return 0;
	return weight;
}

static __always_inline bool is_target(struct sampler_cpu *cpu, struct record_header *scratch)
{
	if (cpu->filter == FILTER_CGROUP)
		return bpf_current_task_under_cgroup(&target_cgroup, 0) == 1;
	if (cpu->filter == FILTER_PIDS)
		return record_begin(scratch, RECORD_SAMPLE) &&
		       bpf_map_lookup_elem(&target_pids, &scratch->pid);
	/* All but the idle task. */
	return (__u32)bpf_get_current_pid_tgid();
}

/*
 * Returns an empty sample for the source to fill in and submit, or NULL if this tick needs nothing
 * of it. With user_only, that includes ticks in the kernel, whose windows stay empty.
 */
static __always_inline struct draft *sample_begin(struct bpf_perf_event_data *ctx, bool user_only)
{
	__u64 began_ns = bpf_ktime_get_ns(), ip = interrupted_ip(ctx);
	__u32 zero = 0;
	struct draft *draft = bpf_map_lookup_elem(&drafts, &zero);
	struct sampler_cpu *cpu = this_cpu();

	if (!draft || !cpu || !is_target(cpu, &draft->sample.header))
		return NULL;

	/* The context's own sample_period goes stale when a timer's period is changed. */
	struct perf_event *event = BPF_CORE_READ((struct bpf_perf_event_data_kern *)ctx, event);
	__u64 period = BPF_CORE_READ(event, hw.sample_period);
	__u64 kind = BPF_CORE_READ(event, attr.sig_data);
	bool in_kernel = is_kernel_address(ip), clock = kind == PACE_CLOCK;

	if (kind == SWITCH_COUNTER) {
		cpu->switches += period;
		return NULL;
	}
	period = clock ? weigh_clock_tick(cpu, period, began_ns, in_kernel)
		       : weigh_tick(cpu, PACE_COUNTER, period, began_ns);
	if (!period)
		return NULL;
	if (in_kernel && user_only && !sampler_settings.kernel) {
		cpu->lost[LOSS_SKID]++;
		return NULL;
	}
	draft->began_ns = began_ns;
	draft->sample = (struct sample){
		/* A counter's interrupt can skid into the kernel, whose addresses stay there. */
		.ip = in_kernel && !sampler_settings.kernel ? 0 : ip,
		.period = period,
		.cgroup_id = bpf_get_current_cgroup_id(),
		.pace = clock ? PACE_CLOCK : PACE_COUNTER,
	};
	if (!record_begin(&draft->sample.header, RECORD_SAMPLE)) {
		cpu->lost[LOSS_OTHER_NAMESPACE]++;
		return NULL;
	}
	if ((in_kernel && user_only) || (clock && cpu->clock_use == CLOCK_ADDRESSES)) {
		sample_submit(ctx, draft, false);
		return NULL;
	}
	return draft;
}
