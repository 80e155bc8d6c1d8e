/*
 * Every visit of a loop passes once through each number of trips left, from its length down to 1.
 * Samples fall evenly on iterations, so the share of them that find a given small number left is
 * visits / iterations: the density of "trips left" at 0 is one over the mean trips.
 */
#include "analysis/model/counter_trips.h"

#include <glib.h>
#include <math.h>

#include "analysis/model/amount.h"
#include "counter_events.h"

/* A stride is seen on the third pass, so fewer trips left than this go unreported. */
#define FIRST_REPORTED 4
#define MIN_SAMPLES 25
#define MOST_RISE 5
#define MIN_PROBES 8
#define MIN_VISITS 4
#define MANY_VISITS 16
/* Samples fall unevenly on about this many iterations, as a CPU runs ahead at a loop's ends. */
#define UNEVEN_TRIPS 25
#define MOST_UNEVEN 0.5
/* Trips left that vary by more than this times their mean come from visits of all magnitudes. */
#define HEAVY_TAIL 1.05
/* Samples at a steady pace can beat with a loop, and tilt the density this much by chance. */
#define BEAT_SLOPE 0.06
/* Shorter loops show their exits often enough. */
#define MIN_RANGE 24

struct bin {
	double low, high, count; /* trips from low up to, not including, high */
};

struct histogram {
	GArray *bins; /* ascending */
	double count, sum, squares, low, high;
};

/* The density at 0, from the samples below some range. */
struct fit {
	double flat, flat_error;     /* if it is constant there */
	double sloped, sloped_error; /* if it changes linearly */
	double tilt;		     /* in standard deviations; positive if it falls */
};

static int compare_bins(const void *left, const void *right)
{
	const struct bin *a = left, *b = right;

	return (a->low > b->low) - (a->low < b->low);
}

static struct histogram gather(const struct trips_row *const *rows, size_t nr, enum trips_kind kind)
{
	struct histogram all = { .bins = g_array_new(false, false, sizeof(struct bin)),
				 .low = INFINITY };

	for (size_t i = 0; i < nr; i++) {
		if (rows[i]->kind != kind || !rows[i]->count)
			continue;

		uint64_t step = rounding_step(rows[i]->trips), low = rows[i]->trips & -step;
		struct bin bin = { (double)low, (double)low + (double)step,
				   (double)rows[i]->count };

		g_array_append_val(all.bins, bin);
		all.count += bin.count;
		all.sum += bin.count * (bin.low + bin.high - 1) / 2;
		all.squares += bin.count * pow((bin.low + bin.high - 1) / 2, 2);
		all.low = MIN(all.low, bin.low);
		all.high = MAX(all.high, bin.high);
	}
	g_array_sort(all.bins, compare_bins);
	return all;
}

/* Counts from the top down, for a loop that starts at a fixed bound and leaves early. */
static void mirror(struct histogram *left)
{
	for (guint i = 0; i < left->bins->len; i++) {
		struct bin *bin = &g_array_index(left->bins, struct bin, i);

		*bin = (struct bin){ left->high - bin->high + FIRST_REPORTED,
				     left->high - bin->low + FIRST_REPORTED, bin->count };
	}
	g_array_sort(left->bins, compare_bins);
}

/* Fits the lowest bins that hold this share of the samples. */
static struct fit fit_lowest(const struct histogram *left, double share)
{
	double n = 0, sum = 0, range = 0;

	for (guint i = 0; i < left->bins->len && n < share * left->count; i++) {
		const struct bin *bin = &g_array_index(left->bins, struct bin, i);

		n += bin->count;
		sum += bin->count * ((bin->low + bin->high) / 2 - FIRST_REPORTED);
		range = bin->high - FIRST_REPORTED;
	}

	double flat = n / left->count / range, slope = 6 * (0.5 - sum / n / range);
	double variance = (1 - n / left->count) / n + 2 / (n * n);

