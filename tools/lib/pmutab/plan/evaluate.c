// SPDX-License-Identifier: LGPL-2.1-only
/*
 * A program runs on plain doubles, with NaN for no value. Only when the result is NaN are the
 * steps walked back to find the reason.
 */
#include <math.h>

#include "plan/program.h"

struct run {
	const struct pt_metric *metric;
	const struct pt_inputs *inputs;
	struct pmutab_metric_value *value;
	double *results;
	bool counted; /* some event that the value depends on was counting */
};

static double modulo(double a, double b)
{
	if (a <= -0x1p63 || a >= 0x1p63 || b <= -0x1p63 || b >= 0x1p63 || !(int64_t)b)
		return NAN;
	return (double)((int64_t)a % (int64_t)b);
}

static double calculate(enum pt_op op, double a, double b)
{
	switch (op) {
	case PT_OP_NEGATE:
		return -a;
	case PT_OP_OR:
		return a != 0 || b != 0;
	case PT_OP_XOR:
		return (a != 0) != (b != 0);
	case PT_OP_AND:
		return a != 0 && b != 0;
	case PT_OP_LESS:
		return a < b;
	case PT_OP_GREATER:
		return a > b;
	case PT_OP_ADD:
		return a + b;
	case PT_OP_SUBTRACT:
		return a - b;
	case PT_OP_MULTIPLY:
		return a * b;
	case PT_OP_DIVIDE:
		return b != 0 ? a / b : NAN;
	case PT_OP_MODULO:
		return modulo(a, b);
	case PT_OP_MIN:
		return a < b ? a : b;
	case PT_OP_MAX:
		return a > b ? a : b;
	case PT_OP_D_RATIO:
		return b != 0 ? a / b : 0;
	default:
		return NAN;
	}
}

double pt_op_apply(enum pt_op op, double a, double b)
{
	double result = isunordered(a, b) ? NAN : calculate(op, a, b);

	return isfinite(result) ? result : NAN;
}

const char *pt_op_failure(enum pt_op op, double b)
{
	if ((op == PT_OP_DIVIDE && b == 0) || (op == PT_OP_MODULO && b > -1 && b < 1))
		return "its formula divides by zero";
	return "its formula overflows";
}

static const struct pmutab_count *count_of(const struct run *run, const struct pt_step *step,
					   int arg)
{
	return &run->inputs->counts[run->metric->operands[step->args[arg]]];
}

/* "NAME: REASON", or the reason alone if memory runs out. */
static const char *reason_about(const struct run *run, const char *name, const char *reason)
{
	struct pt_reasons *reasons = run->inputs->reasons;
	struct pt_strbuf *text = &reasons->scratch;
	int number;

	text->len = 0;
	pt_buf_puts(text, name);
	pt_buf_puts(text, ": ");
	pt_buf_puts(text, reason);
	number = text->failed ? -ENOMEM : pt_pool_add(&reasons->pool, text->data, text->len);
	return number < 0 ? reason : pt_pool_at(&reasons->pool, number);
}

void pt_reasons_free(struct pt_reasons *reasons)
{
	pt_pool_free(&reasons->pool);
	pt_buf_free(&reasons->scratch);
}

/* A result can be trusted no further than the worst count in it. */
static void inherit_state(const struct run *run, const struct pt_step *step,
			  const struct pmutab_count *count)
{
	struct pmutab_metric_value *value = run->value;
	double coverage = pt_coverage(&count->sum);

	if (coverage < value->coverage)
		value->coverage = coverage;
	if (count->state <= value->state)
		return;
	value->state = count->state;
	value->reason = count->state == PMUTAB_SUSPECT ?
				reason_about(run, step->text, count->reason) :
				count->reason;
}

static bool is_in_scope(const struct run *run, const struct pt_step *step)
{
	for (int i = 0; i < step->nr_args; i++)
		if (count_of(run, step, i)->sources)
			return true;
	return false;
}

static double load(struct run *run, const struct pt_step *step)
{
	double sum = 0;
	int nr = 0;

	for (int i = 0; i < step->nr_args; i++) {
		const struct pmutab_count *count = count_of(run, step, i);

		if (!count->sources || !pt_has_value(count->state))
			continue;
		if (step->op == PT_OP_SOURCE_COUNT)
			return step->number;
		if (step->op == PT_OP_AGGR_NR)
			return count->sources > step->number ? count->sources / step->number : 1;
		if (count->state != PMUTAB_EXACT && step->in_value)
			inherit_state(run, step, count);
		run->counted |= step->in_value && (count->whole || count->sum.enabled);
		sum += step->use.unscaled ? (double)count->whole : count->value;
		nr++;
	}
	if (!nr)
		return step->use.optional || (run->metric->sums_cores && !is_in_scope(run, step)) ?
			       0 :
			       NAN;
	return (nr > 1 ? sum / nr : sum) * step->number;
}

