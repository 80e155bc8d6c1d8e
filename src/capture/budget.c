#include "capture/budget.h"

#include <math.h>

#include "base/clock.h"

/* The rest is room for what cannot be measured from inside, such as the target's colder caches. */
#define AIM 0.75
/* A rare interrupt finds its own code and data cold, and costs more than one in a tight loop. */
#define COLD_FACTOR 1.5
#define CHEAP_SAMPLE_NS 2000
#define SIDE_CLOCK_SHARE 0.15
#define MIN_PERIOD_NS 100000
#define MIN_COUNTER_PERIOD 101
#define MEMORY_NS (0.5 * NS_PER_S)
#define MIN_SAMPLES 4
/* A change restarts each event's period, and so loses half a tick. */
#define TICKS_PER_CHANGE 40

/* The nearest period at or above this one that keeps in step with no multiple of a millisecond. */
static uint64_t off_beat(uint64_t period_ns)
{
	for (uint64_t laps = 1; laps <= 24; laps++) {
		uint64_t phase = period_ns * laps % NS_PER_MS;

		if (MIN(phase, NS_PER_MS - phase) < NS_PER_MS / 100) {
			period_ns += 1009;
			laps = 0;
		}
	}
	return period_ns;
}

/* A counter's period must share no factor with the length of a loop. */
static uint64_t prime_from(uint64_t number)
{
	number |= 1;
	for (uint64_t factor = 3; factor * factor <= number; factor += 2) {
		if (number % factor == 0) {
			number += 2;
			factor = 1;
		}
	}
	return number;
}

static uint64_t usable_period(enum pace pace, double period)
{
	period = fmin(period, 10.0 * NS_PER_S);
	if (pace == PACE_CLOCK)
		return off_beat((uint64_t)fmax(period, MIN_PERIOD_NS));
	return prime_from((uint64_t)fmax(period, MIN_COUNTER_PERIOD));
}

/* About the most of an event that a nanosecond holds. */
static double highest_rate(enum trigger trigger)
{
	switch (trigger) {
	case TRIGGER_CYCLES:
		return 4;
	case TRIGGER_INSTRUCTIONS:
		return 10;
	case TRIGGER_BRANCHES:
		return 2;
	case TRIGGER_OTHER:
		return 0.01;
	default:
		return 1;
	}
}

void budget_init(struct budget *budget, const struct budget_opts *opts)
{
	*budget = (struct budget){ .pace = opts->pace,
				   .kernel = opts->kernel,
				   .aim = AIM * opts->max_overhead };
	for (int pace = 0; pace < NR_PACES; pace++)
		budget->interrupt_ns[pace] =
			(uint64_t)(COLD_FACTOR * (double)opts->interrupt_ns[pace]);

	double interrupt_ns = (double)budget->interrupt_ns[opts->pace];
	double clock_ns = (double)budget->interrupt_ns[PACE_CLOCK] + CHEAP_SAMPLE_NS / 2.0;
	/* Inherited events keep this period, so their bare ticks must leave room for samples. */
	double period = (interrupt_ns + fmax(interrupt_ns, CHEAP_SAMPLE_NS)) / budget->aim;

	budget->periods[PACE_CLOCK] =
		usable_period(PACE_CLOCK, clock_ns / (SIDE_CLOCK_SHARE * budget->aim));
	budget->first_period = usable_period(opts->pace, period * highest_rate(opts->trigger));
	budget->periods[opts->pace] = budget->first_period;
}

uint64_t budget_cost_ns(const struct budget *budget, const struct sampler_cpu *total)
{
	uint64_t ns = total->extra_ns + total->extra_interrupts * budget->interrupt_ns[PACE_CLOCK];

	for (int pace = 0; pace < NR_PACES; pace++)
		ns += total->ticks[pace] * budget->interrupt_ns[pace] + total->taken_ns[pace];
	return ns;
}

static void remember(struct budget *budget, const struct sampler_cpu *total)
{
	const struct sampler_cpu *seen = &budget->seen;
	struct recent *recent = &budget->recent;
	enum pace pace = budget->pace;
	double cpu_ns = (double)(total->ticked[PACE_CLOCK] - seen->ticked[PACE_CLOCK]);
	double ticks = (double)(total->ticks[pace] - seen->ticks[pace]);
	double ticked = (double)(total->ticked[pace] - seen->ticked[pace]);
	double taken_ns = (double)(total->taken_ns[pace] - seen->taken_ns[pace]);
	double cost_ns = (double)(budget_cost_ns(budget, total) - budget_cost_ns(budget, seen));
	bool user_only = pace == PACE_CLOCK && !budget->kernel;
	double keep = MEMORY_NS / (MEMORY_NS + cpu_ns);

	recent->cpu_ns = recent->cpu_ns * keep + cpu_ns;
	recent->ticks = recent->ticks * keep + ticks;
	recent->ticked = recent->ticked * keep + ticked;
	recent->taken = recent->taken * keep + (double)(total->taken[pace] - seen->taken[pace]);
	recent->taken_ns = recent->taken_ns * keep + taken_ns;
	recent->sampled = recent->sampled * keep +
			  (user_only ? (double)(total->user_ns - seen->user_ns) : ticked);
	recent->other_ns = recent->other_ns * keep + cost_ns - taken_ns -
			   ticks * (double)budget->interrupt_ns[pace];
	budget->seen = *total;
}

/* What the recent past's windows and their ticks should have cost, with overspending paid back. */
static double allowance_ns(const struct budget *budget)
{
	double cpu_ns = (double)budget->seen.ticked[PACE_CLOCK];
	double debt_ns = (double)budget_cost_ns(budget, &budget->seen) - budget->aim * cpu_ns;
	double share = budget->aim - debt_ns / MEMORY_NS / 2;
	double all_ns = CLAMP(share, budget->aim / 2, budget->aim) * budget->recent.cpu_ns;

	return fmax(all_ns - budget->recent.other_ns, all_ns / 4);
}

bool budget_update(struct budget *budget, const struct sampler_cpu *total, uint32_t nr_events,
		   bool inheriting)
{
	const struct recent *recent = &budget->recent;
	enum pace pace = budget->pace;

	remember(budget, total);
	if (!recent->cpu_ns || total->taken[pace] < MIN_SAMPLES)
		return false;

	double allowed_ns = allowance_ns(budget), interrupt_ns = (double)budget->interrupt_ns[pace];
	/* What samples would cost if each unit of the event had one. */
	double demand_ns = recent->sampled * recent->taken_ns / fmax(recent->taken, 1);
	double left_ns = fmax(allowed_ns - recent->ticks * interrupt_ns, allowed_ns / 4);
	double ideal = (recent->ticked * interrupt_ns + demand_ns) / allowed_ns;
	double now = (double)budget->periods[pace];

	budget->min_period = (uint64_t)(demand_ns / left_ns);
	/* A task that lives for less than a period is never sampled. */
	if (inheriting && pace == PACE_CLOCK)
		ideal = fmin(ideal, (double)budget->first_period);
	if ((now < 1.08 * ideal && now > 0.8 * ideal) ||
	    total->ticks[pace] - budget->ticks_at_change < (uint64_t)TICKS_PER_CHANGE * nr_events)
		return false;
	budget->periods[pace] = usable_period(pace, 0.95 * ideal);
	budget->ticks_at_change = total->ticks[pace];
	return budget->periods[pace] != (uint64_t)now;
}
