/* SPDX-License-Identifier: GPL-2.0-only */
/* Running a region for real, in a child process. */
#ifndef PMUTAB_PREDICT_MEASURE_H
#define PMUTAB_PREDICT_MEASURE_H

#include "base/base.h"
#include "report.h"

#define MEASURE_MAX_INSTRUCTIONS 10000

struct measurement {
	double cycles; /* of an iteration; NAN if there is no value */
	double low, high; /* its spread; meaningless without a value */
	enum pmutab_state state;
	char reason[256]; /* empty if exact */
};

/* A region that cannot run is a result. Only a lack of memory or processes is a failure. */
int measure_region(const struct region *region, const char *triple, int timeout_seconds,
		   struct measurement *measurement);

#endif