	return (struct fit){
		.flat = flat,
		.flat_error = flat * sqrt(variance),
		.sloped = flat * (1 + slope),
		.sloped_error = flat * sqrt(variance * pow(1 + slope, 2) + 3 / n),
		.tilt = slope / sqrt(3 / n + BEAT_SLOPE * BEAT_SLOPE),
	};
}

static double fitted(const struct fit *fit)
{
	return fit->tilt < 2 ? fit->flat : fit->sloped;
}

/* Short visits raise the density close to 0 alone, which a narrow fit shows and a wide one hides.
 */
static bool contradicts(const struct fit *narrow, const struct fit *wide)
{
	return fabs(wide->sloped - narrow->sloped) > 2.5 * narrow->sloped_error ||
	       narrow->flat - fitted(wide) > 2.2 * narrow->flat_error;
}

/* The fit over the widest range that no narrower one contradicts, and what those leave possible. */
static struct fit fit_widest(const struct histogram *left, double *most)
{
	struct fit fits[32];
	int nr = 0;

	for (; nr < 32 && ldexp(left->count, -nr) >= MIN_SAMPLES; nr++) {
		fits[nr] = fit_lowest(left, ldexp(1, -nr));
		*most = MAX(*most, fits[nr].flat + 1.5 * fits[nr].flat_error);
	}
	for (int wide = 0;; wide++) {
		int narrow = wide + 1;

		while (narrow < nr && !contradicts(&fits[narrow], &fits[wide]))
			narrow++;
		if (narrow >= nr)
			return fits[wide];
	}
}

static struct figure estimate(double value, double low, double high)
{
	/* The numbers were rounded. */
	const double slack = ldexp(1, -ROUNDED_BITS);

	return (struct figure){ FIGURE_ESTIMATED, value, MIN(low, value) * (1 - slack),
				MAX(high, value) * (1 + slack) };
}

static double trips_at(double density)
{
	return 1 / density + FIRST_REPORTED - 1;
}

/*
 * More visits pass through a small number than a large one. Where the density rises all the same,
 * samples are uneven, or visits start from several bounds and leave early.
 */
static bool never_rises(const struct histogram *left)
{
	double least = INFINITY, count = 0, from = FIRST_REPORTED;

	for (guint i = 0; i < left->bins->len; i++) {
		const struct bin *bin = &g_array_index(left->bins, struct bin, i);

		count += bin->count;
		if (count < MAX(left->count / 8, MIN_SAMPLES / 2.0) || bin->high <= from)
			continue;

		double density = count / (bin->high - from);

		if (density > MOST_RISE * least)
			return false;
		least = MIN(least, density);
		from = bin->high;
		count = 0;
	}
	return true;
}

static struct figure from_trips_left(struct histogram *left, bool only_exit)
{
	if (left->count < MIN_SAMPLES || left->high < MIN_RANGE)
		return (struct figure){ 0 };

	double resolution = 0;

	/* With one exit, more samples far from it mean that early iterations are slower. */
	if (!only_exit && fit_lowest(left, 1).tilt < -3) {
		mirror(left);
		resolution = (double)rounding_step((uint64_t)left->high - 1);
	}
	if (fit_lowest(left, 1).tilt < -3 || !never_rises(left))
		return (struct figure){ 0 };

	/* The short visits that most of the mean then rests on catch only the few lowest samples.
	 */
	bool is_heavy =
		left->count * left->squares > (1 + HEAVY_TAIL * HEAVY_TAIL) * left->sum * left->sum;
	double most = 0;
	struct fit fit = is_heavy ? fit_lowest(left, MIN_SAMPLES / 2.0 / left->count)
				  : fit_widest(left, &most);
	/* The density cannot rise, so the flat fit bounds it from below. */
	double least = MAX(fit.sloped - Z95 * fit.sloped_error, fit.flat - Z95 * fit.flat_error);
	double trips = trips_at(fitted(&fit));
	double uneven = 1 + MIN(UNEVEN_TRIPS / trips, MOST_UNEVEN);

