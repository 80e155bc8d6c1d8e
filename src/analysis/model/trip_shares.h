/* The distribution of a loop's trips. */
#pragma once

#include "analysis/analysis.h"

/* Some whole visits of one loop. */
struct lengths {
	double counts[TRIP_BUCKETS + 1]; /* the last is of all that are longer */
	double visits, sum, squares;
};

void lengths_add(struct lengths *sum, const struct lengths *more);

/* Fills in a row's trip_shares and returns their number: 0 unless they agree with its `trips`. */
uint32_t lengths_to_shares(const struct lengths *lengths, struct figure trips, double *shares);
