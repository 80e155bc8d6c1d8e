/* Checks that a profile's rows and losses add up to its totals. */
#pragma once

#include "profile/profile.h"

/* What does not add up, or NULL. */
const char *accounts_fault(const struct profile *profile);
