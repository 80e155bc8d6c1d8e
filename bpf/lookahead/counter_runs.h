/* Runs the interpreter with counters.h watching, and sends what it saw. */
#pragma once

#include "task.h"

#define PROBE_BRANCHES 128
#define PROBE_INSTRUCTIONS 800
/* What an interrupt may add to a gap. Any more means that the thread was not running all along. */
#define GAP_SLACK_NS 25000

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

/* One of the two samples of a pair, which were asked for period_ns apart. */
VM_INLINE void probe(struct vm *vm, __u64 period_ns)
{
	struct counters *counters = &vm->counters;
	__u64 began_ns = bpf_ktime_get_ns(), gap_ns = began_ns - counters->first_ended_ns;
	__u32 tid = bpf_get_current_pid_tgid();
	int is_second = counters->first_tid == tid && gap_ns < period_ns + GAP_SLACK_NS;

	vm_begin_task(vm);
	counters_begin(counters, true, is_second ? gap_ns : 0);
	counters->record.ip = vm_ip(vm);
	vm->watch = 1 | WATCH_STEPS;
	vm_run(vm, PROBE_BRANCHES, PROBE_INSTRUCTIONS);
	send_counters(counters, RECORD_PROBE);
	charge_interrupt(began_ns);
	counters->first_tid = is_second ? 0 : tid;
	counters->first_ended_ns = bpf_ktime_get_ns();
}
