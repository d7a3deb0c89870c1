/* SPDX-License-Identifier: LGPL-2.1-only */
/* The subroutines of pmutab.f90. A string's length follows the other arguments. */
#ifndef PT_REGION_FORTRAN_H
#define PT_REGION_FORTRAN_H

#include <pmutab/region.h>

PMUTAB_API void pmutab_region_begin_(const char *name, int *status, size_t len);
PMUTAB_API void pmutab_region_begin_team_(const char *name, int *status, size_t len);
PMUTAB_API void pmutab_region_end_(const char *name, int *status, size_t len);
PMUTAB_API void pmutab_region_flush_(int *status);

#endif /* PT_REGION_FORTRAN_H */
