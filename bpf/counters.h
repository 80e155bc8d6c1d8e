/*
 * Watches the interpreter for loop counters, and logs what counter_events.h describes.
 *
 * A loop is "counted" if the difference that a branch tests moves toward zero in equal strides. A
 * window only notes how many trips that leaves. A probe takes the exit at once, to reach the
 * counters further out; its path is then no longer the target's, and is never reported.
 */
#pragma once

#include "counter_events.h"
#include "lookahead/dialect.h"

#define BRANCH_HASH_BITS 7
#define STEP_HASH_BITS 8
#define PASSES_TO_ESCAPE 10
#define MAX_TRIPS (1ULL << 31)

struct watched_branch {
	__u64 runtime_addr;
	__s64 difference, stride;
	__u32 run;		     /* of the interpreter, in which the rest was set */
	__u32 first_pass, last_pass; /* their numbers among the passes over all branches */
	__u16 lap_from;
	__u8 passes; /* in a row, going one way */
	__u8 way;
	__u8 strides;	 /* equal ones in a row, at this visit */
	__u8 is_counted; /* so the other way is an exit */
	__u8 has_exited, was_steered;
};

struct watched_step {
	__u64 runtime_addr, first_value, last_value;
	__u32 run;
	__u8 ran_twice, was_reset, was_refuted;
};

struct counters {
	__u32 run, nr_passes;
	__u32 is_probe;
	/* The run's first branch, and its latest pass. A lap that passes it holds the sample. */
	__u32 opening_pass;
	__u64 opening_addr;
	__u32 left_from, left_at; /* the passes around the last lap of the loop last left early */
	__u32 paired_run; /* that of the first probe, if this is the second; otherwise `run` */
	struct counter_record record;
	struct watched_branch branches[1 << BRANCH_HASH_BITS];
	struct watched_step steps[1 << STEP_HASH_BITS];
	/* Of the latest probe, if it was the first of a pair. Windows may come before the second.
	 */
	__u32 first_run;
	__u64 first_of_pair, first_ended_ns;
};

/* gap_ns is that of struct counter_record. */
VM_INLINE void counters_begin(struct counters *counters, __u32 is_probe, __u32 gap_ns)
{
	counters->run++;
	counters->paired_run = gap_ns ? counters->first_run : counters->run;
	counters->is_probe = is_probe;
	counters->nr_passes = counters->record.nr_events = counters->left_at = 0;
	counters->record.gap_ns = gap_ns;
}

