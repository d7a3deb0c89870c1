/* SPDX-License-Identifier: GPL-2.0-only */
/* From results to verdicts. */
#ifndef PMUTAB_COMPARE_JUDGE_H
#define PMUTAB_COMPARE_JUDGE_H

#include "interval.h"
#include "results.h"
#include "sequential.h"

struct comparison {
	const struct quantity *quantity;
	int command;
	struct sample base, other;
	struct interval interval;
	enum verdict verdict;
	bool firm; /* the verdict stands when the risk is shared among the whole table */
	enum gate gate;
	double limit; /* in %, of the gate */
	enum pmutab_state state;
	const char *reason; /* NULL if exact */
};

struct table {
	struct comparison *rows; /* by command, then by quantity */
	int nr_rows;
	int nr_judged; /* the rows that have an interval */
};

/* The table lives in the results' arena. */
int judge(struct results *results, struct table *table);

#endif
