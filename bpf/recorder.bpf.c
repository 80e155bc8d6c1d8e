/* Windows from the CPU's branch recorder, and empty ones for when nothing else works. */
#include "sampler.bpf.h"

/* Deeper than any recorder: Arm's holds up to 64 entries. */
#define RECORDER_ROOM (128 * sizeof(struct sample_entry))

/* Some kernels leave their own addresses in user-only stacks. A zero marks a break in the trace. */
static __always_inline void blank_kernel_addresses(struct draft *draft)
{
	for (__u32 i = 0; i < RECORDER_ROOM / sizeof(struct sample_entry); i++) {
		struct sample_entry *entry = &draft->entries[i];

		if (i >= draft->sample.nr_entries)
			break;
		/* Without a branch, which would double the verifier's work at each entry. */
		entry->from &= (entry->from >> 63) - 1;
		entry->to &= (entry->to >> 63) - 1;
	}
}

static __always_inline void submit_stack(struct bpf_perf_event_data *ctx, struct draft *draft,
					 long bytes)
{
	if (bytes > 0)
		draft->sample.nr_entries = bytes / sizeof(struct sample_entry);
	if (!sampler_settings.kernel)
		blank_kernel_addresses(draft);
	sample_submit(ctx, draft, false);
}

SEC("perf_event")
int on_records(struct bpf_perf_event_data *ctx)
{
	struct draft *draft = sample_begin(ctx, false);

	if (draft)
		submit_stack(ctx, draft,
			     bpf_read_branch_records(ctx, draft->entries, RECORDER_ROOM, 0));
	return 0;
}

#ifdef __x86_64__
extern const struct cpu_hw_events cpu_hw_events __ksym __weak;

SEC("perf_event")
int on_snapshot(struct bpf_perf_event_data *ctx)
{
	struct draft *draft = sample_begin(ctx, true);

	/* In a counter's interrupt, the helper would restart counters that must stay stopped. */
	if (!draft || draft->sample.pace != PACE_CLOCK)
		return 0;

	/* The helper returns the recorder's depth. Only the driver knows how much is valid. */
	long bytes = bpf_get_branch_snapshot(draft->entries, RECORDER_ROOM, 0);
	const struct cpu_hw_events *driver = bpf_this_cpu_ptr(&cpu_hw_events);
	long valid = driver->lbr_users ? driver->lbr_stack.nr * sizeof(struct sample_entry) : 0;

	submit_stack(ctx, draft, bytes < valid ? bytes : valid);
	return 0;
}
#endif

SEC("perf_event")
int on_clock(struct bpf_perf_event_data *ctx)
{
	struct draft *draft = sample_begin(ctx, false);

	if (draft)
		sample_submit(ctx, draft, false);
	return 0;
}
