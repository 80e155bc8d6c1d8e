/* The user's side of bpf/sampler.bpf.h: its maps, settings and counters. Prints nothing. */
#pragma once

#include "capture/rings.h"
#include "capture/source.h"

int sampler_new(const struct capture_opts *opts, struct sampler **out);
void sampler_free(struct sampler *sampler);

struct rings *sampler_rings(struct sampler *sampler);

/* Until that time on the monotonic clock, weights are multiplied by this; 0 yields no samples. */
void sampler_stretch(struct sampler *sampler, double stretch, uint64_t until_ns);
void sampler_set_clock_use(struct sampler *sampler, enum clock_use use);
/* For events that see every task. Both act on the skeleton that was loaded last. */
int sampler_only_cgroup(struct sampler *sampler, int cgroup_fd);
int sampler_only_pids(struct sampler *sampler, const GArray *pids);

/* The counters of all CPUs, added up. Only while no event runs may they be reset. */
void sampler_count(const struct sampler *sampler, struct sampler_cpu *total);
void sampler_reset(struct sampler *sampler);
const volatile struct sampler_cpu *sampler_cpu(const struct sampler *sampler, int cpu);
