/* SPDX-License-Identifier: LGPL-2.1-only */
/* The functions behind LIKWID's markers. Those that return an int give 0 or a negative errno. */
#ifndef PMUTAB_LIKWID_H
#define PMUTAB_LIKWID_H

/* Programs written for LIKWID 4 take the macros from this header. */
#include "likwid-marker.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

void likwid_markerInit(void);
void likwid_markerThreadInit(void);
int likwid_markerRegisterRegion(const char *tag);
int likwid_markerStartRegion(const char *tag);
int likwid_markerStopRegion(const char *tag);
/* Gives the calling thread's totals. @nr_events is the array's length, and then its use. */
void likwid_markerGetRegion(const char *tag, int *nr_events, double *events, double *seconds,
			    int *calls);
int likwid_markerResetRegion(const char *tag);
void likwid_markerNextGroup(void);
void likwid_markerClose(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_LIKWID_H */
