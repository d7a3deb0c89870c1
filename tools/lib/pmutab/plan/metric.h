/* SPDX-License-Identifier: LGPL-2.1-only */
/* Formulas bound to a plan's events: shadow ratios, presets and vendor metrics. */
#ifndef PT_METRIC_H
#define PT_METRIC_H

#include <string.h>

#include "base/count.h"
#include "base/hash.h"
#include "base/strbuf.h"
#include "plan/plan.h"

/* The plan copies this struct and its operands for each cgroup; the rest is shared. */
struct pt_metric {
	const char *name; /* insn_per_cycle */
	const char *unit; /* of its row: "%", "GHz", "/sec" or "" */
	bool asked_for; /* by name, so it is printed even when it has no value */
	bool minor; /* of little interest, like a rate in place of a ratio that lacks an operand */
	bool more_is_better; /* so being past its threshold is good */
	int beside; /* the event on whose line it is printed */
	int level; /* 1 and up in the topdown tree, in which metrics follow their parent; else 0 */
	const char *title; /* of a node of that tree: "Backend Bound" */
	const char *sample; /* of such a node: the event that finds the code behind it, or NULL */

	/*
	 * The events behind the formula's names. To fit the counters, the scheduler may point one at
	 * a copy of its event.
	 */
	int *operands;
	int nr_operands;
	bool no_group; /* its operands must not be scheduled as a group */
	bool sums_cores; /* an operand of another kind of core than the scope's counts as 0 */

	const struct pt_program *program;
};

/* A metric's reason quotes its operand's. Each distinct pair is kept once. Zeroed, it is empty. */
struct pt_reasons {
	struct pt_pool pool;
	struct pt_strbuf scratch;
};

void pt_reasons_free(struct pt_reasons *reasons);

/* One scope's counts, by event index. */
struct pt_inputs {
	const struct pmutab_count *counts;
	uint64_t elapsed; /* nanoseconds; 0 if unknown */
	struct pt_reasons *reasons;
};

static inline bool pt_metric_is_rate(const struct pt_metric *metric)
{
	return !strcmp(metric->unit, PT_RATE_UNIT);
}

/* Why a name in its formula stands for nothing here, or NULL. */
const char *pt_metric_missing(const struct pt_metric *metric);
bool pt_metric_uses_elapsed(const struct pt_metric *metric);

/* Allocates only for a reason that it has not given before. */
void pt_metric_evaluate(const struct pt_metric *metric, const struct pt_inputs *inputs,
			struct pmutab_metric_value *value);

/* Adds every shadow ratio whose operands the plan counts. Call it after the last event. */
int pt_plan_add_ratios(struct pmutab_plan *plan);

/* The argument of -M: names and groups, built in, imported or defined below. */
int pt_plan_add_metrics(struct pmutab_plan *plan, const char *names);
/* --metric NAME=FORMULA and --metrics-file */
int pt_plan_define_metric(struct pmutab_plan *plan, const char *definition);
int pt_plan_add_metrics_file(struct pmutab_plan *plan, const char *path);

/* The events and metrics of --topdown (@level 0 is the deepest), -T and --smi-cost. */
int pt_plan_add_topdown(struct pmutab_plan *plan, int level);
int pt_plan_add_transactions(struct pmutab_plan *plan);
int pt_plan_add_smi_cost(struct pmutab_plan *plan);

#endif /* PT_METRIC_H */
