// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "stat/view.h"

void moments_add(struct moments *moments, double value)
{
	double before = value - moments->mean;

	moments->mean += before / ++moments->nr;
	moments->squares += before * (value - moments->mean);
}

double moments_error(const struct moments *moments)
{
	return moments->nr > 1 ? sqrt(moments->squares / (moments->nr - 1) / moments->nr) : 0;
}

int view_init(struct view *view, struct pmutab_session *session)
{
	int err = pmutab_session_new_rows(session, view->results.aggregation, &view->rows);

	results_start(&view->results);
	view->table = err ? NULL : pmutab_rows_table(view->rows);
	return err;
}

int view_finish(struct view *view)
{
	free(view->moments);
	free(view->sums);
	if (view->table)
		free(view->table->spreads);
	pmutab_rows_free(view->rows);
	return results_finish(&view->results);
}

int view_add_run(struct view *view)
{
	const struct pmutab_table *table = view->table;

	if (!view->moments) {
		view->moments = calloc(pt_table_nr_counts(table) ?: 1, sizeof(*view->moments));
		view->sums = calloc(pt_table_nr_counts(table) ?: 1, sizeof(*view->sums));
		if (!view->moments || !view->sums)
			return pt_nomem();
	}
	for (size_t i = 0; i < pt_table_nr_counts(table); i++) {
		const struct pmutab_count *count = &table->counts[i];

		pt_count_add(&view->sums[i], count);
		/* A run in which nothing was there to count is a run with a count of 0. */
		if (pt_has_value(count->state) || !count->sum.enabled)
			moments_add(&view->moments[i], count->value);
	}
	view->elapsed += table->elapsed;
	view->nr_runs++;
	return 0;
}

int view_take_mean(struct view *view)
{
	struct pmutab_table *table = view->table;
	int runs = view->nr_runs;

	table->spreads = calloc(pt_table_nr_counts(table) ?: 1, sizeof(*table->spreads));
	if (!table->spreads)
		return pt_nomem();
	for (size_t i = 0; i < pt_table_nr_counts(table); i++) {
		const struct moments *moments = &view->moments[i];
		struct pmutab_count *count = &table->counts[i];

		*count = view->sums[i];
		pt_count_divide(count, runs);
		/* Runs in which it got no counter are left out of these. */
		count->value = moments->mean;
		count->whole = view->sums[i].whole / (moments->nr ?: 1);
		if (!pt_has_value(count->state))
			table->spreads[i] = NAN;
		else if (moments->mean)
			table->spreads[i] = 100 * moments_error(moments) / fabs(moments->mean);
	}
	table->elapsed = view->elapsed / runs;
	pmutab_rows_evaluate(view->rows);
	return 0;
}
