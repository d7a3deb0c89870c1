/* SPDX-License-Identifier: LGPL-2.1-only */
/* What to count, and what to compute from the counts. */
#ifndef PT_PLAN_H
#define PT_PLAN_H

#include "catalog/event.h"

struct pt_metric;

struct pt_plan {
	struct pmutab_catalog *catalog;
	struct pt_arena arena;
	struct pt_events events;
	struct pt_metric **metrics; /* malloc()ed; the metrics are in the arena */
	int nr_metrics;
	const char **notes; /* malloc()ed; things to tell the user once */
	int nr_notes;
	struct pt_formulas *formulas; /* private to the formula code; in the arena */

	/* Choices that apply to events added after they are set. */
	unsigned int default_exclude; /* for events with no u, k or h of their own */
	const char *only_core; /* on a hybrid CPU, count on this PMU alone */
	bool split_cores, split_uncore; /* one event for each PMU, not their sum */
	bool perf_layout; /* give even a time a rate, as perf prints one */
	bool system_wide; /* for the literals in formulas */
	const char *cpu_list; /* likewise; as the user wrote it, or NULL */
};

/* The catalog must outlive the plan. */
void pt_plan_init(struct pt_plan *plan, struct pmutab_catalog *catalog);
void pt_plan_free(struct pt_plan *plan);

/* Sets @only_core from a PMU's name, with or without its "cpu_". */
int pt_plan_choose_core(struct pt_plan *plan, const char *type);

/* Adds the events and presets of an -e argument. */
int pt_plan_add_events(struct pt_plan *plan, const char *text);

/*
 * Gives the index of the one event that @text names, for use as an operand. It is added unless the
 * plan has it already.
 */
int pt_plan_operand(struct pt_plan *plan, const char *text, bool hidden);

/* Lets an event that is shown serve the presets that would otherwise count it a second time. */
void pt_plan_share_operands(struct pt_plan *plan);

/* Adds a hidden copy of an event, and gives its index. */
int pt_plan_copy_event(struct pt_plan *plan, int index);

/* Repeats every event and metric for each cgroup. */
int pt_plan_repeat_by_cgroup(struct pt_plan *plan, const char *const *cgroups, int nr);

int pt_plan_add_metric(struct pt_plan *plan, struct pt_metric *metric);
__printf(2, 3) int pt_plan_note(struct pt_plan *plan, const char *fmt, ...);

#endif /* PT_PLAN_H */
