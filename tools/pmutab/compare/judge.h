/* SPDX-License-Identifier: GPL-2.0-only */
/* From results to verdicts. */
#ifndef PMUTAB_COMPARE_JUDGE_H
#define PMUTAB_COMPARE_JUDGE_H

#include "interval.h"
#include "results.h"

struct comparison {
	const struct quantity *quantity;
	int command;
	struct sample base, other;
	struct interval interval;
	enum verdict verdict;
	bool firm; /* the verdict stands when the risk is shared among the whole table */
	enum pmutab_state state;
	const char *reason; /* NULL if exact */
};

struct table {
	struct comparison *rows; /* by command, then by quantity */
	int nr_rows;
	int nr_judged; /* the rows that have an interval */
};

/* --fail-above NAME=PERCENT */
struct limit {
	const char *name;
	double percent;
};

/* The table lives in the results' arena. */
int judge(struct results *results, struct table *table);

/* Cuts up @text. */
int limit_parse(char *text, struct limit *limit);
/* Fails, with a message that lists the names, if the limit is on nothing that has been measured. */
int limit_find(const struct limit *limit, const struct results *results,
	       const struct quantity **quantity);
/* Gives how many commands are over the limit, and says so. Fails if one cannot be judged. */
int limit_check(const struct limit *limit, const struct results *results,
		const struct table *table);

#endif
