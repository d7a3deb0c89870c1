/* SPDX-License-Identifier: GPL-2.0-only */
/* From the lines that several threads used to what is reported. */
#ifndef C2C_ANALYSIS_FINDINGS_H
#define C2C_ANALYSIS_FINDINGS_H

#include "c2c/analysis/analysis.h"

/* Names and judges the lines, keeps those worth showing, and judges the evidence as a whole. */
void conclude(struct analysis *a, struct data_namer *namer);

/* Adds one finding for each kind of data that fills many lines, and marks those as summed. */
void sum_spread_lines(struct analysis *a);
struct judging how_to_judge(const struct analysis *a, const struct line *line);
/* Makes the verdict unknown unless the threads used the line at the same time. */
void check_timing(const struct analysis *a, struct line *line);

#endif
