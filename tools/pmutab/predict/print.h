/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_PREDICT_PRINT_H
#define PMUTAB_PREDICT_PRINT_H

#include "base/rows.h"
#include "hot.h"
#include "measure.h"

struct prediction {
	const char *cpu;
	const char *llvm;
	const char *model; /* whose events confirm the stalls, or NULL */
	bool timeline;
	struct report report;
	struct measurement *measurements; /* one for each region, or NULL */
	const struct hot_loop *loops; /* likewise */
};

int prediction_print(const struct prediction *prediction, FILE *stream, enum pt_format format);

#endif
