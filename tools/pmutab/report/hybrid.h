/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_REPORT_HYBRID_H
#define PMUTAB_REPORT_HYBRID_H

#include "sheet.h"

/*
 * Fills in the sum of each event that was saved as one share for each kind of core. Gives whether
 * any were one task's, and had been scaled up for time that it spent on another kind.
 */
bool sum_shares(struct sheet *sheet, bool whole_cpus);

#endif /* PMUTAB_REPORT_HYBRID_H */
