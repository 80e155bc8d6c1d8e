/* Sums and weighted means of figures, which are no more certain than their parts. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "analysis/figure.h"

/* A result is missing if more than this fraction of its weight is. */
#define BLEND_MAX_MISSING 0.1

struct blend {
	struct figure sum;
	double weight, missing;
};

static inline void blend_add(struct blend *blend, struct figure figure, double weight)
{
	if (figure.kind == FIGURE_MISSING) {
		blend->missing += weight;
	} else if (weight > 0) {
		blend->sum.kind = MAX(blend->sum.kind, figure.kind);
		blend->sum.value += weight * figure.value;
		blend->sum.low += weight * figure.low;
		blend->sum.high += weight * figure.high;
		blend->weight += weight;
	}
}

static inline struct figure figure_scaled(struct figure figure, double factor)
{
	return (struct figure){ figure.kind, figure.value * factor, figure.low * factor,
				figure.high * factor };
}

static inline struct figure blend_sum(const struct blend *blend)
{
	bool enough = blend->missing <= BLEND_MAX_MISSING * (blend->weight + blend->missing);

	return enough ? blend->sum : (struct figure){ 0 };
}

static inline struct figure blend_mean(const struct blend *blend)
{
	return figure_scaled(blend_sum(blend), blend->weight ? 1 / blend->weight : 0);
}
