/* The look-ahead source: at each sample, interprets the instructions that the target runs next. */
#include "lookahead/task.h"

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
	struct draft *draft = vm ? sample_begin(ctx, true) : NULL;

	if (!draft)
		return 0;
	vm_begin_task(vm);
	/* A precise event reports an earlier address than the one that the registers belong to. */
	draft->sample.ip = vm_ip(vm);
	vm_run(vm, LOOKAHEAD_BRANCHES, LOOKAHEAD_INSTRUCTIONS);
	fill_draft(draft, vm);
	sample_submit(ctx, draft, false);
	return 0;
}
