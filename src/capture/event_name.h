/* Events in perf's spellings: cycles:u, r20c4, branch-brs, cpu/event=0xc4,period=1009/. */
#pragma once

#include "capture/pmu.h"
#include "profile/profile.h"

struct named_event {
	/* Only its type, configs, exclude_user, and sample_period if the name has one. */
	struct perf_event_attr attr;
	enum trigger trigger;
	bool wants_kernel;
	char problem[160]; /* why the name was refused */
};

/*
 * What the name means to one PMU, or to a machine with none if pmu is NULL. Returns 0, -ENODEV if
 * the event needs another PMU, or -EINVAL. Prints nothing.
 */
int event_name_parse(const char *name, const struct pmu *pmu, struct named_event *event);
