#include "capture/lookahead/counter_log.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "profile/counter_rows.h"

/* Where one record's rows go. */
struct destination {
	struct collector *collector;
	const struct window *window;
	struct profile *profile;
	uint64_t context;
	uint64_t gap_us; /* of the pair in hand */
};

/* A loop inside one lap of a counter. */
struct inner_loop {
	uint64_t branch;
	double visits, trips; /* NAN where they cannot be told */
};

#define MAX_INNER_LOOPS 16
#define LEAST_GAP_NS 16000

static loc_t locate(const struct destination *to, uint64_t runtime_addr)
{
	return collector_locate(to->collector, to->window, runtime_addr);
}

/* Adds one to the count that follows the key. */
static void count_row(const struct destination *to, enum table_id id, const uint64_t *key,
		      uint32_t key_words)
{
	uint64_t *row = table_get(&to->profile->tables[id], key, key_words);

	if (row)
		row[key_words]++;
	else
		profile_tally(to->profile, TALLY_DROPPED, schema_of(id)->name, 1);
}

static void count_lap(const struct destination *to, uint64_t counter, enum lap_outcome outcome,
		      uint64_t per_ms)
{
	count_row(to, TABLE_LAPS,
		  TABLE_KEY(to->context, locate(to, counter), to->gap_us, outcome, per_ms));
}

static void count_inner(const struct destination *to, uint64_t counter, uint64_t branch,
			enum inner_kind kind, double per_ms)
{
	if (per_ms <= UINT32_MAX) /* and so not NAN */
		count_row(to, TABLE_INNER_LOOPS,
			  TABLE_KEY(to->context, locate(to, counter), locate(to, branch),
				    to->gap_us, kind, rounded(llround(per_ms))));
}

/* The first event from `at` on that has this address and a kind from `low` to `high`, or NULL. */
static const struct counter_event *find(const struct counter_record *record,
					const struct counter_event *at, uint64_t runtime_addr,
					unsigned int low, unsigned int high)
{
	for (; at < record->events + record->nr_events; at++)
		if (at->runtime_addr == runtime_addr && at->kind >= low && at->kind <= high)
			return at;
	return NULL;
}

static bool has(const struct counter_record *record, uint64_t runtime_addr, unsigned int kind)
{
	return find(record, record->events, runtime_addr, kind, kind);
}

static bool leaves_loop(const struct counter_event *event)
{
	return event->kind == EVENT_SKIP || event->kind == EVENT_ESCAPE;
}

/* How many laps the one before this exit stands for. */
static double laps_meant(const struct counter_record *record, const struct counter_event *exit)
{
	return exit->kind == EVENT_SKIP && !has(record, exit->runtime_addr, EVENT_NO_EXIT)
		       ? 1.0 + exit->amount
		       : NAN;
}

/* How often a loop that was left at `exit` would have been entered, given the loops around it. */
static double visits_meant(const struct counter_record *record, const struct counter_event *exit,
			   const struct counter_event *lap_end)
{
	double visits = 1;

	for (const struct counter_event *outer = exit + 1; outer < lap_end; outer++)
		if (leaves_loop(outer) && record->events + outer->lap_from <= exit)
			visits *= laps_meant(record, outer);
	return visits;
}

/* What the lap before this exit would have cost, going by the loops that were cut short in it. */
static uint64_t lap_size(const struct counter_record *record, const struct counter_event *exit)
{
	double size = 1;

	for (const struct counter_event *inner = record->events + exit->lap_from; inner < exit;
	     inner++)
		if (inner->kind == EVENT_SKIP)
			size += ((double)inner->amount + inner->passes) *
				fmax(visits_meant(record, inner, exit), 1);
	return rounded(llround(fmin(size, UINT32_MAX)));
}

static void count_trips(const struct destination *to, const struct counter_event *event,
			enum trips_kind kind, uint64_t lap)
{
	count_row(
		to, TABLE_TRIPS,
		TABLE_KEY(to->context, locate(to, event->runtime_addr), kind, event->amount, lap));
}

static void add_events(const struct destination *to, const struct counter_record *record)
{
	const struct counter_event *end = record->events + record->nr_events;

	for (const struct counter_event *event = record->events; event < end; event++) {
		uint64_t at = event->runtime_addr;

		if (event->kind == EVENT_STEP_CONFIRMED)
			count_lap(to, at, LAP_CONFIRMED, 0);
		else if (event->kind == EVENT_STEP_REFUTED)
			count_lap(to, at, LAP_REFUTED, 0);
		else if (event->kind == EVENT_STEP_RESET)
			count_lap(to, at, LAP_RESET, 0);
		else if (event->kind > EVENT_VISIT || has(record, at, EVENT_NO_EXIT))
			continue;
		else if (event->kind == EVENT_VISIT)
			count_trips(to, event, TRIPS_VISIT, 0);
		else if (record->header.kind == RECORD_TRIPS_LEFT)
			count_trips(to, event, TRIPS_LEFT, 0);
		else if (!record->gap_ns && event + 1 < end) /* the next leaves the loop */
			count_trips(to, event, TRIPS_LEFT_AT_PROBE, lap_size(record, event + 1));
	}
}

