/* The mean trips of counted loops, from what look-ahead read off their counters. */
#pragma once

#include "analysis/figure.h"
#include "profile/counter_rows.h"

#include <stdbool.h>
#include <stddef.h>

/*
 * The mean passes over a loop's exit branch in one visit, or a missing figure. `rows` are all that
 * the branch has, in any order. only_exit says that the loop cannot be left in any other way.
 */
struct figure counter_trips(const struct trips_row *const *rows, size_t nr, bool only_exit);
