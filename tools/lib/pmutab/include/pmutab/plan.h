/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * A plan is a request resolved for one machine: events, groups, passes and formulas. It never
 * changes once it is built, so any number of threads and sessions may share it.
 */
#ifndef PMUTAB_PLAN_H
#define PMUTAB_PLAN_H

#include <stdbool.h>

#include <pmutab/request.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmutab_plan;

/*
 * @catalog must outlive the plan; NULL gives the plan one of its own. The request may be freed.
 * A known event that cannot be counted here is no error: its rows will be unsupported.
 */
PMUTAB_API int pmutab_plan_build(struct pmutab_catalog *catalog,
				 const struct pmutab_request *request, struct pmutab_plan **plan);
PMUTAB_API void pmutab_plan_free(struct pmutab_plan *plan);

/* The plan owns these three structs. Later versions may append members to them. */
struct pmutab_plan_event {
	const char *name;
	const char *unit; /* "" for a plain count */
	const char *cgroup; /* or NULL */
	const char *note; /* something to know, whatever the state; or NULL */
	const char *split; /* why it is not in the group that was wanted for it; or NULL */
	const char *unsupported; /* why no PMU here counts it; or NULL */
	double scale; /* from a count to @unit */
	int nr_pmus; /* that it is summed over */
	int group; /* events with the same number above 0 count together */
	int pass; /* from 0; or -1 for every pass */
	bool hidden; /* it is counted only for a formula, and has no rows */
	bool preset; /* it is computed from other events */
	bool measured; /* it has no counter, like duration_time */
	bool uncore; /* it counts for the whole machine, whatever the target */
	bool per_core; /* its rows are for whole cores */
	bool snapshot; /* it is a level, which does not add up over time */
};

struct pmutab_plan_metric {
	const char *name;
	const char *unit; /* "%", "/sec" and so on, or "" */
	const char *title; /* of a node of the topdown tree, such as "Backend Bound"; else NULL */
	const char *sample; /* of such a node: the event that finds the code behind it; or NULL */
	const char *missing; /* why it can have no value here, whatever is counted; or NULL */
	int beside; /* the event that it says most about, or -1 */
	int level; /* 1 and up in the topdown tree, in which metrics follow their parent; else 0 */
	bool asked_for; /* by name, and not added as a ratio */
	bool minor; /* of little interest, like a rate in place of a ratio that lacks an operand */
	bool more_is_better; /* so being past its threshold is good */
};

struct pmutab_plan_info {
	const struct pmutab_plan_event *const *events;
	const struct pmutab_plan_metric *const *metrics;
	const char *const *notes; /* things to tell the user once */
	const char *cpus; /* the list of whole CPUs that it is for, or "all"; else NULL */
	int nr_events, nr_metrics, nr_notes, nr_passes;
	const char *definitions; /* the user's own metrics, as a metrics file; or NULL */
};

PMUTAB_API const struct pmutab_plan_info *pmutab_plan_info(const struct pmutab_plan *plan);

/* Describes an event on PMU number @index of its own. @unsupported is set to a reason or NULL. */
PMUTAB_API int pmutab_plan_encoding(const struct pmutab_plan *plan, int event, int index,
				    struct pmutab_event *encoding, const char **unsupported);

/* The same as pmutab_encode() gives, for a caller that opens the event itself. */
PMUTAB_API int pmutab_plan_attr(const struct pmutab_plan *plan, int number, int index,
				struct perf_event_attr *attr, size_t attr_size);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_PLAN_H */
