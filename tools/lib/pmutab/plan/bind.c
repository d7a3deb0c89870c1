// SPDX-License-Identifier: LGPL-2.1-only
#include <math.h>

#include "base/strbuf.h"
#include "base/text.h"
#include "plan/bind.h"
#include "plan/recorded.h"

/* What the catalog makes of a name. */
struct probe {
	bool known, countable, on_core;
};

struct pt_formulas *pt_plan_formulas(struct pmutab_plan *plan)
{
	if (!plan->formulas)
		plan->formulas = pt_alloc(&plan->arena, 1, sizeof(*plan->formulas));
	return plan->formulas;
}

static struct probe probe_event(struct pmutab_plan *plan, const char *text)
{
	struct pt_arena scratch = { 0 };
	struct pt_event event;
	struct probe probe = { 0 };
	const struct pt_encoding *encoding;

	if (pt_try_event(plan, &scratch, text, &event)) {
		probe.known = true;
		probe.countable = event.preset;
		pt_for_each(encoding, event.encodings, event.nr_encodings) {
			probe.on_core |= encoding->core != NULL;
			/* With no PMU, the table alone says what the CPU has. */
			probe.countable |=
				!encoding->unsupported || (encoding->core && !encoding->core->pmu);
		}
	}

	pt_arena_free(&scratch);
	return probe;
}

bool pt_plan_knows_event(struct pmutab_plan *plan, const char *name)
{
	return pt_find_by_name(plan, name) >= 0 || probe_event(plan, name).known;
}

/* A name that nothing knows is taken for one of the kernel's core events, such as slots. */
static bool is_core_event(struct pmutab_plan *plan, const char *name)
{
	struct probe probe = probe_event(plan, name);

	return probe.known ? probe.on_core : pt_find_by_name(plan, name) < 0;
}

/* With its small cores off, a hybrid CPU's big ones are on a plain "cpu" PMU. */
static const char *rename_big_core(const struct pt_binding *binding, const char *name,
				   struct pt_strbuf *buf)
{
	if (!binding->core || strcmp(binding->core, "cpu") != 0 ||
	    !pt_starts_with(name, "cpu_core/"))
		return name;
	pt_buf_puts(buf, "cpu");
	return strchr(name, '/');
}

/* Spells @name as an event: on the binding's PMU, with its index and its modifiers. */
static const char *spell_event(const struct pt_binding *binding, const char *name,
			       struct pt_strbuf *buf)
{
	const char *letters = pt_modifiers_of(name);
	bool bare = !strchr(name, '/');
	bool wrap = bare && binding->core && is_core_event(binding->plan, name);
	const char *suffix = binding->suffix ?: "";
	const char *end = letters - (bare && letters[-1] == ':');

	if (wrap)
		pt_buf_printf(buf, "%s/", binding->core);
	for (const char *at = rename_big_core(binding, name, buf); at < end; at++) {
		if (*at == '?')
			pt_buf_u64(buf, binding->index);
		else
			pt_buf_putc(buf, *at);
	}
	if (wrap)
		pt_buf_putc(buf, '/');
	else if (bare && (*letters || *suffix))
		pt_buf_putc(buf, ':');
	pt_buf_puts(buf, letters);
	/* Levels that the formula names are part of its meaning. */
	for (; *suffix; suffix++)
		if (!strchr(letters, *suffix) &&
		    !(strchr("ukh", *suffix) && strpbrk(letters, "ukh")))
			pt_buf_putc(buf, *suffix);
	return pt_buf_str(buf);
}

static int set_missing(struct pmutab_plan *plan, const char *text, const char *why,
		       struct pt_operand *operand)
{
	operand->missing = pt_sprintf(&plan->arena, "%s: %s", text, why);
	return operand->missing ? 0 : -ENOMEM;
}

static void set_event(const struct pt_binding *binding, int index, struct pt_operand *operand)
{
	const struct pt_evsel *evsel = &binding->plan->evsels[index];
	const struct pt_encoding *first = evsel->event.nr_encodings ? evsel->event.encodings : NULL;

	operand->name = evsel->event.name;
	operand->events[operand->nr_events++] = index;
	operand->use.unscaled = evsel->event.scale != 1;
	if (pt_event_is(&evsel->event, PT_TYPE_TOOL, PT_TOOL_USER_TIME) ||
	    pt_event_is(&evsel->event, PT_TYPE_TOOL, PT_TOOL_SYSTEM_TIME))
		operand->factor = 1.0 / PT_NSEC_PER_SEC;
	if (first && first->core)
		operand->instances = 1;
	else if (first && !first->unsupported)
		operand->instances = evsel->event.nr_encodings;
}

static int add_operand(const struct pt_binding *binding, const char *text)
{
	struct pmutab_catalog *catalog = binding->plan->catalog;
	bool was_quiet = catalog->no_suggestions;
	int index;

	catalog->no_suggestions |= binding->lenient;
	index = pt_plan_operand(binding->plan, text, binding->hidden);
	catalog->no_suggestions = was_quiet;
	return index;
}

/* The vendor's figure for NAME:R, or 0. */
static double typical_latency(struct pmutab_plan *plan, const char *text)
{
	const struct pt_imported *imported;
	struct pt_imported_event event;
	char name[128];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, ":"), text);
	if (pt_catalog_imported(plan->catalog, &imported) ||
	    !pt_imported_event(imported, pt_imported_find(imported, name), &event))
		return 0;
	return event.latency;
}

