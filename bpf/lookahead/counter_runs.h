/* Runs the interpreter with counters.h watching, and sends what it saw. */
#pragma once

#include "task.h"

#define PROBE_BRANCHES 128
#define PROBE_INSTRUCTIONS 800
#define LONGEST_GAP_NS 1000000

struct task_struct___switches {
	unsigned long nvcsw, nivcsw;
} __attribute__((preserve_access_index));

VM_INLINE void send_counters(struct counters *counters, __u32 kind)
{
	struct counter_record *record = &counters->record;
	__u64 nr_events = record->nr_events;

	OPAQUE(nr_events);
	if (nr_events < COUNTER_MAX_EVENTS && record_begin(&record->header, kind))
		record_send(&record->header,
			    __builtin_offsetof(struct counter_record, events) +
				    nr_events * sizeof(struct counter_event),
			    false);
}

VM_INLINE void watch_window(struct vm *vm)
{
	counters_begin(&vm->counters, false, 0);
	vm->watch = 1;
}

VM_INLINE void send_trips_left(struct vm *vm)
{
	if (vm->counters.record.nr_events)
		send_counters(&vm->counters, RECORD_TRIPS_LEFT);
}

/* Tells the probes of one pair from all others, unless the thread left its CPU in between. */
VM_INLINE __u64 name_pair(__u64 cookie)
{
	struct task_struct___switches *task = (void *)bpf_get_current_task();

	return (cookie << 32) + BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
}

/* One of the two samples of a pair. Each pair has a cookie of its own. */
VM_INLINE void probe(struct vm *vm, __u64 cookie)
{
	struct counters *counters = &vm->counters;
	__u64 began_ns = bpf_ktime_get_ns(), gap_ns = began_ns - counters->first_ended_ns;
	__u64 pair = name_pair(cookie);
	int is_second = counters->first_of_pair == pair && gap_ns < LONGEST_GAP_NS;

	vm_begin_task(vm);
	counters_begin(counters, true, is_second ? gap_ns : 0);
	counters->record.ip = vm_ip(vm);
	vm->watch = 1 | WATCH_STEPS;
	vm_run(vm, PROBE_BRANCHES, PROBE_INSTRUCTIONS);
	send_counters(counters, RECORD_PROBE);
	charge_interrupt(began_ns);
	counters->first_of_pair = is_second ? 0 : pair;
	counters->first_run = counters->run;
	counters->first_ended_ns = bpf_ktime_get_ns();
}
