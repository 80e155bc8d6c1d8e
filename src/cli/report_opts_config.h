/* The one setting that cycbpf takes from perf's config files. */
#pragma once

#include <stdbool.h>

/* Sets *relative if hist.percentage is set. Fails, and says why, only on a wrong value. */
int perf_config_percentage(bool *relative);
