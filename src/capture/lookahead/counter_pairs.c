#include "capture/lookahead/counter_pairs.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/pmu.h"

/*
 * A pair costs as much as some five windows, so this gives pairs a third of the budget. The
 * collector pays for each too, hence the least time between them.
 */
#define SAMPLES_PER_PAIR 10
#define MIN_INTERVAL_MS 50

/*
 * Long gaps measure better, but only short ones see counters that are soon reset. They vary so as
 * not to beat with those, and are added to about what the first probe and its interrupt take.
 */
#define SHORTEST_GAP_NS 35000
#define GAP_OCTAVES 3
#define PROBE_NS 30000

void counter_pairs_init(struct counter_pairs *pairs, const struct source_host *host, int program_fd)
{
	*pairs = (struct counter_pairs){ .host = host, .program_fd = program_fd, .link_fd = -1 };
}

static void close_pair(struct counter_pairs *pairs)
{
	if (pairs->link_fd >= 0)
		close(pairs->link_fd);
	pairs->link_fd = -1;
}

void counter_pairs_stop(struct counter_pairs *pairs)
{
	if (pairs->host)
		close_pair(pairs);
	pairs->host = NULL;
}

/* Keeps one thread of those sampled, each as likely as its share of the time. */
void counter_pairs_on_sample(struct counter_pairs *pairs, const struct sample *sample)
{
	if (sample->pace == PACE_CLOCK && !g_random_int_range(0, (int)++pairs->samples))
		pairs->tid = (pid_t)sample->header.tid;
}

/* The event disables itself after two samples. Its link keeps it open. */
static void open_pair(struct counter_pairs *pairs)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period =
			PROBE_NS + pairs->host->interrupt_ns +
			(uint64_t)(SHORTEST_GAP_NS * exp2(g_random_double_range(0, GAP_OCTAVES))),
		.disabled = 1,
		.exclude_kernel = 1,
	};
	LIBBPF_OPTS(bpf_link_create_opts, link, .perf_event.bpf_cookie = ++pairs->nr);
	int fd = perf_open(&attr, pairs->tid, -1, 0);

	if (fd < 0)
		return;
	pairs->link_fd = bpf_link_create(pairs->program_fd, fd, BPF_PERF_EVENT, &link);
	if (pairs->link_fd >= 0)
		ioctl(fd, PERF_EVENT_IOC_REFRESH, 2);
	close(fd);
	/* Opening, enabling, disabling and closing each interrupt the thread. */
	sampler_charge(pairs->host->sampler, 4 * pairs->host->interrupt_ns);
}

int counter_pairs_on_round(struct counter_pairs *pairs)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC),
		 waited_ms = (now_ns - pairs->last_ns) / NS_PER_MS;

	if (!pairs->host || !pairs->samples)
		return -1;

	/* How long a pair's samples take to come, at the pace so far. */
	uint64_t interval_ms = MAX(waited_ms * SAMPLES_PER_PAIR / pairs->samples, MIN_INTERVAL_MS);

	if (interval_ms <= waited_ms + waited_ms / 4) {
		close_pair(pairs);
		open_pair(pairs);
		pairs->samples = waited_ms = 0;
		pairs->last_ns = now_ns;
	}
	return (int)MIN(interval_ms - waited_ms, INT_MAX);
}