VM_INLINE __u64 hash_address(__u64 runtime_addr, __u32 bits)
{
	return runtime_addr * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

VM_INLINE __u64 magnitude(__s64 number)
{
	__s64 sign = number >> 63;

	return (number ^ sign) - sign;
}

VM_INLINE struct counter_event *log_event(struct counters *counters, __u64 runtime_addr, __u8 kind,
					  __u64 amount)
{
	/* A full log overwrites its last event. */
	__u64 at = counters->record.nr_events;

	counters->record.nr_events += at < COUNTER_MAX_EVENTS - 1;
	OPAQUE(at);

	struct counter_event *event = &counters->record.events[at % COUNTER_MAX_EVENTS];

	*event = (struct counter_event){ runtime_addr, (__u32)rounded(amount), kind, 0, 0 };
	return event;
}

/* The passes after this one until the branch goes the other way, or 0 if it is not heading there.
 */
VM_INLINE __u64 passes_to_go(const struct watched_branch *branch, __u64 stays_at_zero)
{
	__u64 distance = magnitude(branch->difference), stride = magnitude(branch->stride);

	if (!stride || (distance && (branch->difference ^ branch->stride) >= 0))
		return 0;

	__u64 passes = (distance + stride - 1 + stays_at_zero) / stride;

	return passes < MAX_TRIPS ? passes : 0;
}

VM_INLINE int steer_out(struct counters *counters, struct watched_branch *branch, __u8 kind,
			__u64 amount)
{
	struct counter_event *event = log_event(counters, branch->runtime_addr, kind, amount);

	event->passes = branch->passes;
	event->lap_from = branch->lap_from;
	counters->left_from = branch->last_pass;
	counters->left_at = counters->nr_passes;
	branch->passes = 0;
	branch->has_exited = branch->was_steered = 1;
	return !branch->way;
}

/* A pass that went the same way as the one before. Returns the way to go. */
VM_GLOBAL int counters_on_repeat(struct counters *counters, __u64 index, __u64 stays_at_zero)
{
	if (!counters)
		return 0;

	struct watched_branch *branch = &counters->branches[index % (1 << BRANCH_HASH_BITS)];
	__u64 left = branch->strides >= 2 ? passes_to_go(branch, stays_at_zero) : 0;

	if (!left)
		return counters->is_probe && branch->passes >= PASSES_TO_ESCAPE
			       ? steer_out(counters, branch, EVENT_ESCAPE, 0)
			       : branch->way;

	/* Two laps have gone by. If at most one went before them, the sample is in the loop. */
	if (!counters->is_probe && !branch->is_counted && branch->passes == 3 &&
	    3 * branch->first_pass <= counters->nr_passes)
		log_event(counters, branch->runtime_addr, EVENT_TRIPS_LEFT, left + branch->passes);
	branch->is_counted = 1;
	if (!counters->is_probe)
		return branch->way;
	if (branch->has_exited || counters->opening_pass > branch->first_pass)
		log_event(counters, branch->runtime_addr,
			  branch->has_exited ? EVENT_VISIT : EVENT_TRIPS_LEFT,
			  left + branch->passes);
	return steer_out(counters, branch, EVENT_SKIP, left);
}

/* The pass that begins a visit, or goes the other way. */
VM_INLINE void on_turn(struct counters *counters, struct watched_branch *branch, int taken,
		       __s64 stride)
{
	if (branch->was_steered && branch->is_counted && stride == branch->stride)
		log_event(counters, branch->runtime_addr, EVENT_NO_EXIT, 0);
	branch->was_steered = 0;
	if (branch->is_counted && taken != branch->way) {
		if (counters->is_probe && branch->has_exited)
			log_event(counters, branch->runtime_addr, EVENT_VISIT, branch->passes + 1);
		branch->has_exited = 1;
		branch->passes = 0;
		return;
	}
	/* The stride of an earlier visit needs only to be confirmed. */
	branch->strides = branch->is_counted;
	branch->has_exited &= branch->is_counted;
	branch->way = taken;
	branch->passes = 1;
}

/*
 * Called at a conditional branch whose outcome is known, with the result that set the flags (or 0)
 * and whether a zero result would have it taken. Returns whether to take it.
 */
VM_INLINE int counters_on_branch(struct counters *counters, __u64 runtime_addr, int taken,
				 __s64 difference, int taken_at_zero)
{
	__u64 index = hash_address(runtime_addr, BRANCH_HASH_BITS);
	struct watched_branch *branch = &counters->branches[index];
	__s64 stride = difference - branch->difference;

	if (!counters->nr_passes++)
		counters->opening_addr = runtime_addr;
	if (runtime_addr == counters->opening_addr)
		counters->opening_pass = counters->nr_passes;
	if (branch->run != counters->run || branch->runtime_addr != runtime_addr) {
		*branch = (struct watched_branch){
			.runtime_addr = runtime_addr,
			.difference = difference,
			.run = counters->run,
			.first_pass = counters->nr_passes,
			.last_pass = counters->nr_passes,
			.lap_from = counters->record.nr_events,
			.passes = 1,
			.way = taken,
		};
		return taken;
	}
	branch->difference = difference;
	/* A test that always goes one way is no exit if the loop around it was left all the same.
	 */
	if (branch->last_pass > counters->left_from && branch->last_pass < counters->left_at)
		branch->passes = 0;
	if (!branch->passes || taken != branch->way) {
		on_turn(counters, branch, taken, stride);
	} else if (counters->is_probe || branch->passes < 3) {
		branch->passes++;
		branch->strides = stride == branch->stride ? branch->strides + 1 : 1;
		branch->stride = stride;
		taken = counters_on_repeat(counters, index, taken == taken_at_zero);
	}
	branch->lap_from = counters->record.nr_events;
	branch->last_pass = counters->nr_passes;
	return taken;
}

/* Called in a probe at a branch whose outcome is unknown. Returns whether to take it. */
VM_GLOBAL int counters_guess(struct counters *counters, __u64 runtime_addr, __u64 target)
{
	if (!counters)
		return 0;
	log_event(counters, runtime_addr, EVENT_GUESS, 0);
	return target <= runtime_addr;
}

/* Logs how many strides lead from the first probe's value to this one. */
VM_INLINE void log_advance(struct counters *counters, __u64 runtime_addr, __s64 advance,
			   __s64 stride)
{
	/* No CPU runs one instruction this often. */
	const __u64 most_per_ns = 8;
	__u64 laps = magnitude(advance) / magnitude(stride);

	if ((advance && (advance ^ stride) < 0) || laps * magnitude(stride) != magnitude(advance) ||
	    laps > most_per_ns * counters->record.gap_ns)
		log_event(counters, runtime_addr, EVENT_STEP_BACKWARD, 0);
	else
		log_event(counters, runtime_addr, EVENT_STEP_FORWARD, laps);
}

/* Called in a probe when a constant is added to a known value with so many unused top bits. */
VM_INLINE void counters_on_step(struct counters *counters, __u64 runtime_addr, __u64 value,
				__s64 stride, __u64 spare_bits)
{
	struct watched_step *step = &counters->steps[hash_address(runtime_addr, STEP_HASH_BITS)];
	__u64 before = step->run == counters->run ? step->last_value : step->first_value;
	__s64 advance = (__s64)((value - before) << spare_bits) >> spare_bits;
	int is_watched = step->run == counters->run || step->run == counters->paired_run;

	if (!stride || (is_watched && step->runtime_addr != runtime_addr))
		return;
	if (step->run == counters->run) {
		int is_reset = !advance || (advance ^ stride) < 0;

		if (is_reset && !step->was_reset)
			log_event(counters, runtime_addr, EVENT_STEP_RESET, 0);
		if (advance == stride && !step->ran_twice)
			log_event(counters, runtime_addr, EVENT_STEP_CONFIRMED, 0);
		if (!is_reset && advance != stride && !step->was_refuted) {
			log_event(counters, runtime_addr, EVENT_STEP_REFUTED, 0);
			step->was_refuted = 1;
		}
		step->last_value = value;
		step->ran_twice = 1;
		step->was_reset |= is_reset;
		return;
	}
	if (is_watched)
		log_advance(counters, runtime_addr, advance, stride);
	else
		log_event(counters, runtime_addr, EVENT_STEP_NEW, 0);
	*step = (struct watched_step){ runtime_addr, value, value, counters->run, 0, 0, 0 };
}
