/* SPDX-License-Identifier: LGPL-2.1-only */
/* A request says what to count and where. It holds only words, and never looks at the machine. */
#ifndef PMUTAB_REQUEST_H
#define PMUTAB_REQUEST_H

#include <pmutab/pmutab.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmutab_request;

PMUTAB_API int pmutab_request_new(struct pmutab_request **request);
PMUTAB_API void pmutab_request_free(struct pmutab_request *request);

/* Each takes the same text as the option of 'pmutab stat' beside it. */
enum pmutab_item {
	PMUTAB_EVENTS, /* -e */
	PMUTAB_FILTER, /* --filter, for the last list of events */
	PMUTAB_CGROUPS, /* -G, for the events so far */
	PMUTAB_METRICS, /* -M */
	PMUTAB_FORMULA, /* --metric */
	PMUTAB_METRICS_FILE, /* --metrics-file */
	PMUTAB_TOPDOWN, /* --td-level; "0" is as deep as needs no more counters */
	PMUTAB_CPUS, /* -C, or "all": count whole CPUs. Without it, the plan is for threads. */
	PMUTAB_CORE_TYPE, /* --cputype */
	PMUTAB_EACH_CGROUP, /* one cgroup for which everything is repeated */
	PMUTAB_DEFAULT_EVENTS, /* counted if no event or metric was asked for; "" gives perf's */
	PMUTAB_DETAIL_EVENTS, /* counted beside the default events, as those of -d are */
	PMUTAB_EVENT_ONCE, /* one event that comes last, for no cgroup, unless the plan has it */
	PMUTAB_PMU_FILTER, /* --pmu-filter */
};

/* Copies @text. Mistakes in it come to light when a plan is built. */
PMUTAB_API int pmutab_request_add(struct pmutab_request *request, enum pmutab_item item,
				  const char *text);

enum pmutab_saved_flags {
	PMUTAB_SAVED_ONE_CORE = 1 << 0, /* it pairs only with events of the PMU in its name */
	PMUTAB_SAVED_HIDDEN = 1 << 1, /* it is part of a sum, and has ratios but no rows */
	PMUTAB_SAVED_METRIC = 1 << 2, /* it is a metric's value, for where the counts give none */
};

/* An event that was counted earlier, perhaps on another machine. Only @name is needed. */
struct pmutab_saved_event {
	size_t size; /* sizeof(struct pmutab_saved_event) */
	const char *name, *unit, *note;
	double scale; /* from a count to @unit; 0 if unknown */
	int group; /* of an event's copies, a metric takes those that share this number */
	unsigned int flags; /* enum pmutab_saved_flags */
};

/*
 * Makes the request one for counts that the caller puts into rows. The plan's first events are
 * these, in order, whether the catalog knows them or not, and its formulas use no others.
 */
PMUTAB_API int pmutab_request_add_saved(struct pmutab_request *request,
					const struct pmutab_saved_event *event);

enum pmutab_request_flags {
	PMUTAB_REQUEST_RATIOS = 1 << 0, /* add the ratios that the events allow */
	PMUTAB_REQUEST_TIME_RATES = 1 << 1, /* give even a time a rate, as perf does */
	PMUTAB_REQUEST_TRANSACTIONS = 1 << 2, /* -T */
	PMUTAB_REQUEST_SMI_COST = 1 << 3, /* --smi-cost */
	PMUTAB_REQUEST_USER = 1 << 4, /* --all-user */
	PMUTAB_REQUEST_KERNEL = 1 << 5, /* --all-kernel */
	PMUTAB_REQUEST_SPLIT_CORES = 1 << 6, /* an event for each kind of core, not their sum */
	PMUTAB_REQUEST_SPLIT_UNCORE = 1 << 7, /* and for each uncore PMU */
	PMUTAB_REQUEST_KEEP_UNKNOWN = 1 << 8, /* an unknown event is unsupported, and no error */
	PMUTAB_REQUEST_ONE_GROUP = 1 << 9, /* put everything in one group, if that runs */
	PMUTAB_REQUEST_NO_RATIO_GROUPS = 1 << 10, /* --metric-no-group */
	PMUTAB_REQUEST_NO_SHARING = 1 << 11, /* --metric-no-merge */
	PMUTAB_REQUEST_PASSES = 1 << 12, /* plan several passes, so that nothing is multiplexed */
	PMUTAB_REQUEST_USER_READS = 1 << 13, /* let a thread read itself with no system call */
	PMUTAB_REQUEST_BY_THREAD = 1 << 14, /* count the CPUs' threads one by one */
	PMUTAB_REQUEST_WIDEN = 1 << 15, /* count all CPUs if no event can follow a thread */
	PMUTAB_REQUEST_NO_THRESHOLDS = 1 << 16, /* --metric-no-threshold */
	PMUTAB_REQUEST_SAVED_PRESETS = 1 << 17, /* add the presets that the saved events allow */
	PMUTAB_REQUEST_ROUGH_TIME = 1 << 18, /* the saved elapsed time is only an estimate */
};

/* Adds to the flags that are set. */
PMUTAB_API int pmutab_request_set(struct pmutab_request *request, uint64_t flags);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_REQUEST_H */