static double run_step(struct run *run, const struct pt_step *step)
{
	const double *results = run->results;

	switch (step->op) {
	case PT_OP_NUMBER:
		return step->number;
	case PT_OP_MISSING:
		return NAN;
	case PT_OP_ELAPSED:
		return run->inputs->elapsed ? (double)run->inputs->elapsed / PT_NSEC_PER_SEC : NAN;
	case PT_OP_NAME:
	case PT_OP_SOURCE_COUNT:
	case PT_OP_AGGR_NR:
		return load(run, step);
	case PT_OP_IF:
		if (isnan(results[step->args[0]]))
			return NAN;
		return results[step->args[results[step->args[0]] != 0 ? 1 : 2]];
	default:
		return pt_op_apply(step->op, results[step->args[0]],
				   results[step->args[step->nr_args - 1]]);
	}
}

/* The argument whose lack of a value spoiled @step, or NULL if the fault is its own. */
static const struct pt_step *spoiler(const struct run *run, const struct pt_step *step)
{
	const struct pt_step *steps = run->metric->program->steps;

	if (step->op == PT_OP_IF && !isnan(run->results[step->args[0]]))
		return &steps[step->args[run->results[step->args[0]] != 0 ? 1 : 2]];
	for (int i = 0; i < pt_op_arity(step->op); i++)
		if (isnan(run->results[step->args[i]]))
			return &steps[step->args[i]];
	return NULL;
}

static const char *why_no_count(const struct run *run, const struct pt_step *step)
{
	for (int i = 0; i < step->nr_args; i++) {
		const struct pmutab_count *count = count_of(run, step, i);

		if (count->sources)
			return reason_about(run, step->text,
					    count->reason ?: pmutab_state_name(count->state));
	}
	run->value->absent = true;
	return reason_about(run, step->text, "it is not counted in this scope");
}

/* The kernel gives a task no time and no counts on a CPU, or a kind of core, that it never used. */
static bool ran_elsewhere(const struct run *run)
{
	bool any = false;

	for (int i = 0; i < run->metric->nr_operands; i++) {
		const struct pmutab_count *count = &run->inputs->counts[run->metric->operands[i]];

		if (count->whole || count->sum.enabled)
			return false;
		any |= count->sources && count->state == PMUTAB_EXACT;
	}
	return any;
}

static const char *why_undefined(const struct run *run, const struct pt_step *step)
{
	const struct pt_step *next;

	while ((next = spoiler(run, step)))
		step = next;
	if (step->op == PT_OP_MISSING)
		return step->text;
	if (step->op == PT_OP_ELAPSED)
		return "the elapsed time is not known";
	if (!pt_op_arity(step->op))
		return why_no_count(run, step);
	if (ran_elsewhere(run))
		return "the task did not run there";
	return pt_op_failure(step->op, run->results[step->args[step->nr_args - 1]]);
}

/* NaN if the metric has no such formula. */
static double result_of(const struct run *run, enum pt_root root)
{
	int step = run->metric->program->roots[root];

	return step < 0 ? NAN : run->results[step];
}

void pt_metric_evaluate(const struct pt_metric *metric, const struct pt_inputs *inputs,
			struct pmutab_metric_value *value)
{
	const struct pt_program *program = metric->program;
	double results[PT_MAX_STEPS];
	struct run run = { metric, inputs, value, results };
	double result, threshold;

	*value = (struct pmutab_metric_value){ .coverage = 1 };
	for (int i = 0; i < program->nr_steps; i++)
		results[i] = run_step(&run, &program->steps[i]);
	result = result_of(&run, PT_ROOT_VALUE);
	value->absent = result_of(&run, PT_ROOT_WHEN) == 0;
	/* Adding zero turns -0 into 0. */
	value->value = result * program->scale + 0.0;
	if (!isfinite(value->value)) {
		const struct pt_step *root = &program->steps[program->roots[PT_ROOT_VALUE]];

		value->reason = isnan(result) ? why_undefined(&run, root) :
						pt_op_failure(PT_OP_MULTIPLY, program->scale);
		value->state = PMUTAB_UNDEFINED;
		value->value = NAN;
		value->coverage = 0;
		return;
	}
	threshold = result_of(&run, PT_ROOT_THRESHOLD);
	if (!isnan(threshold))
		value->threshold = threshold != 0 ? PMUTAB_PAST_THRESHOLD : PMUTAB_WITHIN_THRESHOLD;
	if (program->assumption && value->state <= PMUTAB_SCALED) {
		value->state = PMUTAB_SCALED;
		value->reason = program->assumption;
	}
	if (result_of(&run, PT_ROOT_DOUBT) > 0) {
		value->state = PMUTAB_SUSPECT;
		value->reason = program->doubt;
		/* The scope has, or the task used, only kinds of core that cannot count it. */
		if (metric->sums_cores && !run.counted) {
			value->state = PMUTAB_UNSUPPORTED;
			value->value = NAN;
		}
	}
}
