/* What a perf.data file says about itself: build IDs, the machine, and the names of its events. */
#pragma once

#include "input/perf_events.h"

bool perf_feature_wanted(uint64_t feature);
/* Returns false if the feature is corrupt. */
bool perf_feature_read(struct recording *recording, struct perf_events *events, uint64_t feature,
		       struct cursor body);

void perf_build_id_read(struct recording *recording, uint16_t misc, struct cursor body);
