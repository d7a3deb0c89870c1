/* SPDX-License-Identifier: LGPL-2.1-only */
/* The tree of --topdown: shares of the pipeline's slots or, on some cores, of stalled cycles. */
#ifndef PT_TOPDOWN_H
#define PT_TOPDOWN_H

#include "plan/builtin.h"
#include "plan/plan.h"

/* Where the nodes of @core's tree are, or NULL if it has none. */
const struct pt_builtins *pt_topdown_builtins(struct pmutab_plan *plan, const struct pt_core *core);

/* Adds level 1 on the CPUs where perf stat shows it unasked. */
int pt_plan_add_default_topdown(struct pmutab_plan *plan);

#endif /* PT_TOPDOWN_H */
