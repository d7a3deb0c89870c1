/* SPDX-License-Identifier: LGPL-2.1-only */
/* The grammar of perf's metric expressions. Parsing needs no plan, catalog or machine. */
#ifndef PT_FORMULA_H
#define PT_FORMULA_H

#include "base/arena.h"

/* The longest formula in Linux has 2,000 characters. */
#define PT_FORMULA_MAX 16384
#define PT_FORMULA_MAX_NESTING 100

enum pt_op {
	PT_OP_NUMBER,
	PT_OP_MISSING, /* NaN, or something that cannot be known; the text says why */
	PT_OP_ELAPSED, /* the parser never gives this: it is what duration_time binds to */

	/* These have a text. */
	PT_OP_NAME,
	PT_OP_SCALED, /* compiles to PT_OP_NAME */
	PT_OP_SOURCE_COUNT,
	PT_OP_AGGR_NR,
	PT_OP_HAS_EVENT,
	PT_OP_CPUID,
	PT_OP_MACHINE,

	/* These have arguments. */
	PT_OP_NEGATE,
	PT_OP_OR,
	PT_OP_XOR,
	PT_OP_AND,
	PT_OP_LESS,
	PT_OP_GREATER,
	PT_OP_ADD,
	PT_OP_SUBTRACT,
	PT_OP_MULTIPLY,
	PT_OP_DIVIDE,
	PT_OP_MODULO,
	PT_OP_MIN,
	PT_OP_MAX,
	PT_OP_D_RATIO,
	PT_OP_IF, /* condition, then, else */
};

static inline int pt_op_arity(enum pt_op op)
{
	if (op < PT_OP_NEGATE)
		return 0;
	return op == PT_OP_NEGATE ? 1 : 2 + (op == PT_OP_IF);
}

struct pt_node {
	enum pt_op op;
	int args[3]; /* earlier nodes */
	double number;
	/* A name has lost its backslashes and has / for @. A machine constant keeps its #. */
	const char *text;
};

/* The last node is the whole formula. Its events and metrics are the PT_OP_NAME nodes. */
struct pt_formula {
	struct pt_node *nodes;
	int nr_nodes;
};

/* Says whether @name, which has hyphens, is an event or a metric. */
typedef bool pt_name_test(void *context, const char *name);

/*
 * In perf's grammar page-faults is a subtraction, and the event is page\-faults. With @is_name,
 * which may be NULL, a known name needs no backslashes. All of @formula is kept in @arena.
 */
int pt_formula_parse(struct pt_arena *arena, const char *text, pt_name_test *is_name, void *context,
		     struct pt_formula *formula);

#endif /* PT_FORMULA_H */
