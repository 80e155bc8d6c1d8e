/* The look-ahead source: at each sample, interprets the instructions that the target runs next. */
#include "lookahead/counter_runs.h"

static __always_inline void fill_draft(struct draft *draft, const struct vm *vm)
{
	for (__u32 i = 0; i < LOOKAHEAD_BRANCHES; i++)
		draft->entries[i] =
			(struct sample_entry){ vm->branches[i].from, vm->branches[i].to, 0 };
	draft->sample.nr_entries = vm->nr_branches;
	draft->sample.detail = vm->end;
	draft->sample.stop = vm->end == END_FULL ? 0 : vm_ip(vm);
}

SEC("perf_event")
int look_ahead(struct bpf_perf_event_data *ctx)
{
	struct vm *vm = vm_of_cpu();
	/* Only the events of a pair of probes have a cookie. One program is verified sooner than
	 * two. */
	__u64 probe_period_ns = bpf_get_attach_cookie(ctx);

	if (!vm)
		return 0;
	if (probe_period_ns) {
		probe(vm, probe_period_ns);
		return 1; /* which counts toward the event's limit */
	}

	struct draft *draft = sample_begin(ctx, true);

	if (!draft)
		return 0;
	vm_begin_task(vm);
	/* A precise event reports an earlier address than the one that the registers belong to. */
	draft->sample.ip = vm_ip(vm);
	watch_window(vm);
	vm_run(vm, LOOKAHEAD_BRANCHES, LOOKAHEAD_INSTRUCTIONS);
	fill_draft(draft, vm);
	send_trips_left(vm);
	sample_submit(ctx, draft, false);
	return 0;
}
