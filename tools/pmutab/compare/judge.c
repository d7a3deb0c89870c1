// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "judge.h"

#define RISK 0.05

static void distrust(struct comparison *row, enum pmutab_state state, const char *reason)
{
	if (state <= row->state)
		return;
	row->state = state;
	row->reason = reason && reason[0] ? reason : pmutab_state_name(state);
}

static struct sample take_series(struct comparison *row, const struct series *series)
{
	distrust(row, series->state, series->reason);
	if (!series->nr_values && series->nr_missing)
		distrust(row, series->missing_state, series->missing_reason);
	else if (!series->nr_values)
		distrust(row, PMUTAB_UNDEFINED, "only one side has it");
	else if (series->values[0] < 0)
		distrust(row, PMUTAB_UNDEFINED, "a negative value has no ratio");
	else if (series->nr_missing)
		distrust(row, PMUTAB_SCALED, "some runs gave no value, and are left out");
	return (struct sample){ series->values, series->nr_values };
}

static void estimate(struct comparison *row)
{
	row->base = take_series(row, &row->quantity->series[0]);
	row->other = take_series(row, &row->quantity->series[row->command]);
	row->interval = (struct interval){ NAN, NAN, NAN };
	if (row->state > PMUTAB_SUSPECT)
		return;
	row->interval = interval_estimate(row->base, row->other, RISK);
	row->verdict = interval_verdict(row->interval);
	if (isinf(row->interval.ratio))
		distrust(row, PMUTAB_UNDEFINED, "the base is zero");
	else if (isnan(row->interval.low))
		distrust(row, PMUTAB_UNDEFINED, "too few runs for an interval");
}

int judge(struct results *results, struct table *table)
{
	struct comparison *row;

	results_sort(results);
	*table = (struct table){ .nr_rows = (results->nr_commands - 1) * results->nr_quantities };
	table->rows = pt_alloc(&results->arena, table->nr_rows, sizeof(*table->rows));
	if (!table->rows)
		return pt_nomem();
	for (int i = 0; i < table->nr_rows; i++) {
		row = &table->rows[i];
		row->command = 1 + i / results->nr_quantities;
		row->quantity = &results->quantities[i % results->nr_quantities];
		estimate(row);
		table->nr_judged += !isnan(row->interval.low);
	}
	/* Bonferroni's correction. */
	pt_for_each(row, table->rows, table->nr_rows)
		row->firm = row->verdict != VERDICT_UNRESOLVED &&
			    row->verdict ==
				    interval_verdict(interval_estimate(row->base, row->other,
								       RISK / table->nr_judged));
	return 0;
}