static int bind_latency(struct pmutab_plan *plan, const char *text, struct pt_operand *operand)
{
	operand->factor = typical_latency(plan, text);
	if (operand->factor == 0)
		return set_missing(plan, text, "a retirement latency takes sampling, not counting",
				   operand);
	operand->assumption = "it takes the vendor's typical retirement latencies, not this run's";
	return 0;
}

static int bind_event(struct pt_binding *binding, const char *text, struct pt_operand *operand)
{
	struct pmutab_plan *plan = binding->plan;
	int index;

	if (strchr(pt_modifiers_of(text), 'R'))
		return bind_latency(plan, text, operand);
	if (plan->formulas->recorded) {
		index = pt_find_recorded(plan, text);
		if (index < 0 && (binding->lenient || probe_event(plan, text).known))
			return set_missing(plan, text, "it is not among the saved counts", operand);
		if (index < 0)
			return pt_fail(
				index,
				"'%s' is no event or metric, and is not among the saved counts",
				text);
	} else {
		index = add_operand(binding, text);
	}
	/* The user may have given an event this name with name=. */
	if (index == -ENOENT)
		index = pt_find_by_name(plan, text);
	if (index >= 0) {
		set_event(binding, index, operand);
		return 0;
	}
	if (!binding->lenient || index == -ENOMEM || index == -E2BIG)
		return index;
	if (index != -ENOENT)
		return set_missing(plan, text, pmutab_error(), operand);
	return set_missing(plan, text,
			   strchr(text, '/') ?
				   "the kernel has no such event here, or no driver for it" :
				   "no such event is known here",
			   operand);
}

static int bind_operand(void *context, const char *name, struct pt_operand *operand)
{
	struct pt_strbuf buf = { 0 };
	const char *text = spell_event(context, name, &buf);
	int err = buf.failed ? pt_nomem() : bind_event(context, text, operand);

	pt_buf_free(&buf);
	return err;
}

bool pt_has_event(const struct pt_binding *binding, const char *name)
{
	struct pmutab_plan *plan = binding->plan;
	struct pt_strbuf buf = { 0 };
	const char *text = spell_event(binding, name, &buf);
	bool found = plan->formulas->recorded ? pt_find_recorded(plan, text) >= 0 :
						probe_event(plan, text).countable;

	pt_buf_free(&buf);
	return found;
}

static int bind_cpuid(struct pmutab_plan *plan, struct pt_node *node)
{
	double match = pt_cpuid_is(plan->catalog, node->text);

	node->op = PT_OP_NUMBER;
	node->number = match == 1;
	if (!isnan(match))
		return 0;
	return pt_plan_note(plan, "a formula depends on the exact CPU, which --cpuid would give");
}

static int bind_machine_constant(struct pmutab_plan *plan, struct pt_node *node)
{
	const char *name = node->text;

	if (!pt_is_machine_constant(name))
		return pt_fail(-EINVAL, "'%s' is not a machine constant, such as #smt_on", name);
	node->op = PT_OP_NUMBER;
	node->number = pt_machine_constant(plan, &plan->formulas->machine, name);
	if (isnan(node->number)) {
		node->op = PT_OP_MISSING;
		node->text = pt_sprintf(&plan->arena, "%s is not known on this machine", name);
		return node->text ? 0 : -ENOMEM;
	}
	if (!plan->formulas->recorded || plan->catalog->root || !pt_casecmp(name, "#target_cpu"))
		return 0;
	return pt_plan_note(plan,
			    "%s was not saved and is taken to be %.0f; --metric '%s=N' sets it",
			    name, node->number, name);
}

static int bind_constant(void *context, struct pt_node *node)
{
	const struct pt_binding *binding = context;

	if (node->op == PT_OP_MACHINE)
		return bind_machine_constant(binding->plan, node);
	if (node->op == PT_OP_CPUID)
		return bind_cpuid(binding->plan, node);
	node->op = PT_OP_NUMBER;
	node->number = pt_has_event(binding, node->text);
	return 0;
}

static const char *find_definition(void *context, const char *name)
{
	struct pt_binding *binding = context;

	return binding->definition ? binding->definition(binding, name) : NULL;
}

static bool is_event(void *context, const char *name)
{
	const struct pt_binding *binding = context;
	struct pmutab_plan *plan = binding->plan;

	return pt_plan_knows_event(plan, name) ||
	       (plan->formulas->recorded && pt_find_recorded(plan, name) >= 0);
}

static bool is_name(void *context, const char *name)
{
	return is_event(context, name) || find_definition(context, name);
}

int pt_bind(struct pt_binding *binding, const char *name, const char *const formulas[PT_NR_ROOTS],
	    struct pt_metric **metric, struct pt_program **program)
{
	const struct pt_names names = { binding,	 is_name,	is_event,
					find_definition, bind_constant, bind_operand };
	struct pt_arena *arena = &binding->plan->arena;
	struct pt_metric *made = pt_alloc(arena, 1, sizeof(*made));
	int err;

	if (!made || !pt_plan_formulas(binding->plan))
		return -ENOMEM;
	made->name = pt_strdup(arena, name);
	if (!made->name)
		return -ENOMEM;
	made->unit = "";
	err = pt_program_compile(arena, &names, formulas, made, program);
	if (err)
		return pt_fail_within(err, "%s", name);
	made->beside = made->nr_operands ? made->operands[0] : -1;
	*metric = made;
	return 0;
}
