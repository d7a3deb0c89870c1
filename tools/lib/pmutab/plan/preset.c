// SPDX-License-Identifier: LGPL-2.1-only
#include "base/strbuf.h"
#include "base/text.h"
#include "plan/bind.h"
#include "plan/builtin.h"
#include "plan/preset.h"

/* One name, on the kinds of core that are to count it. */
struct query {
	struct pmutab_catalog *catalog;
	struct pt_arena *arena;
	const struct pt_core *cores;
	int nr_cores, index;
};

const char *pt_preset_name(int index)
{
	struct pt_builtin preset;

	return pt_builtin_get(pt_builtins_of(NULL, NULL), PT_PRESET, index, &preset) ? preset.name :
										       NULL;
}

static bool has_user_list(const struct pt_core *core)
{
	return core->model && !pt_model_arch(core->model);
}

/*
 * Finds the next event of a generated formula, NAME or NAME@TERMS@, and gives its length. Names
 * alone start with a letter, and end at a space or a parenthesis.
 */
static size_t next_event(const char **formula)
{
	*formula += strspn(*formula, " ()+-*/0123456789");
	return strcspn(*formula, " )");
}

/* The build has checked the built-in lists, but a user's may lack an event. */
static int find_missing(const struct query *query, const struct pt_core *core, const char *formula,
			const char **missing)
{
	for (size_t len; !*missing && (len = next_event(&formula)); formula += len) {
		char *name = pt_strndup(query->arena, formula, strcspn(formula, " )@"));
		struct pt_encoding encoding = { 0 };
		struct pt_event event = { 0 };
		struct pt_generic generic;

		if (!name)
			return -ENOMEM;
		/* Only generic names have an escaped hyphen. */
		if (!strchr(name, '\\') && !pt_generic_find(name, &generic) &&
		    pt_event_lookup(query->catalog, query->arena, core, core->pmu, name, &encoding,
				    &event) == -ENOENT)
			*missing = name;
	}
	return 0;
}

/* Adds @formula with each of its events tied to one PMU. */
static void add_on_pmu(struct pt_strbuf *buf, const char *formula, const char *pmu)
{
	const char *event = formula;

	for (size_t len; (len = next_event(&event)); event += len, formula = event) {
		int name_len = (int)strcspn(event, " )@");

		pt_buf_printf(buf, "%.*s%s@%.*s", (int)(event - formula), formula, pmu, name_len,
			      event);
		if (event[name_len] == '@')
			pt_buf_printf(buf, "\\,%.*s", (int)len - name_len - 2,
				      event + name_len + 1);
		pt_buf_putc(buf, '@');
	}
	pt_buf_puts(buf, formula);
}

static int keep(struct pt_arena *arena, struct pt_strbuf *buf, const char **text)
{
	if (buf->failed)
		return pt_nomem();
	*text = buf->len ? pt_strdup(arena, pt_buf_str(buf)) : NULL;
	return *text || !buf->len ? 0 : -ENOMEM;
}

/* What @core has for the name. Where that is no formula, the note says why. */
static int rule_of(const struct query *query, const struct pt_core *core, struct pt_builtin *rule)
{
	const char *who = core->name, *missing = NULL;
	struct pt_arena *arena = query->arena;

	pt_builtin_get(pt_builtins_of(query->catalog, core), PT_PRESET, query->index, rule);
	if (rule->formula && has_user_list(core) &&
	    find_missing(query, core, rule->formula, &missing))
		return -ENOMEM;
	if (rule->formula && !missing)
		return 0;
	if (query->nr_cores == 1 && core->model && !pt_table_pmu(pt_model_table(core->model, 0)))
		who = pt_model_name(core->model);
	if (missing)
		rule->note = pt_sprintf(arena, "the event list has no %s", missing);
	else if (rule->note)
		rule->note = pt_sprintf(arena, "%s: %s", who, rule->note);
	else if (core->model)
		rule->note = pt_sprintf(arena, "no event of %s is known to count this", who);
	else
		rule->note = "this CPU is in no table, and no generic event counts this";
	rule->formula = NULL;
	return rule->note ? 0 : -ENOMEM;
}

/* Each kind of core counts its own part of a hybrid CPU's preset, if it can. */
static int resolve(const struct query *query, struct pt_preset *preset)
{
	struct pt_strbuf sum = { 0 }, notes = { 0 }, uncounted = { 0 };
	bool same_formula = true, same_note = true;
	struct pt_builtin first, rule;
	const struct pt_core *core;
	int err = rule_of(query, query->cores, &first);

	*preset = (struct pt_preset){ first.name,	 first.formula, first.note,
				      first.description, first.differs, .generic = first.generic };
	if (err || query->nr_cores == 1)
		return err;
	pt_for_each(core, query->cores, query->nr_cores) {
		err = rule_of(query, core, &rule);
		if (err)
			break;
		same_formula &= rule.formula == first.formula;
		same_note &= rule.note == first.note;
		preset->generic |= rule.generic;
		if (rule.note)
			pt_buf_printf(&notes, rule.formula ? "%s%s (%s)" : "%s%s",
				      notes.len ? "; " : "", rule.note, core->name);
		if (rule.formula) {
			pt_buf_puts(&sum, sum.len ? " + " : "");
			add_on_pmu(&sum, rule.formula, core->name);
		} else {
			pt_buf_printf(&uncounted, "%s%s@cycles@", uncounted.len ? " + " : "",
				      core->name);
		}
	}
	if (!err && !same_formula)
		err = keep(query->arena, &sum, &preset->formula) ?:
			      keep(query->arena, &uncounted, &preset->uncounted);
	if (!err && !same_note && preset->formula)
		err = keep(query->arena, &notes, &preset->note);
	pt_buf_free(&sum);
	pt_buf_free(&notes);
	pt_buf_free(&uncounted);
	return err;
}

int pt_preset_find_on(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *name,
		      const struct pt_core *core, struct pt_preset *preset)
{
	struct query query = { .catalog = catalog, .arena = arena, .cores = core };

	query.index = pt_builtin_find(PT_PRESET, name);
	if (query.index < 0)
		return pt_fail(-ENOENT, "%s is not a preset; see 'pmutab list --presets'", name);
	query.nr_cores = core ? 1 : pt_catalog_cores(catalog, &query.cores);
	if (query.nr_cores < 0)
		return query.nr_cores;
	return resolve(&query, preset);
}

int pt_preset_find(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *name,
		   struct pt_preset *preset)
{
	return pt_preset_find_on(catalog, arena, name, NULL, preset);
}

int pt_preset_bind(struct pmutab_plan *plan, const struct pt_preset *preset, const char *suffix,
		   struct pt_metric **metric)
{
	struct pt_binding binding = { .plan = plan, .suffix = suffix, .hidden = true };
	const char *formulas[PT_NR_ROOTS] = { preset->formula, [PT_ROOT_DOUBT] =
								       preset->uncounted };
	const struct pt_core *cores;
	struct pt_program *program;
	int err = pt_bind(&binding, preset->name, formulas, metric, &program);

	if (err)
		return err;
	program->doubt = "the program ran on a kind of core that cannot count this preset";
	(*metric)->sums_cores = pt_catalog_cores(plan->catalog, &cores) > 1;
	return 0;
}
