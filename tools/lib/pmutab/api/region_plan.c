// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>

#include "api/region_plan.h"
#include "base/text.h"
#include "plan/metric.h"

static const char *setting(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

static int choose_side(struct pmutab_plan *plan, const char *side)
{
	if (!pt_casecmp(side, "user"))
		plan->default_exclude = PT_EXCLUDE_KERNEL;
	else if (!pt_casecmp(side, "kernel"))
		plan->default_exclude = PT_EXCLUDE_USER;
	else
		return pt_fail(-EINVAL, "'%s' is neither user nor kernel", side);
	return 0;
}

static int apply(struct pmutab_plan *plan, const char *name,
		 int (*take)(struct pmutab_plan *plan, const char *value))
{
	const char *value = setting(name);
	int err = value ? take(plan, value) : 0;

	return err ? pt_fail_within(err, "%s", name) : 0;
}

int pt_region_plan(struct pmutab_plan *plan)
{
	const struct pmutab_catalog_opts machine = {
		.size = sizeof(machine),
		.sysroot = setting("PMUTAB_SYSROOT"),
		.cpuid = setting("PMUTAB_CPUID"),
		.model = setting("PMUTAB_MODEL"),
		.event_list = setting("PMUTAB_EVENT_LIST"),
	};
	struct pmutab_catalog *catalog;
	int err = pmutab_catalog_open(&machine, &catalog);

	if (err)
		return err;
	pt_plan_init(plan, catalog);
	err = apply(plan, "PMUTAB_SIDE", choose_side);
	err = err ?: apply(plan, "PMUTAB_CPUTYPE", pt_plan_choose_core);
	err = err ?: apply(plan, "PMUTAB_EVENTS", pt_plan_add_events);
	err = err ?: apply(plan, "PMUTAB_METRICS_FILE", pt_plan_add_metrics_file);
	err = err ?: apply(plan, "PMUTAB_METRICS", pt_plan_add_metrics);
	if (!err && !plan->nr_evsels && !plan->nr_metrics)
		err = pt_plan_add_events(plan, PT_REGION_EVENTS);
	return err ?: pt_plan_add_ratios(plan);
}
