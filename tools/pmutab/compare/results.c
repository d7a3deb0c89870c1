// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "interval.h"
#include "base/count.h"
#include "results.h"

static struct quantity *find_quantity(struct results *results, const char *name)
{
	for (int i = 1; i <= results->nr_quantities; i++) {
		int index = (results->latest + i) % results->nr_quantities;

		if (!strcmp(results->quantities[index].name, name)) {
			results->latest = index;
			return &results->quantities[index];
		}
	}
	return NULL;
}

static int add_quantity(struct results *results, const struct pmutab_value *value,
			struct quantity **added)
{
	struct quantity quantity = {
		.name = pt_strdup(&results->arena, value->name),
		.series = pt_alloc(&results->arena, results->nr_commands, sizeof(struct series)),
	};

	if (results->nr_quantities == MAX_QUANTITIES)
		return pt_fail(-E2BIG, "more than %d counts and metrics", MAX_QUANTITIES);
	if (!quantity.name || !quantity.series)
		return pt_nomem();
	results->latest = results->nr_quantities;
	*added = pt_append(&results->quantities, &results->nr_quantities);
	if (!*added)
		return pt_nomem();
	**added = quantity;
	return 0;
}

static int keep_text(struct results *results, const char **kept, const char *text)
{
	*kept = pt_strdup(&results->arena, text ?: "");
	return *kept ? 0 : pt_nomem();
}

static int add_value(struct results *results, struct series *series,
		     const struct pmutab_value *value)
{
	double *slot;

	if (series->nr_values == MAX_RUNS)
		return pt_fail(-E2BIG, "more than %d runs of %s", MAX_RUNS, value->name);
	slot = pt_append(&series->values, &series->nr_values);
	if (!slot)
		return pt_nomem();
	/* Adding zero turns -0 into 0. */
	*slot = value->value + 0.0;
	if (value->state <= series->state)
		return 0;
	series->state = value->state;
	return keep_text(results, &series->reason, value->reason);
}

int results_add(struct results *results, int command, int run, const struct pmutab_value *value)
{
	struct quantity *quantity = find_quantity(results, value->name);
	int err = quantity ? 0 : add_quantity(results, value, &quantity);
	const char *unit = value->unit ?: "";
	struct series *series;

	if (err)
		return err;
	series = &quantity->series[command];
	if (run && run == series->last_run)
		return 0;
	series->last_run = run;
	series->latest = pt_has_value(value->state) ? value->value : NAN;
	if (!pt_has_value(value->state) || !isfinite(value->value)) {
		if (series->nr_missing++)
			return 0;
		series->missing_state =
			pt_has_value(value->state) ? PMUTAB_UNDEFINED : value->state;
		return keep_text(results, &series->missing_reason, value->reason);
	}
	if (!quantity->unit && keep_text(results, &quantity->unit, unit))
		return -ENOMEM;
	if (strcmp(quantity->unit, unit) != 0)
		return pt_fail(-EINVAL, "%s has the unit '%s' in one run and '%s' in another",
			       value->name, quantity->unit, unit);
	return add_value(results, series, value);
}

void results_sort(struct results *results)
{
	struct quantity *quantity;
	struct series *series;

	pt_for_each(quantity, results->quantities, results->nr_quantities)
		pt_for_each(series, quantity->series, results->nr_commands)
			if (series->values)
				sample_sort(series->values, series->nr_values);
}

void results_release(struct results *results)
{
	struct quantity *quantity;
	struct series *series;

	pt_for_each(quantity, results->quantities, results->nr_quantities)
		pt_for_each(series, quantity->series, results->nr_commands)
			free(series->values);
	free(results->quantities);
	pt_arena_free(&results->arena);
}
