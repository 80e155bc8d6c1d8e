/* A sum of weighted observations, with its sampling variance. */
#pragma once

#include "analysis/figure.h"

#define Z95 1.96

struct amount {
	double value, variance;
};

/* Adds something that was observed independently. */
static inline void amount_add(struct amount *sum, struct amount more)
{
	sum->value += more.value;
	sum->variance += more.variance;
}

static inline struct amount amount_times(struct amount amount, double factor)
{
	return (struct amount){ amount.value * factor, amount.variance * factor * factor };
}

/* The squared relative error: one over the number of equal observations that are as good. */
static inline double amount_doubt(struct amount amount)
{
	return amount.value > 0 ? amount.variance / amount.value / amount.value : 0;
}

static inline struct amount amount_in_doubt(double value, double doubt)
{
	return (struct amount){ value, value * value * doubt };
}

/*
 * Joins two positive estimates of one thing, which may rest on the same observations. Each errs
 * where the other's premise fails, so if they disagree, the interval holds both.
 */
struct amount amount_join(struct amount a, struct amount b);

/* An estimate with the interval of a count that has this much doubt. */
struct figure figure_of_count(double value, double doubt);
/* An estimate whose logarithm has this variance. Missing if that leaves it of no use. */
struct figure figure_of_ratio(double value, double doubt);
/* Missing if its interval is too wide to be of use. */
struct figure figure_if_useful(struct figure figure);
/* The variance of its logarithm, going by the top of its interval. */
double figure_doubt(struct figure figure);
/* The percentage that `part` is of part + rest, which were observed independently. */
struct figure figure_of_part(struct amount part, struct amount rest);
