/* SPDX-License-Identifier: LGPL-2.1-only */
/* A formula made ready to run: other formulas merged in, constants folded, names bound. */
#ifndef PT_PROGRAM_H
#define PT_PROGRAM_H

#include "plan/formula.h"
#include "plan/metric.h"

/* Evaluation keeps a double for each on the stack. */
#define PT_MAX_STEPS 4096
/* How deep formulas may name formulas. Linux's go to 8. */
#define PT_MAX_REFERENCES 32
/* A name may stand for the mean of this many events. */
#define PT_MAX_ALIKE 4

/* A metric's formulas. They share their steps, and all but the first may be left out. */
enum pt_root {
	PT_ROOT_VALUE,
	PT_ROOT_THRESHOLD, /* the value deserves attention where this is not 0 */
	PT_ROOT_WHEN, /* the metric is absent where this is 0 */
	PT_ROOT_DOUBT, /* and suspect where this is not */
	PT_NR_ROOTS
};

/* How an event's count becomes an operand. */
struct pt_use {
	bool unscaled; /* without the event's .scale, which is how perf's formulas take it */
	bool optional; /* 0 if it has no value */
};

struct pt_step {
	uint8_t op, nr_args;
	struct pt_use use;
	bool in_value; /* PT_ROOT_VALUE depends on it */
	/* Earlier steps; for an event, places in the metric's operands. */
	uint16_t args[PT_MAX_ALIKE];
	double number; /* for an event, a factor */
	const char *text;
};

struct pt_program {
	struct pt_step *steps;
	int nr_steps;
	int roots[PT_NR_ROOTS]; /* steps, or -1 */
	const char *assumption; /* that the value rests on, which makes it an estimate; or NULL */

	/* For the caller to set once it is compiled. */
	double scale; /* multiplies the value; thresholds see it unscaled */
	const char *doubt;
};

/* What a name turned out to be. */
struct pt_operand {
	const char *name; /* for reasons; it must last as long as the plan */
	int events[PT_MAX_ALIKE];
	int nr_events;
	struct pt_use use;
	double factor; /* starts as 1 */
	int instances; /* how many PMUs of one kind it is summed over; 0 if unknown */
	const char *missing; /* with no events: why the name has no value */
	const char *assumption; /* or: why it is taken to be @factor */
};

/* What names mean. Embed it, or point @context at the rest. */
struct pt_names {
	void *context;
	pt_name_test *is_name; /* may be NULL */
	pt_name_test *is_event; /* likewise; in its own formula, such a name is the event */
	/* The formula that a name or machine constant stands for, or NULL. Each is compiled once. */
	const char *(*definition)(void *context, const char *name);
	/* Turns a machine constant, has_event() or strcmp_cpuid_str() into a number or PT_OP_MISSING. */
	int (*constant)(void *context, struct pt_node *node);
	/* Called only for names that the result can depend on. */
	int (*operand)(void *context, const char *name, struct pt_operand *operand);
};

/* Sets the program and operands of @metric, in @arena. @program is the caller's to finish. */
int pt_program_compile(struct pt_arena *arena, const struct pt_names *names,
		       const char *const formulas[PT_NR_ROOTS], struct pt_metric *metric,
		       struct pt_program **program);

/* One operation. NaN in gives NaN out, and so does a result that is not finite. */
double pt_op_apply(enum pt_op op, double a, double b);
/* Why that gave NaN from two numbers. */
const char *pt_op_failure(enum pt_op op, double b);

/* The event that a metric is, if its formula does no more than name one; else -1. */
int pt_metric_sole_event(const struct pt_metric *metric);

#endif /* PT_PROGRAM_H */
