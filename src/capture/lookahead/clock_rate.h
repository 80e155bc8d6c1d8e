#pragma once

#include "profile/profile.h"

/* Times a chain of multiplications on this CPU, and adds the TIME_CLOCK_* tallies. */
void clock_rate_tally(struct profile *profile);
