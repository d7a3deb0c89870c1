/* SPDX-License-Identifier: GPL-2.0-only */
/* How perf's layouts print a metric. It follows from the metric's name and unit. */
#ifndef PMUTAB_METRIC_STYLE_H
#define PMUTAB_METRIC_STYLE_H

#include "base/count.h"

struct metric_style {
	const char *label; /* printed after the value: "insn per cycle" */
	const char *unit; /* printed before the label, or NULL */
	const uint8_t *warnings; /* above these three a value is yellow, magenta, red; or NULL */
	uint8_t decimals;
	bool percent_sign; /* straight after the value */
	bool rate; /* the label steps through K/sec, M/sec and G/sec; any other metric goes first */
	bool hidden; /* perf has no place for it, so it appears only as a row */
};

/* Fills in one style for each of the plan's metrics. */
void metric_styles(const struct pmutab_plan_info *plan, struct metric_style *styles);

/* The escape sequence that colours a value, or NULL. @style may be NULL. */
const char *metric_colour(const struct pmutab_plan_metric *metric, const struct metric_style *style,
			  const struct pmutab_metric_value *value);

#define COLOUR_OFF "\033[m"

#endif /* PMUTAB_METRIC_STYLE_H */
