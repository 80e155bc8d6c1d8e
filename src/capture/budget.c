#include "capture/budget.h"

#include <math.h>

#include "base/clock.h"

/* The rest is room for what cannot be measured from inside, such as the target's colder caches. */
#define AIM 0.88
/* A rare interrupt finds its own code and data cold, and costs more than one in a tight loop. */
#define COLD_FACTOR 1.25
#define BIRTH_NS 65000	   /* to copy the events into a new task, and take them down again */
#define BARE_SWITCH_NS 200 /* for a task that has events at all, be they paused */
#define SIDE_CLOCK_SHARE 0.15
#define SILENT_CLOCK_SHARE 0.04
#define MIN_PERIOD_NS 100000
#define MIN_COUNTER_PERIOD 101
#define MAX_BURST_OVERHEAD 0.1

/* These are in the target's CPU time. */
#define MEMORY_NS (0.5 * NS_PER_S)
#define PAYBACK_NS (1.0 * NS_PER_S)
#define ROUND_NS (100.0 * NS_PER_MS)
#define GRACE_NS (0.5 * NS_PER_MS) /* the debt that is borne without a pause */
#define MAX_DEBT_NS (200.0 * NS_PER_MS)

#define TICKS_PER_CHANGE 3.0
/* A task's first period is never sampled, so its life should hold several. */
#define TICKS_PER_LIFE 8
#define MAX_HASTE 3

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
	struct prices *prices = &budget->opts.prices;

	*budget = (struct budget){ .opts = *opts, .aim = AIM * opts->max_overhead, .duty = 1 };
	for (int pace = 0; pace < NR_PACES; pace++)
		prices->interrupt_ns[pace] =
			(uint64_t)(COLD_FACTOR * (double)prices->interrupt_ns[pace]);

	double side_share = opts->silent_clock ? SILENT_CLOCK_SHARE : SIDE_CLOCK_SHARE;
	double tick_ns = (double)(prices->interrupt_ns[opts->pace] + prices->sample_ns);

	budget->periods[PACE_CLOCK] = usable_period(
		PACE_CLOCK, (double)prices->interrupt_ns[PACE_CLOCK] / (side_share * budget->aim));
	budget->periods[opts->pace] =
		usable_period(opts->pace, tick_ns / budget->aim * highest_rate(opts->trigger));
}

/* The CPU's timer, which is dear in a VM, is set anew only if ours is due before the kernel's. */
static double switch_price_ns(const struct budget_opts *opts, double clock_period_ns)
{
	double jiffies = clock_period_ns / (double)opts->jiffy_ns;
	double due_first = jiffies < 1 ? 1 - jiffies / 2 : 0.5 / jiffies;

	return due_first * (double)opts->prices.timer_switch_ns +
	       (double)opts->prices.pmu_switch_ns;
}

static struct spending growth(const struct budget *budget, const struct sampler_cpu *total,
			      double births)
{
#define GROWN(field) ((double)(total->field - budget->seen.field))
#define TICKS_NS(pace) (GROWN(ticks[pace]) * (double)interrupt_ns[pace] + GROWN(taken_ns[pace]))
	const uint64_t *interrupt_ns = budget->opts.prices.interrupt_ns;
	enum pace pace = budget->opts.pace;
	double clock_ticks = GROWN(ticks[PACE_CLOCK]), watched_ns = GROWN(ticked[PACE_CLOCK]);
	double cpu_ns = GROWN(user_ns) + GROWN(kernel_ns);
	double all_switches = GROWN(switches) * (watched_ns ? cpu_ns / watched_ns : 1);
	double period_ns =
		clock_ticks ? watched_ns / clock_ticks : (double)budget->periods[PACE_CLOCK];

	return (struct spending){
		.cpu_ns = cpu_ns,
		.watched_ns = watched_ns,
		.births = births,
		.ticks = GROWN(ticks[pace]),
		.ticked = GROWN(ticked[pace]),
		.ticks_ns = TICKS_NS(pace),
		.switches_ns = GROWN(switches) * switch_price_ns(&budget->opts, period_ns),
		.side_ns = pace == PACE_CLOCK ? 0 : TICKS_NS(PACE_CLOCK),
		.fixed_ns = GROWN(extra_ns) + births * BIRTH_NS + all_switches * BARE_SWITCH_NS +
			    GROWN(extra_interrupts) * (double)interrupt_ns[PACE_CLOCK],
	};
}

static void add(struct spending *sum, double keep, const struct spending *more)
{
	*sum = (struct spending){ .cpu_ns = sum->cpu_ns * keep + more->cpu_ns,
				  .watched_ns = sum->watched_ns * keep + more->watched_ns,
				  .births = sum->births * keep + more->births,
				  .ticks = sum->ticks * keep + more->ticks,
				  .ticked = sum->ticked * keep + more->ticked,
				  .ticks_ns = sum->ticks_ns * keep + more->ticks_ns,
				  .switches_ns = sum->switches_ns * keep + more->switches_ns,
				  .side_ns = sum->side_ns * keep + more->side_ns,
				  .fixed_ns = sum->fixed_ns * keep + more->fixed_ns };
}

