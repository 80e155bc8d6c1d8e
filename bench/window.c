/* Prints the CPU time that the collector spends on one 32-entry window. */
#include <stdio.h>

#include "base/clock.h"
#include "profile/collector.h"
#include "synthetic.h"

/* About what a live run drains from its rings at a time. */
#define BATCH 1024
#define NR_BATCHES 1000

static double window_ns(uint32_t nr_blocks, enum trigger trigger, unsigned int collect)
{
	static struct branch_entry entries[BATCH][SYNTHETIC_DEPTH];
	struct synthetic program = { .base = 0x401000, .nr_blocks = nr_blocks };
	struct mapping mapping = { 0x400000, 0x40000000, 0, binary_new(BINARY_FILE, "/program") };
	struct stream stream = { .source = SOURCE_SNAPSHOT, .trigger = trigger };
	struct processes *processes = processes_new();
	struct collector *collector = collector_new(processes, collect);
	uint64_t spent_ns = 0;

	processes_map(processes, 1, &mapping);
	for (int batch = 0; batch < NR_BATCHES; batch++) {
		for (int i = 0; i < BATCH; i++)
			synthetic_window(&program, entries[i]);

		uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		for (int i = 0; i < BATCH; i++)
			collector_add(collector, &(struct window){ .stream = &stream,
								   .pid = 1,
								   .ip = entries[i]->to + 4,
								   .period = 1000,
								   .entries = entries[i],
								   .nr_entries = SYNTHETIC_DEPTH });
		spent_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	}

	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	profile_free(collector_take(collector));
	spent_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	collector_free(collector);
	processes_free(processes);
	binary_unref(mapping.binary);
	return (double)spent_ns / BATCH / NR_BATCHES;
}

int main(void)
{
	printf("Microseconds a window, by trigger\n%10s %16s %10s %20s\n", "hot blocks",
	       "taken branches", "clock", "clock, with history");
	for (uint32_t nr = 100; nr <= 100000; nr *= 10)
		printf("%10u %16.3f %10.3f %20.3f\n", nr,
		       window_ns(nr, TRIGGER_TAKEN_BRANCHES, COLLECT_PAIRS) / 1000,
		       window_ns(nr, TRIGGER_CLOCK, COLLECT_PAIRS) / 1000,
		       window_ns(nr, TRIGGER_CLOCK, COLLECT_ALL) / 1000);
	return 0;
}
