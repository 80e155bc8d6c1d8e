/* A number that says how far it can be trusted. */
#pragma once

enum figure_kind {
	FIGURE_MISSING,
	FIGURE_MEASURED,
	FIGURE_ESTIMATED,
	FIGURE_AT_LEAST
};

struct figure {
	enum figure_kind kind;
	double value;	  /* the bound, for FIGURE_AT_LEAST */
	double low, high; /* the 95% interval; high is INFINITY for FIGURE_AT_LEAST */
};

static inline struct figure figure_exact(double value)
{
	return (struct figure){ FIGURE_MEASURED, value, value, value };
}
