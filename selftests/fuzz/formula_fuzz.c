// SPDX-License-Identifier: GPL-2.0-only
/* Each line is a user's metric. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/metric.h"

static void evaluate(struct pmutab_plan *plan)
{
	struct pmutab_table *table;
	struct pmutab_rows *rows;

	if (pt_plan_freeze(plan) || pmutab_rows_new(plan, NULL, 1, &rows))
		return;
	table = pmutab_rows_table(rows);
	for (int i = 0; i < plan->nr_evsels; i++)
		table->counts[i] = pt_count_of(&(struct pmutab_reading){ i, 4, (4 + 3 * i) % 5 });
	pmutab_rows_evaluate(rows);
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct pmutab_metric_value *value = &table->values[i];

		assert(pt_has_value(value->state) == !!isfinite(value->value));
		assert((value->state == PMUTAB_EXACT) == !value->reason);
	}
	pmutab_rows_free(rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pmutab_catalog_opts opts = { sizeof(opts), FIXTURES, .model = "neoverse-v1" };
	char *text = strndup((const char *)data, size), *rest = text, *line;
	struct pmutab_catalog *catalog;
	struct pmutab_plan plan;

	if (!text || pmutab_catalog_open(&opts, &catalog))
		abort();
	pt_plan_init(&plan, catalog);
	while ((line = pt_next_line(&rest)))
		pt_plan_define_metric(&plan, line);
	if (!pt_plan_add_ratios(&plan))
		evaluate(&plan);
	pt_plan_free(&plan);
	pmutab_catalog_close(catalog);
	free(text);
	return 0;
}
