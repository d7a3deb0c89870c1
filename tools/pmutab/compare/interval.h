/* SPDX-License-Identifier: GPL-2.0-only */
/* The ratio between two sets of runs, and how far it can be trusted. */
#ifndef PMUTAB_COMPARE_INTERVAL_H
#define PMUTAB_COMPARE_INTERVAL_H

#include <stddef.h>

/* One value from each run, in rising order. None is negative. */
struct sample {
	const double *values;
	size_t count;
};

/* A figure is INFINITY where the base counted zero, and NAN where the runs are too few. */
struct interval {
	double ratio;
	double low;
	double high;
};

enum verdict {
	VERDICT_UNRESOLVED,
	VERDICT_LOWER,
	VERDICT_HIGHER,
};

void sample_sort(double *values, size_t count);
double sample_median(struct sample sample);

/* Runs that lie more than three interquartile ranges outside the middle half. */
size_t sample_outliers(struct sample sample);

/* @other over @base, in an interval that misses the truth with probability @risk. */
struct interval interval_estimate(struct sample base, struct sample other, double risk);
enum verdict interval_verdict(struct interval interval);

#endif
