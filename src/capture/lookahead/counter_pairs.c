#include "capture/lookahead/counter_pairs.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

/*
 * A pair costs as much as some six windows, so this gives pairs a quarter of the budget. The
 * collector pays for each too, hence the least time between them.
 */
#define SAMPLES_PER_PAIR 16
#define MIN_INTERVAL_MS 30

/* Long beside an interrupt, short beside a counter's life, and varied so as not to beat with it. */
#define MIN_PERIOD_NS 110000
#define MAX_PERIOD_NS 220000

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

/* The event disables itself after two samples. Its link keeps it open, and passes on its period. */
static void open_pair(struct counter_pairs *pairs)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = g_random_int_range(MIN_PERIOD_NS, MAX_PERIOD_NS),
		.disabled = 1,
		.exclude_kernel = 1,
	};
	LIBBPF_OPTS(bpf_link_create_opts, link, .perf_event.bpf_cookie = attr.sample_period);
	int fd = (int)syscall(SYS_perf_event_open, &attr, pairs->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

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
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!pairs->host || !pairs->samples)
		return -1;
	if (pairs->samples >= SAMPLES_PER_PAIR &&
	    now_ns - pairs->last_ns >= MIN_INTERVAL_MS * NS_PER_MS) {
		close_pair(pairs);
		open_pair(pairs);
		pairs->samples = 0;
		pairs->last_ns = now_ns;
	}
	return MIN_INTERVAL_MS;
}
