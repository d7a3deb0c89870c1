// SPDX-License-Identifier: LGPL-2.1-only
/* From a plan's counts to its presets and metrics, wherever the counts came from. */
#include <math.h>
#include <stdlib.h>

#include "base/topology.h"
#include "plan/bind.h"
#include "rows/rows.h"

int pmutab_rows_new(const struct pmutab_plan *plan, struct pmutab_scope *scopes, int nr_scopes,
		    struct pmutab_rows **made)
{
	struct pmutab_rows *rows = calloc(1, sizeof(*rows));
	size_t nr = scopes && nr_scopes > 0 ? nr_scopes : 1;

	*made = NULL;
	if (!rows)
		return pt_nomem();
	rows->plan = plan;
	rows->whole = (struct pmutab_scope){ "all", PT_NOWHERE };
	rows->table = (struct pmutab_table){
		.plan = &plan->info,
		.scopes = scopes ?: &rows->whole,
		.nr_scopes = scopes ? nr_scopes : 1,
		.time = NAN,
		.counts = calloc(nr, (plan->nr_evsels ?: 1) * sizeof(*rows->table.counts)),
		.values = calloc(nr, (plan->nr_metrics ?: 1) * sizeof(*rows->table.values)),
	};
	rows->scope = rows->table.nr_scopes;
	for (int i = 0; rows->scope && i < plan->nr_evsels; i++)
		rows->has_measured |= plan->info.events[i]->measured &&
				      !(plan->formulas && plan->formulas->recorded);
	if (!rows->table.counts || !rows->table.values) {
		pmutab_rows_free(rows);
		return pt_nomem();
	}
	*made = rows;
	return 0;
}

void pmutab_rows_free(struct pmutab_rows *rows)
{
	if (!rows)
		return;
	free(rows->table.counts);
	free(rows->table.values);
	pt_reasons_free(&rows->reasons);
	free(rows);
}

struct pmutab_table *pmutab_rows_table(struct pmutab_rows *rows)
{
	return &rows->table;
}

void pmutab_rows_clear(struct pmutab_rows *rows)
{
	memset(rows->table.counts, 0,
	       pt_table_nr_counts(&rows->table) * sizeof(struct pmutab_count));
}

/* A preset is a count, so it takes the times, or the lack of a value, of its worst operand. */
static struct pmutab_count preset_count(const struct pt_metric *formula,
					const struct pt_inputs *inputs)
{
	struct pmutab_count count = { 0 };
	struct pmutab_metric_value value;

	pt_metric_evaluate(formula, inputs, &value);
	if (value.absent)
		return (struct pmutab_count){ 0 };
	for (int i = 0; i < formula->nr_operands; i++) {
		const struct pmutab_count *operand = &inputs->counts[formula->operands[i]];

		if (!operand->sources)
			continue;
		if (!pt_has_value(value.state) && !pt_has_value(operand->state))
			return *operand;
		if (!count.sum.enabled || pt_coverage(&operand->sum) < pt_coverage(&count.sum))
			count.sum = operand->sum;
		count.sources = 1;
	}
	if (!count.sources && formula->nr_operands)
		return count;
	count.sources = 1;
	count.state = value.state;
	count.reason = value.reason;
	if (!pt_has_value(value.state))
		return count;
	count.value = value.value;
	if (value.value < 0) {
		count.state = PMUTAB_SUSPECT;
		count.reason = "it is a difference of counts, and came out below zero";
	} else {
		count.whole = value.value < 0x1p64 ? (uint64_t)(value.value + 0.5) : UINT64_MAX;
		count.value = (double)count.whole;
	}
	if (formula->nr_operands != 1 || count.whole != inputs->counts[*formula->operands].whole)
		count.sum.raw = count.whole -
				(uint64_t)((double)count.whole * (1 - pt_coverage(&count.sum)));
	return count;
}

/* An event that has no counter, and that nobody has filled in. */
static struct pmutab_count measured_count(const struct pt_event *event, uint64_t elapsed)
{
	if (!pt_event_is(event, PT_TYPE_TOOL, PT_TOOL_DURATION_TIME))
		return pt_count_missing(PMUTAB_UNSUPPORTED,
					"it is only measured for a whole command");
	if (!elapsed)
		return pt_count_missing(PMUTAB_NOT_COUNTED, "no time was measured");
	return pt_count_exact(elapsed, elapsed);
}

void pmutab_rows_evaluate(struct pmutab_rows *rows)
{
	const struct pmutab_plan *plan = rows->plan;
	const struct pmutab_table *table = &rows->table;

	for (int i = 0; rows->has_measured && i < plan->nr_evsels; i++)
		if (plan->info.events[i]->measured && !table->counts[i].sources)
			table->counts[i] = measured_count(&plan->evsels[i].event, table->elapsed);
	for (int scope = 0; scope < table->nr_scopes; scope++) {
		struct pmutab_count *counts = pmutab_table_counts(table, scope);
		struct pmutab_metric_value *values = pmutab_table_values(table, scope);
		struct pt_inputs inputs = { counts, table->elapsed, &rows->reasons };

		for (int i = 0; i < plan->nr_evsels; i++)
			if (plan->evsels[i].formula)
				counts[i] = preset_count(plan->evsels[i].formula, &inputs);
		for (int i = 0; i < plan->nr_metrics; i++)
			pt_metric_evaluate(plan->metrics[i], &inputs, &values[i]);
	}
	rows->scope = 0;
	rows->column = 0;
}

bool pt_rows_value(const struct pmutab_rows *rows, int scope, int column,
		   struct pmutab_value *value)
{
	const struct pmutab_table *table = &rows->table;
	const struct pmutab_plan_info *plan = table->plan;
	int index = column - plan->nr_events;

	*value = (struct pmutab_value){
		.name = index < 0 ? plan->events[column]->name : plan->metrics[index]->name,
		.unit = index < 0 ? plan->events[column]->unit : plan->metrics[index]->unit,
		.note = table->warning ?: (index < 0 ? plan->events[column]->note : NULL),
		.is_metric = index >= 0,
		.scope = table->scopes[scope].label,
		.cgroup = index < 0 ? plan->events[column]->cgroup :
				      pt_metric_cgroup(plan, plan->metrics[index]),
	};
	value->cgroup = table->scopes[scope].cgroup ?: value->cgroup;
	if (index >= 0)
		return pt_value_take_metric(value, &pmutab_table_values(table, scope)[index]);
	return pt_value_take_count(value, &pmutab_table_counts(table, scope)[column]) &&
	       !plan->events[column]->hidden;
}

const struct pmutab_value *pmutab_rows_next(struct pmutab_rows *rows)
{
	const struct pmutab_plan_info *plan = rows->table.plan;

	for (; rows->scope < rows->table.nr_scopes; rows->scope++, rows->column = 0)
		while (rows->column < plan->nr_events + plan->nr_metrics)
			if (pt_rows_value(rows, rows->scope, rows->column++, &rows->value))
				return &rows->value;
	return NULL;
}
