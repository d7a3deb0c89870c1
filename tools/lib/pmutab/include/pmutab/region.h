/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * Count named parts of a program. PMUTAB_EVENTS chooses the events. At exit the results go to the
 * file PMUTAB_OUTPUT, or as a table to standard error.
 */
#ifndef PMUTAB_REGION_H
#define PMUTAB_REGION_H

#include <pmutab/pmutab.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Any thread may call these at any time; each thread has its own regions. Regions nest, and an end
 * names the innermost one. They give 0 or a negative errno, with a message in pmutab_error().
 */
PMUTAB_API int pmutab_region_begin(const char *name);
PMUTAB_API int pmutab_region_end(const char *name);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_REGION_H */
