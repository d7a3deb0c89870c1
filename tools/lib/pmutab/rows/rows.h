/* SPDX-License-Identifier: LGPL-2.1-only */
#ifndef PT_ROWS_ROWS_H
#define PT_ROWS_ROWS_H

#include "base/result_rows.h"
#include "plan/metric.h"

struct pmutab_rows {
	struct pmutab_table table;
	const struct pmutab_plan *plan;
	const int *scope_of; /* each of a session's places; NULL if there is one scope */
	enum pmutab_aggregation aggregation;
	struct pt_reasons reasons;
	struct pmutab_scope whole;

	/* Where pmutab_rows_next() is. */
	struct pmutab_value value;
	int scope, column;
};

/* Event @column of a scope, or past the events a metric. Gives false if it has no row there. */
bool pt_rows_value(const struct pmutab_rows *rows, int scope, int column,
		   struct pmutab_value *value);

#endif /* PT_ROWS_ROWS_H */
