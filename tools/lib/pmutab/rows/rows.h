/* SPDX-License-Identifier: LGPL-2.1-only */
#ifndef PT_ROWS_ROWS_H
#define PT_ROWS_ROWS_H

#include <math.h>

#include "base/result_rows.h"
#include "plan/metric.h"

struct pmutab_rows {
	struct pmutab_table table;
	const struct pmutab_plan *plan;
	const int *scope_of; /* each of a session's places; NULL if there is one scope */
	enum pmutab_aggregation aggregation;
	bool has_measured; /* events that evaluation fills in */
	struct pt_reasons reasons;
	struct pmutab_scope whole;

	/* Where pmutab_rows_next() is. */
	struct pmutab_value value;
	int scope, column;
};

/* Event @column of a scope, or past the events a metric. Gives false if it has no row there. */
bool pt_rows_value(const struct pmutab_rows *rows, int scope, int column,
		   struct pmutab_value *value);

/* These update the members of a value that change, and give false if there is no row. */
static inline bool pt_value_take_count(struct pmutab_value *value, const struct pmutab_count *count)
{
	value->state = count->state;
	value->reason = count->reason;
	value->value = pt_has_value(count->state) ? count->value : NAN;
	value->coverage = pt_has_value(count->state) ? pt_coverage(&count->sum) : 0;
	value->raw = count->sum.raw;
	value->enabled = count->sum.enabled;
	value->running = count->sum.running;
	return count->sources;
}

static inline bool pt_value_take_metric(struct pmutab_value *value,
					const struct pmutab_metric_value *metric)
{
	value->state = metric->state;
	value->reason = metric->reason;
	value->value = pt_has_value(metric->state) ? metric->value : NAN;
	value->coverage = pt_has_value(metric->state) ? metric->coverage : 0;
	return !metric->absent;
}

#endif /* PT_ROWS_ROWS_H */
