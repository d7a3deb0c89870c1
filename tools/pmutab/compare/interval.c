// SPDX-License-Identifier: GPL-2.0-only
/*
 * The estimate is Hodges and Lehmann's: the median of the ratios of every pair of runs. The
 * interval is the set of ratios that a Mann-Whitney test would not reject. Both use ranks alone,
 * so skewed noise does not spoil them and one wild run hardly moves them.
 */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "interval.h"

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

void sample_sort(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
}

static double quantile(struct sample sample, double fraction)
{
	double position = fraction * (double)(sample.count - 1);
	double below = sample.values[(size_t)floor(position)];
	double above = sample.values[(size_t)ceil(position)];

	return below + (above - below) * (position - floor(position));
}

double sample_median(struct sample sample)
{
	return sample.count ? quantile(sample, 0.5) : NAN;
}

size_t sample_outliers(struct sample sample)
{
	double first, third, margin;
	size_t outliers = 0;

	if (!sample.count)
		return 0;
	first = quantile(sample, 0.25);
	third = quantile(sample, 0.75);
	/* A nearly constant count has no spread, and being off by one makes no outlier. */
	margin = fmax(3 * (third - first), 0.05 * third);
	for (size_t i = 0; i < sample.count; i++)
		outliers += sample.values[i] < first - margin || sample.values[i] > third + margin;
	return outliers;
}

/* Rises with @other and falls with @base, zeros included, which the counting below needs. */
static double pair_ratio(double other, double base)
{
	/* The x87 would otherwise compare a quotient that is wider than any double. */
	volatile double ratio;

	if (base == 0)
		return other == 0 ? 1 : INFINITY;
	ratio = other / base;
	return ratio;
}

static uint64_t pairs_up_to(struct sample base, struct sample other, double limit)
{
	uint64_t pairs = 0;
	size_t within = 0;

	for (size_t i = 0; i < base.count; i++) {
		while (within < other.count &&
		       pair_ratio(other.values[within], base.values[i]) <= limit)
			within++;
		pairs += within;
	}
	return pairs;
}

/*
 * The @rank-th smallest ratio, from 1. Positive doubles sort as their bits do, so a bisection
 * of the bits finds it exactly, in linear time and without storing every pair.
 */
static double ranked_ratio(struct sample base, struct sample other, uint64_t rank)
{
	double ratio = INFINITY;
	uint64_t low = 0, high;

	memcpy(&high, &ratio, sizeof(high));
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		memcpy(&ratio, &middle, sizeof(ratio));
		if (pairs_up_to(base, other, ratio) >= rank)
			high = middle;
		else
			low = middle + 1;
	}
	memcpy(&ratio, &low, sizeof(ratio));
	return ratio;
}

static double median_ratio(struct sample base, struct sample other)
{
	uint64_t pairs = (uint64_t)base.count * other.count;
	double below = ranked_ratio(base, other, (pairs + 1) / 2);
	double above = ranked_ratio(base, other, pairs / 2 + 1);

	if (below == above)
		return below;
	/* Half of the pairs having a zero does not make the typical ratio zero, or infinite. */
	if (below == 0)
		return isinf(above) ? 1 : above;
	if (isinf(above))
		return below;
	/* The geometric mean, so that swapping the commands inverts the ratio. */
	return sqrt(below) * sqrt(above);
}

/* The sum of squares of how many of @others, times @scale, lie below each of @runs. */
static double placement_spread(struct sample runs, struct sample others, double scale)
{
	double sum = 0, squares = 0;
	size_t below = 0, through = 0;

	for (size_t i = 0; i < runs.count; i++) {
		double place;

		while (below < others.count && others.values[below] * scale < runs.values[i])
			below++;
		while (through < others.count && others.values[through] * scale <= runs.values[i])
			through++;
		place = (double)(below + through) / 2;
		sum += place;
		squares += place * place;
	}
	return squares - sum * sum / (double)runs.count;
}

/* The z that a standard normal variable exceeds, either way, with probability @risk. */
static double normal_bound(double risk)
{
	double low = 0, high = 10;

	for (int step = 0; step < 40; step++) {
		double middle = (low + high) / 2;

		if (erfc(middle / M_SQRT2) > risk)
			low = middle;
		else
			high = middle;
	}
	return high;
}

/* The rank of the interval's lower end among the pairs, or 0 if the runs are too few. */
static uint64_t lower_rank(struct sample base, struct sample other, double ratio, double risk)
{
	double pairs = (double)base.count * (double)other.count;
	double variance = pairs * (double)(base.count + other.count + 1) / 12;
	double z = normal_bound(risk), centre = (pairs + 1) / 2;

	if (centre - z * sqrt(variance) < 1)
		return 0;
	/* That variance is too small if one command is noisier; Fligner and Policello's is not. */
	if (ratio > 0 && isfinite(ratio))
		variance = fmax(variance, placement_spread(other, base, ratio) +
						  placement_spread(base, other, 1 / ratio));
	return (uint64_t)fmax(1, centre - z * sqrt(variance));
}

/* The mean of the logarithms. The variance of that mean is added to @variance. */
static double log_mean(struct sample sample, double *variance)
{
	double count = (double)sample.count, mean = 0;

	for (size_t i = 0; i < sample.count; i++)
		mean += log(sample.values[i]) / count;
	for (size_t i = 0; i < sample.count; i++)
		*variance += pow(log(sample.values[i]) - mean, 2) / (count * (count - 1));
	return mean;
}

/*
 * Two or three runs have too few orderings for ranks. Student's t on the logarithms serves,
 * with the smaller sample's degrees of freedom; for one and two it has a closed form.
 */
static void bound_few_runs(struct sample base, struct sample other, double risk,
			   struct interval *interval)
{
	size_t fewest = base.count < other.count ? base.count : other.count;
	double level = 1 - risk, variance = 0, shift, reach;

	if (fewest < 2 || fewest > 3 || base.values[0] == 0 || other.values[0] == 0)
		return;
	shift = log_mean(other, &variance);
	shift -= log_mean(base, &variance);
	reach = fewest == 2 ? tan(M_PI_2 * level) : level * sqrt(2 / (1 - level * level));
	/* Rounding in log() must not part two equal constants. */
	reach = reach * sqrt(variance) + 1e-13;
	interval->low = fmin(exp(shift - reach), interval->ratio);
	interval->high = fmax(exp(shift + reach), interval->ratio);
}

struct interval interval_estimate(struct sample base, struct sample other, double risk)
{
	struct interval interval = { NAN, NAN, NAN };
	uint64_t pairs = (uint64_t)base.count * other.count, rank;

	if (!pairs)
		return interval;
	interval.ratio = median_ratio(base, other);
	if (base.count < 2 || other.count < 2)
		return interval;
	rank = lower_rank(base, other, interval.ratio, risk);
	if (rank) {
		interval.low = ranked_ratio(base, other, rank);
		interval.high = ranked_ratio(base, other, pairs + 1 - rank);
	} else {
		bound_few_runs(base, other, risk, &interval);
	}
	return interval;
}

enum verdict interval_verdict(struct interval interval)
{
	if (interval.low > 1)
		return VERDICT_HIGHER;
	return interval.high < 1 ? VERDICT_LOWER : VERDICT_UNRESOLVED;
}
