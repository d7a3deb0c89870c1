/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * Forked workers often end by _exit() or a signal, and write nothing. So they keep their results in
 * memory that they share with their parent, which writes what they leave behind.
 */
#ifndef PT_REGION_WORKERS_H
#define PT_REGION_WORKERS_H

#include "api/region_results.h"

/* Before a fork. Only the first call does anything. */
void pt_workers_share(void);
void pt_workers_unshare(void);

/* Zeroed memory that is never freed. NULL if there is none to be had. */
void *pt_workers_alloc(size_t size);

/* Gives a worker its results, in shared memory; or NULL. */
struct pt_results *pt_workers_join(pid_t parent);
/* For a worker that could not join, once it has written its results itself. */
void pt_workers_leave(void);

/* Calls @write for each worker that has ended with results unwritten. It gives 0 if it took them. */
void pt_workers_collect(int (*write)(struct pt_results *results), bool is_final);

#endif /* PT_REGION_WORKERS_H */
