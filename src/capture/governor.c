#include "capture/governor.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"

#define CYCLE_NS (120 * NS_PER_MS) /* a pause and a burst, on average */
/* A call on each of many events takes long, so the next waits this many times as long. */
#define REST_PER_CALL 1000
#define MIN_BURST_NS (3.0 * NS_PER_MS)
#define MAX_PAUSE_CYCLES 8

void governor_init(struct governor *governor, struct choice *choice, struct source_host *host)
{
	struct plan *plan = &choice->plan;
	const struct prices *prices = &governor->budget.opts.prices;
	/* Where windows tell no time, the clock's addresses do, unless the user chose the event. */
	enum clock_use beside =
		choice->trial.cycles || host->opts->event ? CLOCK_SILENT : CLOCK_ADDRESSES;
	struct timespec jiffy;

	clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
	*governor = (struct governor){ .sampler = host->sampler,
				       .plan = plan,
				       .began_ns = clock_ns(CLOCK_MONOTONIC) };
	budget_init(&governor->budget,
		    &(struct budget_opts){ .max_overhead = host->opts->max_overhead,
					   .pace = plan->pace,
					   .trigger = host->stream->trigger,
					   .silent_clock = beside == CLOCK_SILENT,
					   .prices = choice->trial.prices,
					   .jiffy_ns = jiffy.tv_nsec });
	host->interrupt_ns = choice->trial.prices.interrupt_ns[PACE_CLOCK];
	log_detail("an interrupt costs about %.1f us, a sample %.1f us more, and a switch %.1f us",
		   (double)prices->interrupt_ns[plan->pace] / 1000,
		   (double)prices->sample_ns / 1000,
		   (double)(prices->timer_switch_ns + prices->pmu_switch_ns) / 1000);
	for (enum pace pace = 0; pace < NR_PACES; pace++)
		if (pace != plan->pace || !plan->fixed_rate)
			plan_set_period(plan, pace, governor->budget.periods[pace]);
	sampler_set_clock_use(host->sampler, plan->pace == PACE_CLOCK ? CLOCK_WINDOWS : beside);
}

void governor_on_sample(struct governor *governor, uint32_t tid)
{
	governor->nr_sampled += !governor->sampled[tid % THREAD_SLOTS];
	governor->sampled[tid % THREAD_SLOTS] = true;
}

void governor_account(struct governor *governor, uint64_t births, uint64_t wakeups)
{
	struct sampler_cpu total;

	sampler_charge(governor->sampler,
		       wakeups * governor->budget.opts.prices.interrupt_ns[PACE_CLOCK]);
	sampler_count(governor->sampler, &total);
	budget_account(&governor->budget, &total, births);
}

/*
 * A call on an event interrupts the CPU that its task last ran on, and waits for that. So a target
 * that keeps the CPUs busy loses about the time that we have spent since before_ns. Returns that.
 */
static uint64_t charge_calls(struct governor *governor, uint64_t before_ns)
{
	uint64_t ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
	double busy = governor->budget.all.cpu_ns /
		      (double)(clock_ns(CLOCK_MONOTONIC) - governor->began_ns);

	sampler_charge(governor->sampler, (uint64_t)((double)ns * MIN(busy, 1)));
	return ns;
}

static uint64_t set_paused(struct governor *governor, struct events *events, bool paused)
{
	uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	events_pause(events, paused);
	return charge_calls(governor, before_ns);
}

/* Lengths are drawn at random, to keep out of step with a target that has cycles of its own. */
static void begin_pause(struct governor *governor, struct events *events, uint64_t overrun_ns)
{
	uint64_t rest_ns = REST_PER_CALL * set_paused(governor, events, true);
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	/* The run may end at any moment, so no pause may be a large part of it. */
	double cycle_ns = (double)MAX(CYCLE_NS, MIN(rest_ns, (now_ns - governor->began_ns) / 2));
	double duty = governor->budget.duty;
	double burst_ns = MAX(duty * cycle_ns, MIN_BURST_NS) * g_random_double_range(0.5, 1.5);
	double pause_ns = (burst_ns + (double)overrun_ns) * (1 / duty - 1);

	governor->state = GOVERNOR_PAUSED;
	governor->burst_ns = (uint64_t)burst_ns;
	governor->paused_ns = now_ns;
	governor->until_ns = now_ns + (uint64_t)MIN(pause_ns, MAX_PAUSE_CYCLES * cycle_ns);
}

/* Its samples stand for the pause too, however long that turned out. Any past its end do not. */
static void begin_burst(struct governor *governor, struct events *events, uint64_t now_ns)
{
	double pause_ns = (double)(now_ns - governor->paused_ns);

	governor->state = GOVERNOR_BURST;
	governor->until_ns = now_ns + governor->burst_ns;
	sampler_stretch(governor->sampler, 1 + pause_ns / (double)governor->burst_ns,
			governor->until_ns);
	set_paused(governor, events, false);
}

static void choose_period(struct governor *governor, struct events *events)
{
	struct budget *budget = &governor->budget;
	enum pace pace = governor->plan->pace;
	uint32_t nr_busy = MIN(governor->nr_sampled, events_count(events, pace));
	bool changed = budget_choose_period(budget, MAX(nr_busy, 1));
	uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (events_set_period(events, pace, budget->periods[pace], governor->sampled))
		charge_calls(governor, before_ns);
	if (changed) {
		memset(governor->sampled, 0, sizeof(governor->sampled));
		governor->nr_sampled = 0;
	}
}

uint64_t governor_steer(struct governor *governor, struct events *events)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	bool after_burst = governor->state == GOVERNOR_BURST;

	if (governor->plan->fixed_rate)
		return UINT64_MAX;
	if (governor->state != GOVERNOR_STEADY && now_ns < governor->until_ns)
		return governor->until_ns;
	if (governor->state == GOVERNOR_PAUSED) {
		begin_burst(governor, events, now_ns);
		return governor->until_ns;
	}
	choose_period(governor, events);
	budget_choose_duty(&governor->budget, events_count(events, governor->plan->pace));
	if (governor->budget.duty < 1) {
		begin_pause(governor, events, after_burst ? now_ns - governor->until_ns : 0);
		return governor->until_ns;
	}
	/* For any task that was being born as the last pause ended. */
	if (after_burst)
		set_paused(governor, events, false);
	governor->state = GOVERNOR_STEADY;
	return UINT64_MAX;
}

void governor_explain(const struct governor *governor)
{
	const struct budget *budget = &governor->budget;
	const struct spending *all = &budget->all;

	log_detail("sampling cost %.2f ms for %.0f ticks (%.2f ms of that in BPF), %.2f ms for "
		   "switches "
		   "and %.2f ms for all else",
		   all->ticks_ns / NS_PER_MS, all->ticks,
		   (double)budget->seen.taken_ns[budget->opts.pace] / NS_PER_MS,
		   all->switches_ns / NS_PER_MS, (all->side_ns + all->fixed_ns) / NS_PER_MS);
	if (all->switches_ns > all->ticks_ns && all->watched_ns < all->cpu_ns / 2)
		log_note("the target leaves the CPU %.0f times a second, and each time costs while "
			 "it "
			 "is sampled, so sampling ran in bursts, %.0f%% of the time; for more "
			 "samples, raise --max-overhead, or use -a, which has no such cost",
			 (double)budget->seen.switches / all->watched_ns * NS_PER_S,
			 100 * all->watched_ns / all->cpu_ns);
}