void budget_account(struct budget *budget, const struct sampler_cpu *total, uint64_t births)
{
	struct spending round = growth(budget, total, (double)births);
	double cost_ns = round.ticks_ns + round.switches_ns + round.side_ns + round.fixed_ns;
	double debt_ns = budget->debt_ns + cost_ns - budget->aim * round.cpu_ns;
	double keep = MEMORY_NS / (MEMORY_NS + round.cpu_ns);

	budget->seen = *total;
	budget->cost_ns += cost_ns;
	budget->debt_ns = CLAMP(debt_ns, -GRACE_NS, MAX_DEBT_NS);
	add(&budget->all, 1, &round);
	add(&budget->since_change, 1, &round);
	add(&budget->recent, keep, &round);
}

/* Shares of the target's CPU time, going by the recent past. */
struct outlook {
	double allowed; /* for all that a pause would save, with overspending paid back */
	double demand;	/* what ticks would cost at a period of 1 */
	double steady;	/* what else a pause would save */
};

static struct outlook look_out(const struct budget *budget)
{
	const struct spending *recent = &budget->recent;
	double share = fmax(budget->aim - budget->debt_ns / PAYBACK_NS, budget->aim / 2);
	double tick_ns = recent->ticks_ns / fmax(recent->ticks, 1);

	return (struct outlook){
		.allowed = fmax(share - recent->fixed_ns / recent->cpu_ns, budget->aim / 5),
		.demand = recent->ticked / recent->watched_ns * tick_ns,
		.steady = (recent->switches_ns + recent->side_ns) / recent->watched_ns,
	};
}

static bool change_period(struct budget *budget, double period)
{
	enum pace pace = budget->opts.pace;
	uint64_t before = budget->periods[pace];

	budget->periods[pace] = usable_period(pace, period);
	budget->since_change = (struct spending){ 0 };
	return budget->periods[pace] != before;
}

static double ideal_period(const struct budget *budget, const struct outlook *outlook)
{
	const struct spending *recent = &budget->recent;
	/* Where switches cost more than samples, short dense bursts get the most for the money. */
	double period = outlook->demand / fmax(outlook->allowed - outlook->steady,
					       fmin(outlook->steady, MAX_BURST_OVERHEAD));

	if (budget->opts.pace != PACE_CLOCK || recent->births < TICKS_PER_LIFE)
		return period;
	return CLAMP(recent->cpu_ns / recent->births / TICKS_PER_LIFE, period / MAX_HASTE, period);
}

/* A change restarts each event's period and so loses half a tick, which must be small beside it. */
static bool is_worth_a_change(double ticks, uint32_t nr_busy, double ratio)
{
	double gain = fmin(fabs(ratio - 1), 0.2);

	return (ticks >= 2 && ratio < 0.5) ||
	       (gain > 0.03 && gain * ticks > TICKS_PER_CHANGE * nr_busy);
}

bool budget_choose_period(struct budget *budget, uint32_t nr_busy)
{
	const struct spending *lately = &budget->since_change;

	if (!budget->recent.cpu_ns)
		return false;

	struct outlook outlook = look_out(budget);
	double period = (double)budget->periods[budget->opts.pace];
	double ideal = ideal_period(budget, &outlook);

	if (is_worth_a_change(lately->ticks, nr_busy, ideal / period))
		return change_period(budget, ideal);
	/* A rare event leaves too little to go by, so its period is sought in steps. */
	return budget->opts.pace == PACE_COUNTER && lately->watched_ns > ROUND_NS * nr_busy &&
	       lately->ticks < 2 && change_period(budget, period / 4);
}

void budget_choose_duty(struct budget *budget, uint32_t nr_events)
{
	const struct spending *lately = &budget->since_change;

	if (!budget->recent.cpu_ns)
		return;

	struct outlook outlook = look_out(budget);
	double period = lately->ticks ? lately->ticked / lately->ticks
				      : (double)budget->periods[budget->opts.pace];
	double rate = outlook.steady + outlook.demand / period;
	/* A pause must save more than it costs, which is an interrupt or two for each event. */
	double pause_ns = 2.0 * nr_events * (double)budget->opts.prices.interrupt_ns[PACE_CLOCK];
	bool bearable = budget->debt_ns + (rate - outlook.allowed) * ROUND_NS < GRACE_NS + pause_ns;

	budget->duty = bearable || rate < 1.1 * outlook.allowed ? 1 : outlook.allowed / rate;
}
