/* The budget against simulated targets, each on one CPU, in rounds of a tenth of a second. */
#include "capture/budget.h"

#include <math.h>

#include "support/unit.h"

#define ROUND_NS 1e8
#define LIMIT 0.01

struct target {
	double events_per_ns; /* of a counter; 0 to sample on the clock */
	double sample_ns, switches_per_s, births_per_s;
	bool pinned; /* it keeps its first period */
};

static struct budget budget;
static struct sampler_cpu total;
static double first_period, unticked[NR_PACES];

/* Of the latest run. */
static double spent, samples_per_s, least_duty;

static void begin(const struct target *target, enum trigger trigger)
{
	budget_init(&budget, &(struct budget_opts){ .max_overhead = LIMIT,
						    .pace = target->events_per_ns ? PACE_COUNTER
										  : PACE_CLOCK,
						    .trigger = trigger,
						    .prices = { { 12000, 4000 }, 7000, 10000, 0 },
						    .jiffy_ns = 4000000 });
	total = (struct sampler_cpu){ 0 };
	first_period = (double)budget.periods[budget.opts.pace];
	unticked[PACE_CLOCK] = unticked[PACE_COUNTER] = 0;
}

/* Returns how much of the event the new ticks stand for. */
static double tick(enum pace pace, double events, double period, double sample_ns)
{
	double ticks = floor((unticked[pace] + events) / period);

	unticked[pace] += events - ticks * period;
	total.ticks[pace] += (uint64_t)ticks;
	total.ticked[pace] += (uint64_t)(ticks * period);
	total.taken_ns[pace] += (uint64_t)(ticks * sample_ns);
	return ticks * period;
}

static void run(const struct target *target, int seconds)
{
	enum pace pace = budget.opts.pace;
	double cost_ns = budget.cost_ns, ticks = (double)total.ticks[pace];

	least_duty = 1;
	for (int round = 0; round < 10 * seconds; round++) {
		double watched_ns = budget.duty * ROUND_NS;
		double period = target->pinned ? first_period : (double)budget.periods[pace];

		if (pace == PACE_COUNTER) {
			tick(pace, watched_ns * target->events_per_ns, period, target->sample_ns);
			period = (double)budget.periods[PACE_CLOCK];
		}
		total.user_ns += (uint64_t)(tick(PACE_CLOCK, watched_ns, period,
						 pace == PACE_CLOCK ? target->sample_ns : 0) /
					    budget.duty);
		total.switches += (uint64_t)(watched_ns / 1e9 * target->switches_per_s);
		budget_account(&budget, &total, (uint64_t)(target->births_per_s / 10));
		budget_choose_period(&budget, 1);
		budget_choose_duty(&budget, 1);
		least_duty = fmin(least_duty, budget.duty);
	}
	spent = (budget.cost_ns - cost_ns) / 1e9 / seconds;
	samples_per_s = ((double)total.ticks[pace] - ticks) / seconds;
}

static void assert_well_spent(void)
{
	if (spent > 0.99 * LIMIT || spent < 0.75 * LIMIT)
		fail_msg("spent %.3f%%", 100 * spent);
}

static void the_period_follows_the_cost_of_samples(void **state G_GNUC_UNUSED)
{
	static const double costs_ns[] = { 7000, 1000, 90000, 5000, 30000 };
	struct target target = { 0 };

	begin(&target, TRIGGER_CLOCK);
	for (size_t i = 0; i < G_N_ELEMENTS(costs_ns); i++) {
		target.sample_ns = costs_ns[i];
		run(&target, 10);
		assert_well_spent();
		run(&target, 5);
		assert_true(least_duty == 1);
	}
}

static void an_inherited_period_is_paid_for_with_pauses(void **state G_GNUC_UNUSED)
{
	const struct target target = { .sample_ns = 60000, .pinned = true };

	begin(&target, TRIGGER_CLOCK);
	run(&target, 10);
	assert_well_spent();
	assert_true(budget.duty < 0.5);
}

static void a_target_that_switches_is_sampled_in_dense_bursts(void **state G_GNUC_UNUSED)
{
	struct target target = { .sample_ns = 10000, .switches_per_s = 5000 };

	begin(&target, TRIGGER_CLOCK);
	run(&target, 10);
	assert_well_spent();
	assert_true(budget.duty < 0.1 && samples_per_s > 100);
	target.switches_per_s = 0;
	run(&target, 5);
	run(&target, 5);
	assert_well_spent();
	assert_true(least_duty == 1);
}

static void short_tasks_get_a_shorter_period(void **state G_GNUC_UNUSED)
{
	const struct target target = { .sample_ns = 10000, .births_per_s = 50 };

	begin(&target, TRIGGER_CLOCK);
	run(&target, 10);
	assert_well_spent();
	assert_in_range(budget.periods[PACE_CLOCK], 2000000, 3000000);
}

static void a_counter_finds_its_period_at_any_rate(void **state G_GNUC_UNUSED)
{
	for (int power = 0; power > -5; power--) {
		const struct target target = { .events_per_ns = 2 * pow(10, power),
					       .sample_ns = 2000 };

		begin(&target, TRIGGER_TAKEN_BRANCHES);
		run(&target, 3);
		run(&target, 5);
		assert_well_spent();
		for (uint64_t factor = 2; factor < 100; factor++)
			assert_int_not_equal(budget.periods[PACE_COUNTER] % factor, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_period_follows_the_cost_of_samples),
		cmocka_unit_test(an_inherited_period_is_paid_for_with_pauses),
		cmocka_unit_test(a_target_that_switches_is_sampled_in_dense_bursts),
		cmocka_unit_test(short_tasks_get_a_shorter_period),
		cmocka_unit_test(a_counter_finds_its_period_at_any_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
