/* The sources in bpf/recorder.bpf.c. */
#pragma once

#include "capture/source.h"

extern const struct source_ops snapshot_source, records_source, clock_source;
