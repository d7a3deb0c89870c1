/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * Count named parts of a program. PMUTAB_EVENTS chooses the events. At exit the results go to the
 * file PMUTAB_OUTPUT, or as a table to standard error.
 *
 * Any thread may call these at any time, and each thread has its own regions. The functions give 0
 * or a negative errno, with a message in pmutab_error().
 */
#ifndef PMUTAB_REGION_H
#define PMUTAB_REGION_H

#include <pmutab/pmutab.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Regions nest, and an end names the innermost one. */
PMUTAB_API int pmutab_region_begin(const char *name);
PMUTAB_API int pmutab_region_end(const char *name);

/* Begins a region that counts every thread of the process, such as an OpenMP team. */
PMUTAB_API int pmutab_region_begin_team(const char *name);

/* Ends any region that the thread has open, so that regions may overlap. */
PMUTAB_API int pmutab_region_end_any(const char *name);

/* Writes the results so far, for a program that never exits. Counting goes on. */
PMUTAB_API int pmutab_region_flush(void);

struct pmutab_region_totals {
	size_t size; /* sizeof(struct pmutab_region_totals) */
	double *values; /* the caller's array: a value for each event, or NaN where there is none */
	size_t nr_values; /* the length of that array; the call sets it to the number filled in */
	uint64_t calls;
	uint64_t elapsed; /* in nanoseconds */
};

/* Read or zero what the calling thread has counted in a region's completed calls. */
PMUTAB_API int pmutab_region_read(const char *name, struct pmutab_region_totals *totals);
PMUTAB_API int pmutab_region_reset(const char *name);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_REGION_H */
