/* SPDX-License-Identifier: LGPL-2.1-only */
/* What to count, and what to compute from the counts. */
#ifndef PT_PLAN_H
#define PT_PLAN_H

#include <pmutab/plan.h>

#include "catalog/event.h"

struct pt_metric;

/* The pass of the hidden event that is counted in all of them, to show whether the runs differ. */
#define PT_EVERY_PASS (-1)

/* As in perf, an event as it was selected: the catalog's event, and how the plan counts it. */
struct pt_evsel {
	struct pt_event event;
	const char *filter, *cgroup;
	struct pt_metric *formula; /* of a preset */
	const char *split; /* why it is not in the group that was wanted for it, or NULL */
	bool hidden; /* counted only as an operand */
	int pass;
};

struct pmutab_plan {
	struct pmutab_plan_info info; /* complete once the plan is frozen */
	struct pmutab_catalog *catalog, *own_catalog;
	struct pt_arena arena;
	struct pt_evsel *evsels; /* malloc()ed; all they point to is in the arena */
	int nr_evsels, nr_groups;
	struct pt_metric **metrics; /* malloc()ed; the metrics are in the arena */
	int nr_metrics;
	const char **notes; /* malloc()ed; things to tell the user once */
	int nr_notes;
	struct pt_formulas *formulas; /* private to the formula code; in the arena */

	/* Choices that apply to events added after they are set. */
	unsigned int default_exclude; /* for events with no u, k or h of their own */
	const char *only_core; /* on a hybrid CPU, count on this PMU alone */
	const char *pmu_filter; /* of an event's PMUs, count on those that match this pattern */
	bool no_thresholds; /* count no event that only a metric's threshold needs */
	bool split_cores, split_uncore; /* one event for each PMU, not their sum */
	bool time_rates; /* give even a time a rate, as perf prints one */
	bool user_reads; /* its events may be read in user space */
	bool system_wide; /* for the literals in formulas */
	const char *cpu_list; /* likewise; as the user wrote it, or NULL */
};

/* The catalog must outlive the plan. */
void pt_plan_init(struct pmutab_plan *plan, struct pmutab_catalog *catalog);
void pt_plan_free(struct pmutab_plan *plan);

/* Fills in @info. Nothing may be added or changed afterwards. */
int pt_plan_freeze(struct pmutab_plan *plan);

/* Sets @only_core from a PMU's name, with or without its "cpu_". */
int pt_plan_choose_core(struct pmutab_plan *plan, const char *type);

/* Adds the events and presets of an -e argument. */
int pt_plan_add_events(struct pmutab_plan *plan, const char *text);

/* Adds a name that the catalog does not know, as an unsupported event. */
int pt_plan_add_unknown(struct pmutab_plan *plan, const char *name, const char *reason);

/*
 * Gives the index of the one event that @text names, for use as an operand. It is added unless the
 * plan has it already.
 */
int pt_plan_operand(struct pmutab_plan *plan, const char *text, bool hidden);

/* Lets an event that is shown serve the presets that would otherwise count it a second time. */
void pt_plan_share_operands(struct pmutab_plan *plan);

/* Adds one event for the scheduler's own use, just as it is named. Gives its index. */
int pt_plan_add_hidden(struct pmutab_plan *plan, const char *name);

/* Adds a hidden copy of an event, and gives its index. */
int pt_plan_copy_event(struct pmutab_plan *plan, int index);

/* Repeats every event and metric for each cgroup. */
int pt_plan_repeat_by_cgroup(struct pmutab_plan *plan, const char *const *cgroups, int nr);

int pt_plan_add_metric(struct pmutab_plan *plan, struct pt_metric *metric);
__printf(2, 3) int pt_plan_note(struct pmutab_plan *plan, const char *fmt, ...);

#endif /* PT_PLAN_H */
