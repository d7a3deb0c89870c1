/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * Rows are the results: every event and metric of a plan in every scope, each with its state.
 * The counts may come from a session or from the caller; the evaluation is the same.
 */
#ifndef PMUTAB_ROWS_H
#define PMUTAB_ROWS_H

#include <pmutab/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How counts are summed into scopes. */
enum pmutab_aggregation {
	PMUTAB_AGGR_GLOBAL,
	PMUTAB_AGGR_CPU,
	PMUTAB_AGGR_CORE,
	PMUTAB_AGGR_CLUSTER,
	PMUTAB_AGGR_L1, /* the CPUs that share a cache of this level */
	PMUTAB_AGGR_L2,
	PMUTAB_AGGR_L3,
	PMUTAB_AGGR_L4,
	PMUTAB_AGGR_LAST_CACHE,
	PMUTAB_AGGR_DIE,
	PMUTAB_AGGR_SOCKET,
	PMUTAB_AGGR_NODE,
	PMUTAB_AGGR_THREAD,
};

/* -1 where a level is unknown or does not apply. */
struct pmutab_location {
	int cpu, core, die, socket, node;
	int cluster, cache_level;
	int cache; /* as in perf, the first CPU that shares it */
};

/* What some counts are for: everything, a CPU, a group of CPUs or a thread. */
struct pmutab_scope {
	/* all, cpu3, S0-D0-C1, S0-D0-CLS0, S0-D0-L3-ID0, S0-D0, S0, N0 or COMM-TID */
	const char *label;
	struct pmutab_location at;
	int nr_cpus;
	const char *cgroup; /* of all its counts, or NULL */
};

struct pmutab_rows;

/* The plan and the scopes must outlive the rows. With NULL for @scopes there is one, "all". */
PMUTAB_API int pmutab_rows_new(const struct pmutab_plan *plan, struct pmutab_scope *scopes,
			       int nr_scopes, struct pmutab_rows **rows);
PMUTAB_API void pmutab_rows_free(struct pmutab_rows *rows);

/*
 * Gives the rows one by one, scope by scope, and then NULL. An evaluation starts them again.
 * The value lasts until the next call.
 */
PMUTAB_API const struct pmutab_value *pmutab_rows_next(struct pmutab_rows *rows);

/* The rest is for programs that lay results out themselves, or bring their own counts. */

/* What the kernel reports: a count, and the nanoseconds that it was enabled and really counting. */
struct pmutab_reading {
	uint64_t raw, enabled, running;
};

/* A zeroed count is an empty sum: the event does not exist in that scope, and has no row. */
struct pmutab_count {
	double value; /* scaled for multiplexing, and by the event's scale */
	uint64_t whole; /* the same before the event's scale, with no bit lost */
	struct pmutab_reading sum;
	enum pmutab_state state;
	int sources; /* how many counters were summed */
	const char *reason; /* NULL if exact */
};

enum pmutab_threshold {
	PMUTAB_NO_THRESHOLD,
	PMUTAB_WITHIN_THRESHOLD,
	PMUTAB_PAST_THRESHOLD,
};

struct pmutab_metric_value {
	double value;
	double coverage; /* the least of its operands' */
	enum pmutab_state state;
	enum pmutab_threshold threshold;
	const char *reason; /* NULL if exact */
	bool absent; /* its operands do not exist in this scope, so it has no row */
};

/* How a value varies over the processes whose counts were summed. */
struct pmutab_range {
	double minimum, maximum, sum;
	int nr;
};

/* The rows as arrays, which the rows own. Later versions may append members. */
struct pmutab_table {
	const struct pmutab_plan_info *plan;
	struct pmutab_scope *scopes;
	int nr_scopes;
	struct pmutab_count *counts; /* by scope, then by event */
	struct pmutab_metric_value *values; /* by scope, then by metric */

	/* Whoever brings the counts may set these. */
	uint64_t elapsed; /* the nanoseconds that the counts cover; 0 if unknown */
	double time; /* seconds from the start to the end of an interval; NaN for a whole run */
	const char *warning; /* that applies to every count, or NULL */
	double *spreads; /* beside each count that is a mean: its standard error in %; or NULL */
	const struct pmutab_range *ranges; /* with one scope: by event, then by metric; or NULL */
	bool no_times; /* the counts' times give only the part of the time that was counted */
};

PMUTAB_API struct pmutab_table *pmutab_rows_table(struct pmutab_rows *rows);
/* Empties every count. */
PMUTAB_API void pmutab_rows_clear(struct pmutab_rows *rows);
/* Computes the presets, and then the metrics, from the counts. */
PMUTAB_API void pmutab_rows_evaluate(struct pmutab_rows *rows);

static inline struct pmutab_count *pmutab_table_counts(const struct pmutab_table *table, int scope)
{
	return &table->counts[(size_t)scope * table->plan->nr_events];
}

static inline struct pmutab_metric_value *pmutab_table_values(const struct pmutab_table *table,
							      int scope)
{
	return &table->values[(size_t)scope * table->plan->nr_metrics];
}

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_ROWS_H */
