/* What every BPF source shares with user space: its settings, its counters and its records. */
#pragma once

#include <linux/types.h>

#define SAMPLE_MAX_ENTRIES 256
#define SAMPLE_MAX_FRAMES 127

/*
 * The events that a program runs on, as their sig_data tells it. There is always a clock, which
 * measures the target's CPU time.
 */
enum pace {
	PACE_CLOCK,
	PACE_COUNTER,
	NR_PACES,
};

/* The sig_data of an event that only counts how often the target leaves the CPU. */
#define SWITCH_COUNTER NR_PACES

/* The stretch of a sample that stands for its own period and no more. */
#define STRETCH_ONE 1024

/* What a tick of the clock yields. */
enum clock_use {
	CLOCK_WINDOWS,
	CLOCK_ADDRESSES, /* empty windows, beside the counter's full ones */
	CLOCK_SILENT,
};

/* Which tasks count, where the events see them all. */
enum task_filter {
	FILTER_NONE,
	FILTER_CGROUP,
	FILTER_PIDS,
};

#define FILTER_MAX_PIDS 1024

/* Fixed before the program is loaded. */
struct sampler_settings {
	__u32 pid_namespace; /* its inode; 0 for the initial one */
	__u32 wake_bytes;    /* the fill level of a ring that wakes the reader */
	__u16 kernel, callers;
};
_Static_assert(sizeof(struct sampler_settings) == 12, "shared with the BPF programs");

enum loss {
	LOSS_RING_FULL,
	LOSS_OTHER_NAMESPACE,
	LOSS_SKID,
	NR_LOSSES,
};

/* One for each CPU, in an array that user space maps. Counters only grow. */
struct sampler_cpu {
	/* From user space. */
	__u64 stretch;		/* after a pause, samples stand for it too; 0 mutes them */
	__u64 stretch_until_ns; /* when that ends */
	__u32 clock_use;	/* enum clock_use */
	__u32 filter;		/* enum task_filter */

	__u64 user_ns, kernel_ns; /* the target's CPU time, as the clock's ticks found it */
	__u64 ticks[NR_PACES];	  /* interrupts in the target */
	__u64 ticked[NR_PACES];	  /* the sum of their periods */
	__u64 taken_ns[NR_PACES]; /* the time that their samples spent in the program */
	__u64 switches;
	__u64 extra_interrupts; /* what a source's other programs cost */
	__u64 extra_ns;
	__u64 lost[NR_LOSSES];
	__u64 unused[7]; /* fills the cache line */
};
_Static_assert(sizeof(struct sampler_cpu) == 192, "shared with the BPF programs");

enum record_kind {
	RECORD_SAMPLE,
	RECORD_OF_SOURCE, /* this and higher kinds are the source's own */
};

/* Begins every record in a ring. IDs are those of cycbpf's PID namespace. */
struct record_header {
	__u64 time_ns;
	__u32 pid, tid;
	__u32 kind; /* enum record_kind */
	__u32 cpu;
};
_Static_assert(sizeof(struct record_header) == 24, "shared with the BPF programs");

/* Laid out as the kernel's struct perf_branch_entry. */
struct sample_entry {
	__u64 from, to, flags;
};

/* Marks a leaf_caller whose call leaves its own binary. */
#define LEAF_THROUGH_GOT (1ULL << 63)

/* Followed by nr_entries of struct sample_entry, then nr_frames addresses, innermost first. */
struct sample {
	struct record_header header;
	__u64 ip;
	__u64 period; /* how much of the event this sample stands for */
	__u64 cgroup_id;
	__u64 stop;	   /* where a look-ahead window ended early, or 0 */
	__u64 leaf_caller; /* what may be the return address of a function with no frame, or 0 */
	__u16 nr_entries, nr_frames;
	__u16 detail; /* the source's own; 0 if the source never saw the sample */
	__u16 pace;   /* enum pace */
};
_Static_assert(sizeof(struct sample) == 72, "shared with the BPF programs");
