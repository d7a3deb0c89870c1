// SPDX-License-Identifier: LGPL-2.1-only
/* What differs about the metrics of counts that were saved. */
#include "plan/bind.h"
#include "plan/preset.h"
#include "plan/recorded.h"
#include "plan/request.h"

/* How many groups are tried for each operand, so that many copies do not take quadratic time. */
#define MAX_COPIES 64

/* The copy of an event that is in @group, or else the event itself. Copies form a ring. */
static int copy_in_group(const struct pmutab_plan *plan, const int *next_copy, int event, int group)
{
	int copy = event;

	while (plan->evsels[copy].event.group != group && next_copy[copy] != event)
		copy = next_copy[copy];
	return plan->evsels[copy].event.group == group ? copy : event;
}

static int operands_in_group(const struct pmutab_plan *plan, const int *next_copy,
			     const struct pt_metric *metric, int group)
{
	int nr = 0;

	for (int i = 0; i < metric->nr_operands; i++)
		nr += plan->evsels[copy_in_group(plan, next_copy, metric->operands[i], group)]
			      .event.group == group;
	return nr;
}

/* A ratio belongs to its event's group, and a metric to the one that has most of its operands. */
static void keep_to_one_group(const struct pmutab_plan *plan, const int *next_copy,
			      struct pt_metric *metric)
{
	int best = plan->evsels[metric->beside].event.group, most = 1;

	for (int i = 0; metric->asked_for && i < metric->nr_operands; i++) {
		int copy = metric->operands[i];

		for (int tried = 0; tried < MAX_COPIES; tried++, copy = next_copy[copy]) {
			int group = plan->evsels[copy].event.group;
			int nr = operands_in_group(plan, next_copy, metric, group);

			best = nr > most ? group : best;
			most = nr > most ? nr : most;
			if (next_copy[copy] == metric->operands[i])
				break;
		}
	}
	for (int i = 0; i < metric->nr_operands; i++)
		metric->operands[i] = copy_in_group(plan, next_copy, metric->operands[i], best);
	metric->beside = copy_in_group(plan, next_copy, metric->beside, best);
}

static int pair_within_groups(struct pmutab_plan *plan)
{
	int *next_copy = pt_alloc(&plan->arena, 2 * (size_t)plan->nr_evsels, sizeof(int));
	struct pt_pool names = { 0 };
	bool has_copies = false;
	int ret = next_copy ? 0 : -ENOMEM;

	for (int i = 0; i < plan->nr_evsels && ret >= 0; i++) {
		const char *name = plan->evsels[i].event.name;
		int *last = next_copy + plan->nr_evsels, before = (int)names.table.count;

		ret = pt_pool_add(&names, name, strlen(name));
		next_copy[i] = i;
		if (ret >= 0 && ret < before) {
			next_copy[i] = next_copy[last[ret]];
			next_copy[last[ret]] = i;
			has_copies = true;
		}
		if (ret >= 0)
			last[ret] = i;
	}
	pt_pool_free(&names);
	for (int i = 0; i < plan->nr_metrics && has_copies && ret >= 0; i++)
		if (plan->metrics[i]->nr_operands)
			keep_to_one_group(plan, next_copy, plan->metrics[i]);
	return ret < 0 ? ret : 0;
}

/* The parts of a sum have no rows or rates. Their other ratios remain, as minor ones. */
static void hide_parts(struct pmutab_plan *plan, const struct pmutab_request *request)
{
	int nr = 0;

	for (int i = 0; i < request->nr_saved; i++)
		plan->evsels[i].hidden |= !!(request->saved[i].flags & PMUTAB_SAVED_HIDDEN);
	for (int i = 0; i < plan->nr_metrics; i++) {
		struct pt_metric *metric = plan->metrics[i];
		bool of_part = !metric->asked_for && plan->evsels[metric->beside].hidden;

		metric->minor |= of_part;
		if (!of_part || !pt_metric_is_rate(metric))
			plan->metrics[nr++] = metric;
	}
	plan->nr_metrics = nr;
}

static int mark_rough_time(struct pmutab_plan *plan)
{
	for (int i = 0; i < plan->nr_metrics; i++) {
		struct pt_program *program;

		if (!pt_metric_uses_elapsed(plan->metrics[i]))
			continue;
		program = pt_alloc(&plan->arena, 1, sizeof(*program));
		if (!program)
			return -ENOMEM;
		*program = *plan->metrics[i]->program;
		program->assumption = "the elapsed time was not saved, so it is an estimate";
		plan->metrics[i]->program = program;
	}
	return 0;
}

static int add_presets(struct pmutab_plan *plan)
{
	int nr_before = plan->nr_evsels;

	for (int i = 0; pt_preset_name(i); i++) {
		int index = plan->nr_evsels, err;
		const struct pt_metric *formula;

		if (pt_find_recorded(plan, pt_preset_name(i)) >= 0)
			continue;
		err = pt_plan_add_events(plan, pt_preset_name(i));
		if (err == -ENOMEM)
			return err;
		formula = err ? NULL : plan->evsels[index].formula;
		if (!formula || pt_metric_missing(formula))
			plan->nr_evsels = index;
	}
	if (plan->nr_evsels > nr_before)
		return 0;
	return pt_plan_note(
		plan,
		"the saved events give no further preset; --model names the CPU that counted");
}

int pt_plan_finish_saved(struct pmutab_plan *plan, const struct pmutab_request *request)
{
	int err = pair_within_groups(plan);

	hide_parts(plan, request);
	if (!err && request->flags & PMUTAB_REQUEST_ROUGH_TIME)
		err = mark_rough_time(plan);
	err = err ?: pt_plan_add_printed(plan, request);
	return err || !(request->flags & PMUTAB_REQUEST_SAVED_PRESETS) ? err : add_presets(plan);
}
