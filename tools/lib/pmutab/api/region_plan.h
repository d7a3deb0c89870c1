/* SPDX-License-Identifier: LGPL-2.1-only */
/* What the regions count, as the environment says. */
#ifndef PT_REGION_PLAN_H
#define PT_REGION_PLAN_H

#include "plan/plan.h"

#define PT_REGION_EVENTS "task-clock,page-faults,cycles,instructions,branches,branch-misses"

/* Opens a catalog too, which lasts as long as the process. */
int pt_region_plan(struct pmutab_plan *plan);

#endif /* PT_REGION_PLAN_H */
