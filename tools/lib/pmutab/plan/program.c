// SPDX-License-Identifier: LGPL-2.1-only
/*
 * Every formula is first laid out in full as nodes, folding constants on the way. Only then are
 * the nodes that a result depends on picked out, so a dead branch never binds its events.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/program.h"

#define MAX_NODES (16 * PT_MAX_STEPS)
#define MAX_SHARED_NAMES 64

enum liveness {
	DEAD,
	LIVE,
	LIVE_IN_VALUE,
};

struct merged {
	const char *formula;
	int node; /* -1 while it is being laid out */
};

struct compiler {
	const struct pt_names *names;
	struct pt_arena *arena;
	struct pt_arena scratch;
	struct pt_node *nodes;
	struct merged *merged;
	int *operands;
	int named[MAX_SHARED_NAMES]; /* the nodes of the first events */
	int nr_nodes, nr_merged, nr_operands, nr_named, depth;
};

static int add_node(struct compiler *c, const struct pt_node *node)
{
	struct pt_node *added;

	if (c->nr_nodes == MAX_NODES)
		return pt_fail(-E2BIG, "with those it names, the formula has more than %d terms",
			       MAX_NODES);
	added = pt_append(&c->nodes, &c->nr_nodes);
	if (!added)
		return -ENOMEM;
	*added = *node;
	return c->nr_nodes - 1;
}

static int add_number(struct compiler *c, double number)
{
	return add_node(c, &(struct pt_node){ .op = PT_OP_NUMBER, .number = number });
}

static bool is_truth(const struct pt_node *node, bool truth)
{
	return node->op == PT_OP_NUMBER && (node->number != 0) == truth;
}

/* Gives the node that stands for an operation whose arguments are laid out. */
static int add_operation(struct compiler *c, const struct pt_node *node)
{
	const struct pt_node *a = &c->nodes[node->args[0]];
	const struct pt_node *b = node->op == PT_OP_NEGATE ? a : &c->nodes[node->args[1]];
	bool decider = node->op == PT_OP_OR;
	double result;

	if (node->op == PT_OP_IF) {
		if (a->op == PT_OP_NUMBER)
			return node->args[a->number != 0 ? 1 : 2];
		return a->op == PT_OP_MISSING ? node->args[0] : add_node(c, node);
	}
	if ((node->op == PT_OP_OR || node->op == PT_OP_AND) &&
	    (is_truth(a, decider) || is_truth(b, decider)))
		return add_number(c, decider);
	if (a->op != PT_OP_NUMBER || b->op != PT_OP_NUMBER)
		return add_node(c, node);
	result = pt_op_apply(node->op, a->number, b->number);
	if (!isnan(result))
		return add_number(c, result);
	return add_node(c, &(struct pt_node){ .op = PT_OP_MISSING,
					      .text = pt_op_failure(node->op, b->number) });
}

static int lay_out(struct compiler *c, const char *text);

static int merge(struct compiler *c, const char *name, const char *formula)
{
	struct merged *merged;
	int index = c->nr_merged;
	int node;

	pt_for_each(merged, c->merged, c->nr_merged) {
		if (merged->formula != formula)
			continue;
		if (merged->node < 0)
			return pt_fail(-ELOOP, "%s is defined in terms of itself", name);
		return merged->node;
	}
	if (c->depth > PT_MAX_REFERENCES)
		return pt_fail(-E2BIG, "formulas name formulas more than %d deep",
			       PT_MAX_REFERENCES);
	merged = pt_append(&c->merged, &c->nr_merged);
	if (!merged)
		return -ENOMEM;
	*merged = (struct merged){ formula, -1 };
	c->depth++;
	node = lay_out(c, formula);
	c->depth--;
	c->merged[index].node = node;
	return node == -EINVAL && c->depth ? pt_fail_within(node, "in %s", name) : node;
}

static bool is_open(const struct compiler *c, const char *formula)
{
	for (int i = 0; i < c->nr_merged; i++)
		if (c->merged[i].formula == formula)
			return c->merged[i].node < 0;
	return false;
}