/* The loops that were left early between a counter's first two runs. Returns how many. */
static size_t list_inner_loops(const struct counter_record *record,
			       const struct counter_event *step, struct inner_loop *loops)
{
	const struct counter_event *lap_end =
		find(record, step, step->runtime_addr, EVENT_STEP_CONFIRMED, EVENT_STEP_CONFIRMED);
	size_t nr = 0;

	for (const struct counter_event *exit = step; lap_end && exit < lap_end; exit++) {
		/* The target may seldom go the way that was guessed. */
		if (exit->kind == EVENT_GUESS)
			break;
		if (!leaves_loop(exit) || record->events + exit->lap_from <= step ||
		    has(record, exit->runtime_addr, EVENT_NO_EXIT))
			continue;

		double visits = visits_meant(record, exit, lap_end);
		size_t i = 0;

		while (i < nr && loops[i].branch != exit->runtime_addr)
			i++;
		if (i == MAX_INNER_LOOPS)
			continue;
		if (i == nr)
			loops[nr++] = (struct inner_loop){ .branch = exit->runtime_addr };
		loops[i].visits += visits;
		loops[i].trips += visits == 1 && exit->kind == EVENT_SKIP
					  ? (double)exit->amount + exit->passes
					  : NAN;
	}
	return nr;
}

/* The laps in between are taken to lie halfway between those that the two probes saw. */
static void add_inner_loops(const struct destination *to,
			    const struct counter_record *const probes[2],
			    const struct counter_event *const steps[2], double per_ms)
{
	struct inner_loop loops[2][MAX_INNER_LOOPS];
	size_t nr_first = list_inner_loops(probes[0], steps[0], loops[0]);
	size_t nr_second = list_inner_loops(probes[1], steps[1], loops[1]);

	for (const struct inner_loop *a = loops[0]; a < loops[0] + nr_first; a++) {
		for (const struct inner_loop *b = loops[1]; b < loops[1] + nr_second; b++) {
			if (a->branch != b->branch)
				continue;
			count_inner(to, steps[0]->runtime_addr, a->branch, INNER_VISITS,
				    per_ms * (a->visits + b->visits) / 2);
			count_inner(to, steps[0]->runtime_addr, a->branch, INNER_PASSES,
				    per_ms * (a->trips + b->trips) / 2);
		}
	}
}

static void add_pair(const struct destination *to, const struct counter_record *first,
		     const struct counter_record *second, double gap_ns)
{
	const struct counter_record *const probes[] = { first, second };
	const struct table *table = &to->profile->tables[TABLE_PROBES];
	loc_t ip = locate(to, first->ip);

	/* A pair that was filed in part would look as if it had met no counter. */
	if (table->nr + first->nr_events >= table->cap) {
		profile_tally(to->profile, TALLY_DROPPED, schema_of(TABLE_PROBES)->name, 1);
		return;
	}
	count_row(to, TABLE_PROBES, TABLE_KEY(to->context, ip, 0));
	for (const struct counter_event *step = first->events;
	     step < first->events + first->nr_events; step++) {
		uint64_t counter = step->runtime_addr;

		if (step->kind != EVENT_STEP_NEW || has(first, counter, EVENT_STEP_REFUTED))
			continue;

		const struct counter_event *const steps[] = {
			step, find(second, second->events, counter, EVENT_STEP_FORWARD,
				   EVENT_STEP_BACKWARD)
		};

		count_row(to, TABLE_PROBES, TABLE_KEY(to->context, ip, locate(to, counter)));
		if (!steps[1] || steps[1]->kind == EVENT_STEP_BACKWARD) {
			count_lap(to, counter, steps[1] ? LAP_BACKWARD : LAP_UNSEEN, 0);
			continue;
		}

		double per_ms = (double)steps[1]->amount * NS_PER_MS / gap_ns;

		count_lap(to, counter, LAP_FORWARD, rounded(llround(per_ms)));
		add_inner_loops(to, probes, steps, per_ms);
	}
}

void counter_log_add(struct counter_log *log, const struct record_header *header, size_t size,
		     const struct window *window)
{
	const struct counter_record *record = (const struct counter_record *)header;
	const size_t fixed = offsetof(struct counter_record, events);

	if ((header->kind != RECORD_TRIPS_LEFT && header->kind != RECORD_PROBE) || size < fixed ||
	    size > sizeof(*record) ||
	    record->nr_events > (size - fixed) / sizeof(struct counter_event))
		return;

	struct collector *collector = log->host->collector;
	struct destination to = { collector, window, collector_profile(collector),
				  collector_context(collector, window), 0 };

	add_events(&to, record);
	if (header->kind != RECORD_PROBE)
		return;
	if (!record->gap_ns) {
		memcpy(&log->first, record, size);
		return;
	}

	/* Part of the gap went on leaving one interrupt and entering the next. */
	uint64_t interrupt_ns = log->host->interrupt_ns, ran_ns = record->gap_ns - interrupt_ns;

	if (log->first.header.tid == header->tid &&
	    record->gap_ns > MAX(3 * interrupt_ns, interrupt_ns + LEAST_GAP_NS)) {
		to.gap_us = 1ULL << g_bit_nth_msf(ran_ns / NS_PER_US, -1);
		add_pair(&to, &log->first, record, (double)ran_ns);
	}
	log->first.header.tid = 0;
}
