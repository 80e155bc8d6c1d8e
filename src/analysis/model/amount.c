#include "analysis/model/amount.h"

#include <glib.h>
#include <math.h>

/* An estimate is of no use once the top of its interval is this many times the bottom. */
#define WIDEST_INTERVAL 16
#define DISAGREEMENT 9 /* three standard errors, squared */

/* A quantile of the gamma distribution, by Wilson and Hilferty's approximation. */
static double gamma_quantile(double shape, double z)
{
	double root = MAX(1 - 1 / (9 * shape) + z / (3 * sqrt(shape)), 0);

	return shape * root * root * root;
}

struct amount amount_join(struct amount a, struct amount b)
{
	double doubts = amount_doubt(a) + amount_doubt(b), gap = log(b.value / a.value);

	if (gap * gap >= DISAGREEMENT * doubts)
		return amount_in_doubt(a.value * exp(gap / 2), gap * gap / 8);

	double pull = amount_doubt(a) / doubts, least = MIN(amount_doubt(a), amount_doubt(b));

	return amount_in_doubt(a.value * exp(gap * pull),
			       MAX(least, pull * (1 - pull) * gap * gap));
}

struct figure figure_of_count(double value, double doubt)
{
	if (doubt <= 0)
		return (struct figure){ FIGURE_ESTIMATED, value, value, value };
	return (struct figure){ FIGURE_ESTIMATED, value,
				value * doubt * gamma_quantile(1 / doubt, -Z95),
				value * doubt * gamma_quantile(1 / doubt + 1, Z95) };
}

struct figure figure_of_ratio(double value, double doubt)
{
	double spread = exp(Z95 * sqrt(doubt));

	return figure_if_useful(
		(struct figure){ FIGURE_ESTIMATED, value, value / spread, value * spread });
}

struct figure figure_if_useful(struct figure figure)
{
	if (figure.value > 0 && isfinite(figure.high) &&
	    figure.high <= WIDEST_INTERVAL * figure.low)
		return figure;
	return (struct figure){ 0 };
}

double figure_doubt(struct figure figure)
{
	return pow(log(figure.high / figure.value) / Z95, 2);
}

/* Wilson's interval, for the number of trials that would give the same variance. */
struct figure figure_of_part(struct amount part, struct amount rest)
{
	double whole = part.value + rest.value;

	if (!(whole > 0))
		return (struct figure){ 0 };

	double p = part.value / whole, q = 1 - p;
	double per_trial = p > 0 && q > 0 ? part.variance * q / p + rest.variance * p / q
					  : part.variance + rest.variance;
	double z2 = Z95 * Z95 * per_trial / whole / whole;
	double middle = (p + z2 / 2) / (1 + z2), half = sqrt(z2 * p * q + z2 * z2 / 4) / (1 + z2);

	return (struct figure){ FIGURE_ESTIMATED, 100 * p, 100 * CLAMP(middle - half, 0, p),
				100 * CLAMP(middle + half, p, 1) };
}
