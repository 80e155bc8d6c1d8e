/* The look-ahead source: at each sample, interprets the instructions that the target runs next. */
#include "lookahead/counter_runs.h"

/* These two are not inlined, because the interpreter needs nearly all of the stack. */
static __noinline struct draft *begin_sample(struct bpf_perf_event_data *ctx)
{
	return sample_begin(ctx, true);
}

static __noinline void submit_window(struct bpf_perf_event_data *ctx, struct draft *draft,
				     struct vm *vm)
{
#pragma nounroll
	for (__u64 i = 0; i < LOOKAHEAD_BRANCHES; i++)
		draft->entries[i] =
			(struct sample_entry){ vm->branches[i].from, vm->branches[i].to, 0 };
	draft->sample.nr_entries = vm->nr_branches;
	draft->sample.detail = DETAIL(vm->end, vm->nr_instructions);
	draft->sample.stop = vm->end == END_FULL ? 0 : vm_ip(vm);
	send_trips_left(vm);
	sample_submit(ctx, draft, false);
}

SEC("perf_event")
int look_ahead(struct bpf_perf_event_data *ctx)
{
	struct vm *vm = vm_of_cpu();
	/* Only the events of probes have a cookie. One program is verified sooner than two. */
	__u64 probe_period_ns = bpf_get_attach_cookie(ctx);

	if (!vm)
		return 0;
	if (probe_period_ns) {
		probe(vm, probe_period_ns);
		return 1; /* which counts toward the event's limit */
	}

	struct draft *draft = begin_sample(ctx);

	if (!draft)
		return 0;
	vm_begin_task(vm);
	/* A precise event reports an earlier address than the one that the registers belong to. */
	draft->sample.ip = vm_ip(vm);
	watch_window(vm);
	vm_run(vm, LOOKAHEAD_BRANCHES, LOOKAHEAD_INSTRUCTIONS);
	submit_window(ctx, draft, vm);
	return 0;
}
