/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_REPORT_HYBRID_H
#define PMUTAB_REPORT_HYBRID_H

#include "counts.h"

/*
 * Fills in the sum of each event that was saved as one part for each kind of core. Gives whether
 * any were one task's, and had been scaled up for time that it spent on another kind.
 */
bool sum_hybrid_parts(struct counts *counts, bool whole_cpus);

#endif /* PMUTAB_REPORT_HYBRID_H */
