/* The sampled addresses and their callers, in pprof's format. */
#pragma once

#include "analysis/filter.h"

/* The gzipped message. The profile is a resolved one. nr_samples gets what passed the filter. */
GBytes *pprof_encode(const struct profile *profile, const struct filter *filter,
		     uint64_t *nr_samples);
