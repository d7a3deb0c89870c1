/* SPDX-License-Identifier: LGPL-2.1-only */
/* The marker calls as Fortran makes them: a string's length follows the other arguments. */
#ifndef PMUTAB_LIKWID_FORTRAN_H
#define PMUTAB_LIKWID_FORTRAN_H

#include <stddef.h>

#pragma GCC visibility push(default)
void likwid_markerinit_(void);
void likwid_markerthreadinit_(void);
void likwid_markerregisterregion_(const char *tag, size_t len);
void likwid_markerstartregion_(const char *tag, size_t len);
void likwid_markerstopregion_(const char *tag, size_t len);
void likwid_markergetregion_(const char *tag, int *nr_events, double *events, double *seconds,
			     int *calls, size_t len);
void likwid_markerresetregion_(const char *tag, size_t len);
void likwid_markernextgroup_(void);
void likwid_markerclose_(void);
#pragma GCC visibility pop

#endif /* PMUTAB_LIKWID_FORTRAN_H */
