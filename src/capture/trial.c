#include "capture/trial.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"

#define CLOCK_PERIOD_NS 200003
#define COUNTER_PERIOD 200003
#define PATIENCE_LAPS 60000000 /* not a time, which one hiccup of a hypervisor could use up */
#define ENOUGH_SAMPLES 4
#define TIMED_TICKS 15
#define TIMED_SWITCHES 9

struct run {
	const struct plan *plan;
	struct sampler *sampler;
	struct trial *trial;
	uint64_t laps;
};

static void spin(struct run *run, int laps)
{
	run->laps += laps;
	for (volatile int i = 0; i < laps; i++)
		;
}

static bool patient(const struct run *run)
{
	return run->laps < PATIENCE_LAPS;
}

static void examine(const struct record_header *record, size_t size, void *data)
{
	const struct sample *sample = (const void *)record;
	const struct sample_entry *entries = (const void *)(sample + 1);
	struct run *run = data;

	if (record->kind != RECORD_SAMPLE || size < sizeof(*sample) ||
	    sample->pace != run->plan->pace)
		return;
	run->trial->samples++;
	run->trial->entries |= sample->nr_entries;
	for (uint32_t i = 0; i < sample->nr_entries; i++)
		run->trial->cycles |= ENTRY_CYCLES(entries[i].flags);
}

static void read_samples(struct run *run)
{
	rings_mark(sampler_rings(run->sampler));
	rings_read(sampler_rings(run->sampler), UINT64_MAX, examine, run);
}

static int by_value(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t median(uint64_t *values, uint32_t nr)
{
	qsort(values, nr, sizeof(*values), by_value);
	return values[nr / 2];
}

/* The median time that a tick adds to a lap of a short loop, or 0 if too few ticks came. */
static uint64_t time_ticks(struct run *run, enum pace pace)
{
	uint64_t gaps[TIMED_TICKS], shortest = UINT64_MAX;
	uint32_t nr = 0;

	while (nr < TIMED_TICKS && patient(run)) {
		const volatile __u64 *ticks =
			&sampler_cpu(run->sampler, sched_getcpu())->ticks[pace];

		for (int lap = 0; lap < 1000 && nr < TIMED_TICKS; lap++) {
			uint64_t began_ns = clock_ns(CLOCK_MONOTONIC), before = *ticks;

			spin(run, 200);

			bool ticked = *ticks != before;
			uint64_t gap = clock_ns(CLOCK_MONOTONIC) - began_ns;

			shortest = MIN(shortest, gap);
			if (ticked)
				gaps[nr++] = gap;
		}
	}
	return nr > TIMED_TICKS / 3 ? median(gaps, nr) - shortest : 0;
}

static void observe(struct run *run)
{
	enum pace pace = run->plan->pace;
	uint64_t *interrupt_ns = run->trial->prices.interrupt_ns;
	/* Nothing says that we cause cache misses, say, so those are not waited for. */
	bool will_tick = run->plan->streams[pace].trigger != TRIGGER_OTHER;
	struct sampler_cpu total;

	while (will_tick && run->trial->samples < ENOUGH_SAMPLES && patient(run)) {
		spin(run, 50000);
		read_samples(run);
	}
	/* From here on ticks yield no samples, which leaves the bare interrupt. */
	sampler_stretch(run->sampler, 0, UINT64_MAX);
	read_samples(run);
	sampler_count(run->sampler, &total);
	interrupt_ns[PACE_CLOCK] = time_ticks(run, PACE_CLOCK);
	if (pace == PACE_COUNTER && will_tick)
		interrupt_ns[PACE_COUNTER] = time_ticks(run, PACE_COUNTER);
	if (!interrupt_ns[PACE_COUNTER])
		interrupt_ns[PACE_COUNTER] = interrupt_ns[PACE_CLOCK];
	/* Better too low than too high: pauses can slow an inherited event, but nothing hastens it.
	 */
	run->trial->prices.sample_ns =
		MIN(total.taken_ns[pace] / MAX(run->trial->samples, 1), 2 * interrupt_ns[pace]);
}

static uint64_t time_restart(int fd)
{
	uint64_t laps[TIMED_SWITCHES];

	for (int i = 0; i < TIMED_SWITCHES; i++) {
		uint64_t began_ns = clock_ns(CLOCK_MONOTONIC);

		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		laps[i] = clock_ns(CLOCK_MONOTONIC) - began_ns;
	}
	return median(laps, TIMED_SWITCHES);
}

/* To enable and disable an event is what a switch does, plus system calls, which an idle one times.
 */
static void time_switches(const int *fds, uint32_t nr, struct prices *prices)
{
	struct planned_event idle = plan_switch_counter(false);
	int idle_fd = perf_open(&idle.attr, 0, -1, 0);

	if (idle_fd < 0)
		return;
	for (uint32_t i = 0; i < nr; i++)
		ioctl(fds[i], PERF_EVENT_IOC_DISABLE, 0);

	uint64_t calls_ns = time_restart(idle_fd);

	close(idle_fd);
	for (uint32_t i = 0; i < nr; i++) {
		uint64_t *price = i ? &prices->pmu_switch_ns : &prices->timer_switch_ns;
		uint64_t ns = time_restart(fds[i]);

		*price = MAX(*price + calls_ns, ns) - calls_ns;
	}
}

int trial_run(const struct plan *plan, struct sampler *sampler, int program_fd, struct trial *trial)
{
	struct run run = { plan, sampler, trial, 0 };
	struct plan quick = *plan;
	int fds[PLAN_MAX_EVENTS], err = 0;
	uint32_t nr = 0;

	*trial = (struct trial){ 0 };
	plan_set_period(&quick, PACE_CLOCK, CLOCK_PERIOD_NS);
	plan_set_period(&quick, PACE_COUNTER, COUNTER_PERIOD);
	sampler_set_clock_use(sampler, plan->pace == PACE_CLOCK ? CLOCK_WINDOWS : CLOCK_SILENT);
	for (; nr < quick.nr_events && !err; nr++) {
		quick.events[nr].attr.exclude_user = false;
		fds[nr] = perf_open(&quick.events[nr].attr, 0, -1, 0);
		if (fds[nr] < 0)
			err = fds[nr];
		else if (quick.events[nr].role != ROLE_HOLDER &&
			 ioctl(fds[nr], PERF_EVENT_IOC_SET_BPF, program_fd))
			err = -errno;
	}
	/* The clock is last, so that it finds the recorder on. */
	for (uint32_t i = nr; i-- && !err;)
		ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
	if (!err) {
		observe(&run);
		time_switches(fds, nr, &trial->prices);
	}
	for (uint32_t i = 0; i < nr; i++)
		if (fds[i] >= 0)
			close(fds[i]);
	read_samples(&run);
	sampler_reset(sampler);
	return err;
}
