#include "support/lookahead_live.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/pmu.h"

int live_load(struct live *live)
{
	*live = (struct live){ .host.opts = &live->opts };

	int err = sampler_new(&live->opts, &live->host.sampler);

	if (err)
		return err;
	live->program_fd = lookahead_source.load(&live->host, &live->source);
	return MIN(live->program_fd, 0);
}

int live_attach(const struct live *live, struct perf_event_attr attr, pid_t pid)
{
	attr.sig_data = PACE_CLOCK;
	attr.exclude_kernel = 1;

	int fd = perf_open(&attr, pid, -1, 0);

	if (fd < 0 || !ioctl(fd, PERF_EVENT_IOC_SET_BPF, live->program_fd))
		return fd;
	close(fd);
	return -1;
}

void live_read(const struct live *live, record_fn on_record, void *data)
{
	rings_mark(sampler_rings(live->host.sampler));
	rings_read(sampler_rings(live->host.sampler), UINT64_MAX, on_record, data);
}
