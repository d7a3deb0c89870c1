// SPDX-License-Identifier: GPL-2.0-only
/* Each line is a user's metric. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/tally.h"

static void evaluate(const struct pt_plan *plan)
{
	const struct pt_scope scope = { "all", PT_NOWHERE, 1 };
	struct pt_tally tally;

	if (pt_tally_init(&tally, plan, &scope, 1))
		return;
	for (int i = 0; i < plan->events.nr; i++)
		tally.counts[i] = pt_count_of(&(struct pt_reading){ i, 4, (4 + 3 * i) % 5 });
	pt_tally_evaluate(&tally);
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct pt_value *value = &tally.values[i];

		assert(pt_has_value(value->state) == !!isfinite(value->value));
		assert((value->state == PMUTAB_EXACT) == !value->reason);
	}
	pt_tally_free(&tally);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pmutab_catalog_opts opts = { sizeof(opts), FIXTURES, .model = "neoverse-v1" };
	char *text = strndup((const char *)data, size), *rest = text, *line;
	struct pmutab_catalog *catalog;
	struct pt_plan plan;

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