/* Binding a name reads sysfs, and a topdown formula names each of its events many times. */
static int add_event(struct compiler *c, const struct pt_node *node)
{
	int index;

	for (int i = 0; i < c->nr_named; i++)
		if (!strcmp(c->nodes[c->named[i]].text, node->text))
			return c->named[i];
	index = add_node(c, node);
	if (index >= 0 && c->nr_named < MAX_SHARED_NAMES)
		c->named[c->nr_named++] = index;
	return index;
}

static int add_leaf(struct compiler *c, struct pt_node *node)
{
	const struct pt_names *names = c->names;
	int err;

	if (node->op == PT_OP_NAME || node->op == PT_OP_MACHINE) {
		const char *formula = names->definition(names->context, node->text);

		if (formula && !(is_open(c, formula) && names->is_event &&
				 names->is_event(names->context, node->text)))
			return merge(c, node->text, formula);
	}
	if (node->op == PT_OP_NAME && !pt_casecmp(node->text, "duration_time")) {
		*node = (struct pt_node){ .op = PT_OP_ELAPSED };
	} else if (node->op >= PT_OP_HAS_EVENT) {
		err = names->constant(names->context, node);
		if (err)
			return err;
	}
	return node->op == PT_OP_NAME ? add_event(c, node) : add_node(c, node);
}

static int lay_out(struct compiler *c, const char *text)
{
	struct pt_formula formula;
	int *placed;
	int err;

	err = pt_formula_parse(&c->scratch, text, c->names->is_name, c->names->context, &formula);
	if (err)
		return err;
	placed = pt_alloc(&c->scratch, formula.nr_nodes, sizeof(*placed));
	if (!placed)
		return -ENOMEM;
	for (int i = 0; i < formula.nr_nodes; i++) {
		struct pt_node *node = &formula.nodes[i];
		int arity = pt_op_arity(node->op);

		for (int arg = 0; arg < arity; arg++)
			node->args[arg] = placed[node->args[arg]];
		placed[i] = arity ? add_operation(c, node) : add_leaf(c, node);
		if (placed[i] < 0)
			return placed[i];
	}
	return placed[formula.nr_nodes - 1];
}

/* Gives the number of live nodes. */
static int mark_live(const struct compiler *c, const int *roots, int *liveness)
{
	int nr = 0;

	for (int root = PT_NR_ROOTS - 1; root >= 0; root--)
		if (roots[root] >= 0)
			liveness[roots[root]] = root == PT_ROOT_VALUE ? LIVE_IN_VALUE : LIVE;
	for (int i = c->nr_nodes - 1; i >= 0; i--) {
		const struct pt_node *node = &c->nodes[i];

		nr += liveness[i] != DEAD;
		for (int arg = 0; arg < pt_op_arity(node->op); arg++)
			if (liveness[node->args[arg]] < liveness[i])
				liveness[node->args[arg]] = liveness[i];
	}
	return nr;
}

static int place_operand(struct compiler *c, int event)
{
	int *added;

	for (int i = 0; i < c->nr_operands; i++)
		if (c->operands[i] == event)
			return i;
	added = pt_append(&c->operands, &c->nr_operands);
	if (!added)
		return -ENOMEM;
	*added = event;
	return c->nr_operands - 1;
}

static int bind_name(struct compiler *c, const char *name, struct pt_program *program,
		     struct pt_step *step)
{
	struct pt_operand operand = { .factor = 1 };
	int err = c->names->operand(c->names->context, name, &operand);

	if (err)
		return err;
	for (int i = 0; i < operand.nr_events; i++) {
		int place = place_operand(c, operand.events[i]);

		if (place < 0)
			return place;
		step->args[step->nr_args++] = (uint16_t)place;
	}
	step->use = operand.use;
	if (step->op == PT_OP_SCALED) {
		step->op = PT_OP_NAME;
		step->use.unscaled = false;
	}
	step->text = operand.name;
	step->number = step->op == PT_OP_NAME ? operand.factor : operand.instances;
	if (operand.assumption) {
		step->op = PT_OP_NUMBER;
		if (step->in_value)
			program->assumption = operand.assumption;
	} else if (!operand.nr_events) {
		step->op = operand.use.optional ? PT_OP_NUMBER : PT_OP_MISSING;
		step->number = 0;
		step->text = operand.missing;
	} else if (step->op != PT_OP_NAME && !operand.instances) {
		step->text = pt_sprintf(c->arena, "%s: how many PMUs counted it is not known",
					operand.name);
		step->op = PT_OP_MISSING;
		return step->text ? 0 : -ENOMEM;
	}
	return 0;
}