	if (fit.tilt < -3 || trips < 4 * resolution)
		return (struct figure){ 0 };
	most = fmax(most,
		    MAX(fit.sloped + Z95 * fit.sloped_error, fit.flat + Z95 * fit.flat_error));
	return estimate(trips, MIN(trips_at(most), trips / uneven),
			MAX(trips_at(least), trips * uneven));
}

static double count_between(const struct histogram *histogram, double low, double high)
{
	double count = 0;

	for (guint i = 0; i < histogram->bins->len; i++) {
		const struct bin *bin = &g_array_index(histogram->bins, struct bin, i);

		if (bin->high > low && bin->low < high)
			count += bin->count;
	}
	return count;
}

/* Whether every visit that probes foresaw is as long as the others, and samples bear that out. */
static bool is_fixed(const struct histogram *visits, const struct histogram *left)
{
	if (visits->count < MIN_VISITS || visits->high - visits->low > 1 + visits->low / 16 ||
	    left->high > visits->high)
		return false;
	if (left->count < MIN_SAMPLES || visits->count >= MANY_VISITS)
		return true;

	double expected = (visits->sum / visits->count + FIRST_REPORTED) / 2;

	return left->sum / left->count > expected * (1 - 2 / sqrt(left->count) - 0.05);
}

/*
 * For a loop with others inside it, which no window goes round. Probes fall in proportion to a
 * lap's size, so they weigh by its inverse. If all visits are as long as the longest, the mean left
 * is half of that; if their lengths are spread evenly, it is a third, and the mean trips a half.
 */
static struct figure from_probes(const struct trips_row *const *rows, size_t nr)
{
	double count = 0, weight = 0, sum = 0, squares = 0, most = 0, top_weight = 0;

	for (size_t i = 0; i < nr; i++) {
		double n = (double)rows[i]->count, left = (double)rows[i]->trips;
		double each = 1 / (double)MAX(rows[i]->lap, 1);

		if (rows[i]->kind != TRIPS_LEFT_AT_PROBE)
			continue;
		count += n;
		weight += n * each;
		squares += n * each * each;
		sum += n * each * left;
		top_weight = left > most ? each : top_weight;
		most = MAX(most, left);
	}
	if (count < MIN_PROBES || most < MIN_RANGE)
		return (struct figure){ 0 };

	/* The longest visit goes on past the most that was seen, for about one probe's share. */
	double beyond = MAX(top_weight / weight, 1 / count), longest = most * (1 + beyond);
	double evenness = 2 * sum / weight / longest, error = sqrt(squares / 3) / weight;
	double middle = evenness + Z95 * error >= 1 ? 1 : 1 - 1.5 * (1 - evenness);
	double low = 1 - 1.5 * (1 - MIN(evenness, 1) + Z95 * error);

	if (low < 0.15)
		return (struct figure){ 0 };
	return estimate(longest * middle, longest * low, most * (1 + 4 * beyond));
}

struct figure counter_trips(const struct trips_row *const *rows, size_t nr, bool only_exit)
{
	struct histogram left = gather(rows, nr, TRIPS_LEFT),
			 visits = gather(rows, nr, TRIPS_VISIT);
	double foreseen = visits.sum / MAX(visits.count, 1);
	struct figure trips;

	if (only_exit && is_fixed(&visits, &left)) {
		trips = (struct figure){ FIGURE_ESTIMATED, foreseen, visits.low, visits.high - 1 };
	} else {
		trips = from_trips_left(&left, only_exit);
		if (!trips.kind && only_exit)
			trips = from_probes(rows, nr);

		/* Visits too short to catch samples lower the mean, and only probes see them. */
		double brief = count_between(&visits, 0, trips.value / 16);

		if (trips.kind && brief >= MIN_VISITS && brief > 0.15 * visits.count) {
			double share = brief / visits.count, error = Z95 / sqrt(visits.count);

			trips = estimate(MIN(trips.value, foreseen),
					 trips.low * MAX(1 - share - error, 0.1), trips.high);
		}
	}
	g_array_unref(left.bins);
	g_array_unref(visits.bins);
	return trips;
}
