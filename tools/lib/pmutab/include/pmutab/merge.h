/* SPDX-License-Identifier: LGPL-2.1-only */
/* A merger adds up the shares that threads, processes and runs have in one piece of work. */
#ifndef PMUTAB_MERGE_H
#define PMUTAB_MERGE_H

#include <pmutab/rows.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmutab_merger;

/* Times are in nanoseconds, and 0 where they are unknown. */
struct pmutab_share {
	size_t size; /* sizeof(struct pmutab_share) */
	uint64_t calls;
	uint64_t elapsed; /* the wall time of those calls */
	uint64_t start,
		end; /* of the first and the last, by a clock that the shares have in common */
	int threads; /* how many were counted; 0 for all the threads of a process */
	int rank; /* or -1 */
	int run; /* shares of different runs never overlap in time */
	bool overlap_assumed; /* as below, if it is an earlier merger's total */
};

/* The merger owns it. Later versions may append members. */
struct pmutab_merged {
	struct pmutab_table *table; /* one scope, evaluated, with the ranges over the shares */
	const struct pmutab_share
		*total; /* its elapsed time is wall time; its rank is the slowest */
	struct pmutab_range seconds; /* the shares' own elapsed times */
	int nr_shares, nr_runs;
	bool overlap_assumed; /* the wall time is right only if the shares' calls ran together */
};

/* The plan must outlive the merger. */
PMUTAB_API int pmutab_merger_new(const struct pmutab_plan *plan, struct pmutab_merger **merger);
PMUTAB_API void pmutab_merger_free(struct pmutab_merger *merger);

/* @counts has one for each event of the plan. Their reasons must last as long as the result. */
PMUTAB_API int pmutab_merger_add(struct pmutab_merger *merger, const struct pmutab_share *share,
				 const struct pmutab_count *counts);

/* Gives the sum, divided by @nr_runs. It lasts until the next share, which starts a new sum. */
PMUTAB_API const struct pmutab_merged *pmutab_merger_finish(struct pmutab_merger *merger,
							    int nr_runs);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_MERGE_H */