/* Copies the live nodes into steps. @map comes as their liveness and leaves as their steps. */
static int make_steps(struct compiler *c, int *map, struct pt_program *program)
{
	for (int i = 0; i < c->nr_nodes; i++) {
		const struct pt_node *node = &c->nodes[i];
		struct pt_step *step = &program->steps[program->nr_steps];

		if (map[i] == DEAD)
			continue;
		*step = (struct pt_step){ .op = node->op,
					  .in_value = map[i] == LIVE_IN_VALUE,
					  .number = node->number,
					  .text = node->op == PT_OP_MISSING ? node->text : NULL };
		map[i] = program->nr_steps++;
		for (int arg = 0; arg < pt_op_arity(node->op); arg++)
			step->args[step->nr_args++] = (uint16_t)map[node->args[arg]];
		if (node->op >= PT_OP_NAME && node->op <= PT_OP_AGGR_NR) {
			int err = bind_name(c, node->text, program, step);

			if (err)
				return err;
		}
	}
	return 0;
}

static int compile(struct compiler *c, const char *const *formulas, struct pt_program *program)
{
	int *map;
	int nr, err;

	for (int root = 0; root < PT_NR_ROOTS; root++) {
		program->roots[root] = -1;
		if (root != PT_ROOT_VALUE && (!formulas[root] || !*formulas[root]))
			continue;
		program->roots[root] = merge(c, "the formula", formulas[root]);
		if (program->roots[root] < 0)
			return program->roots[root];
	}
	map = pt_alloc(&c->scratch, c->nr_nodes, sizeof(*map));
	if (!map)
		return -ENOMEM;
	nr = mark_live(c, program->roots, map);
	if (nr > PT_MAX_STEPS)
		return pt_fail(-E2BIG, "with those it names, the formula has more than %d terms",
			       PT_MAX_STEPS);
	program->steps = pt_alloc(c->arena, nr, sizeof(*program->steps));
	if (!program->steps)
		return -ENOMEM;
	err = make_steps(c, map, program);
	for (int root = 0; root < PT_NR_ROOTS; root++)
		if (program->roots[root] >= 0)
			program->roots[root] = map[program->roots[root]];
	return err;
}

static int keep_operands(struct compiler *c, struct pt_metric *metric)
{
	metric->nr_operands = c->nr_operands;
	metric->operands = pt_alloc(c->arena, c->nr_operands ?: 1, sizeof(*c->operands));
	if (!metric->operands)
		return -ENOMEM;
	for (int i = 0; i < c->nr_operands; i++)
		metric->operands[i] = c->operands[i];
	return 0;
}

int pt_program_compile(struct pt_arena *arena, const struct pt_names *names,
		       const char *const formulas[PT_NR_ROOTS], struct pt_metric *metric,
		       struct pt_program **program)
{
	struct compiler compiler = { .names = names, .arena = arena };
	int err;

	*program = pt_alloc(arena, 1, sizeof(**program));
	if (!*program)
		return -ENOMEM;
	(*program)->scale = 1;
	metric->program = *program;
	err = compile(&compiler, formulas, *program) ?: keep_operands(&compiler, metric);
	pt_arena_free(&compiler.scratch);
	free(compiler.nodes);
	free(compiler.merged);
	free(compiler.operands);
	return err;
}

int pt_metric_sole_event(const struct pt_metric *metric)
{
	const struct pt_program *program = metric->program;

	if (program->nr_steps != 1 || program->steps->op != PT_OP_NAME)
		return -1;
	return metric->operands[0];
}

const char *pt_metric_missing(const struct pt_metric *metric)
{
	const struct pt_step *step;

	pt_for_each(step, metric->program->steps, metric->program->nr_steps) {
		if (step->in_value && step->op == PT_OP_MISSING)
			return step->text;
	}
	return NULL;
}

bool pt_metric_uses_elapsed(const struct pt_metric *metric)
{
	const struct pt_step *step;

	pt_for_each(step, metric->program->steps, metric->program->nr_steps)
		if (step->in_value && step->op == PT_OP_ELAPSED)
			return true;
	return false;
}
