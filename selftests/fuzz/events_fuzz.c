// SPDX-License-Identifier: GPL-2.0-only
/* Any -e argument is refused with a message or can be laid out. It is tried as a CPU list too. */
#include <stdlib.h>

#include "session/counters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void lay_out(struct pmutab_plan *plan)
{
	const struct pt_target target = { .tids = &(pid_t){ 1 }, .nr_tids = 1 };
	struct pt_counters counters;

	for (int i = 0; i < plan->nr_evsels; i++)
		if (!plan->evsels[i].event.nr_encodings && !plan->evsels[i].formula)
			abort();
	if (pt_plan_add_ratios(plan) || pt_counters_init(&counters, plan, &target, 0) < 0)
		abort();
	pt_counters_free(&counters);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pmutab_catalog_opts opts = { sizeof(opts), FIXTURES "/stat/hybrid",
					    .model = "alderlake" };
	char *text = strndup((const char *)data, size);
	struct pmutab_catalog *catalog;
	struct pt_cpulist cpus;
	struct pmutab_plan plan;

	if (!text || pmutab_catalog_open(&opts, &catalog))
		abort();
	/* The search for near names would take most of the time. */
	catalog->no_suggestions = size % 16;
	pt_plan_init(&plan, catalog);
	plan.split_cores = size % 2;
	pt_set_error("%s", "");
	if (!pt_plan_add_events(&plan, text))
		lay_out(&plan);
	else if (!*pmutab_error())
		abort();
	pt_cpulist_parse(&plan.arena, text, &cpus);
	pt_plan_free(&plan);
	pmutab_catalog_close(catalog);
	free(text);
	return 0;
}
