/*
 * What look-ahead reports of the target's loop counters. The counters' values stay in the kernel:
 * only numbers of trips and laps leave it, rounded to six significant bits.
 */
#pragma once

#include "sample.h"

#define COUNTER_MAX_EVENTS 512
#define ROUNDED_BITS 6

#define RECORD_TRIPS_LEFT (RECORD_OF_SOURCE + 16)
#define RECORD_PROBE (RECORD_OF_SOURCE + 17)

enum counter_event_kind {
	/* Of a conditional branch. `amount` counts passes over it. */
	EVENT_TRIPS_LEFT, /* the sample fell in a counted loop, which has this many to go */
	EVENT_VISIT,	  /* a probe entered a counted loop that would make this many */
	EVENT_SKIP,	  /* a probe left a counted loop this many early */
	EVENT_ESCAPE,	  /* a probe left what may be a loop, of unknown length */
	EVENT_NO_EXIT,	  /* the branch that it took to leave did not */
	EVENT_GUESS,	  /* a probe went on without knowing which way it goes */
	/* Of an instruction that adds a constant. First, its first run in a probe. */
	EVENT_STEP_NEW,
	EVENT_STEP_FORWARD,  /* it has run `amount` times since the probe before */
	EVENT_STEP_BACKWARD, /* its value cannot have come from the one in the probe before */
	/* Then, each at most once in a probe, how it moved from one of its runs to the next. */
	EVENT_STEP_CONFIRMED, /* by one stride, at its second run */
	EVENT_STEP_REFUTED,   /* further: other code adds to it too */
	EVENT_STEP_RESET,     /* not forward */
};

struct counter_event {
	__u64 runtime_addr;
	__u32 amount;
	__u8 kind;	/* enum counter_event_kind */
	__u8 passes;	/* on leaving a loop: those that were made over its exit branch */
	__u16 lap_from; /* on leaving a loop: the first event of the lap just run */
};
_Static_assert(sizeof(struct counter_event) == 16, "shared with the BPF program");

/* Cut after the last event in use. */
struct counter_record {
	struct record_header header;
	__u64 ip;
	__u32 gap_ns; /* in the second probe of a pair: since the first one ended; otherwise 0 */
	__u32 nr_events;
	struct counter_event events[COUNTER_MAX_EVENTS];
};

/* The step between the rounded numbers near this one. */
static inline __u64 rounding_step(__u64 number)
{
	__u64 below = number >> ROUNDED_BITS;

	below |= below >> 1;
	below |= below >> 2;
	below |= below >> 4;
	below |= below >> 8;
	below |= below >> 16;
	return below + 1;
}

/* The middle of the numbers that share their top bits with this one, which is below 2^32. */
static inline __u64 rounded(__u64 number)
{
	__u64 step = rounding_step(number);

	return (number & -step) | step >> 1;
}
