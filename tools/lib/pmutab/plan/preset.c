// SPDX-License-Identifier: LGPL-2.1-only
#include "base/strbuf.h"
#include "base/text.h"
#include "catalog/event.h"
#include "plan/preset.h"

/* Strings are offsets into preset_text, so that loading the program relocates nothing. */
struct preset_name {
	uint32_t name, description;
};

struct preset_rule {
	uint32_t formula, note; /* 0 if there is none */
	bool generic;
};

/* The first is the generic one. A set holds an index into preset_rules for each name. */
struct preset_table {
	uint32_t model, pmu, set;
};

#include "preset_data.h"

/* One name, on the kinds of core that are to count it. */
struct query {
	struct pmutab_catalog *catalog;
	struct pt_arena *arena;
	const struct pt_core *cores;
	int nr_cores, index;
};

static const char *text_at(uint32_t offset)
{
	return offset ? preset_text + offset : NULL;
}

const char *pt_preset_name(int index)
{
	return index >= 0 && index < NR_PRESETS ? text_at(preset_names[index].name) : NULL;
}

static bool has_user_list(const struct pt_core *core)
{
	return core->model && !pt_model_arch(core->model);
}

/* A user's list replaces the CPU's events, and not what they mean. */
static const struct pt_model *model_of(const struct query *query, const struct pt_core *core)
{
	const struct pt_cpulist *cpus = core->pmu ? core->pmu->cpus : NULL;
	char id[PT_CPUID_MAX];

	if (!has_user_list(core))
		return core->model;
	if (pt_cpuid_read(query->catalog->root, cpus && cpus->nr ? cpus->cpus[0] : 0, id))
		return NULL;
	return pt_model_by_cpuid(id);
}

static const struct preset_rule *rule_of(const struct query *query, const struct pt_core *core)
{
	const struct pt_model *model = model_of(query, core);
	/* A hybrid model whose small cores are switched off has a plain "cpu" PMU. */
	const char *pmu = strcmp(core->name, "cpu") ? core->name : "cpu_core";
	const struct preset_table *table;

	pt_for_each(table, preset_tables + 1, model ? ARRAY_SIZE(preset_tables) - 1 : 0) {
		if (!strcmp(preset_text + table->model, pt_model_name(model)) &&
		    (!table->pmu || !strcmp(preset_text + table->pmu, pmu)))
			return &preset_rules[preset_sets[table->set][query->index]];
	}
	return &preset_rules[preset_sets[preset_tables->set][query->index]];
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
	int err = buf->failed ? pt_nomem() : 0;

	*text = NULL;
	if (!err && buf->len) {
		*text = pt_strdup(arena, pt_buf_str(buf));
		err = *text ? 0 : -ENOMEM;
	}
	pt_buf_free(buf);
	return err;
}

/* Each kind of core counts its own part of a hybrid CPU's preset. */
static int sum_formulas(const struct query *query, struct pt_preset *preset)
{
	struct pt_strbuf buf = { 0 };
	const struct pt_core *core;

	pt_for_each(core, query->cores, query->nr_cores) {
		pt_buf_puts(&buf, buf.len ? " + " : "");
		add_on_pmu(&buf, preset_text + rule_of(query, core)->formula, core->name);
	}
	return keep(query->arena, &buf, &preset->formula);
}

static int join_notes(const struct query *query, struct pt_preset *preset)
{
	struct pt_strbuf buf = { 0 };
	const struct pt_core *core;

	pt_for_each(core, query->cores, query->nr_cores) {
		const char *note = text_at(rule_of(query, core)->note);

		if (note)
			pt_buf_printf(&buf, "%s%s (%s)", buf.len ? "; " : "", note, core->name);
	}
	return keep(query->arena, &buf, &preset->note);
}

/* Gives 1, with the reason in the preset's note, if @core cannot count it by @rule. */
static int find_absence(const struct query *query, const struct pt_core *core,
			const struct preset_rule *rule, struct pt_preset *preset)
{
	const char *who = core->name, *missing = NULL;
	struct pt_arena *arena = query->arena;

	if (rule->formula && has_user_list(core) &&
	    find_missing(query, core, preset_text + rule->formula, &missing))
		return -ENOMEM;
	if (rule->formula && !missing)
		return 0;
	if (query->nr_cores == 1 && core->model && !pt_table_pmu(pt_model_table(core->model, 0)))
		who = pt_model_name(core->model);
	if (missing)
		preset->note = pt_sprintf(arena, "the event list has no %s", missing);
	else if (rule->note)
		preset->note = pt_sprintf(arena, "%s: %s", who, preset_text + rule->note);
	else if (core->model)
		preset->note = pt_sprintf(arena, "no event of %s is known to count this", who);
	else
		preset->note = "this CPU is in no table, and no generic event counts this";
	return preset->note ? 1 : -ENOMEM;
}

static int resolve(const struct query *query, struct pt_preset *preset)
{
	const struct preset_rule *first = rule_of(query, query->cores);
	bool same_formula = true, same_note = true;
	const struct pt_core *core;
	int err = 0;

	pt_for_each(core, query->cores, query->nr_cores) {
		const struct preset_rule *rule = rule_of(query, core);

		/* A count from some of the cores would pass for the whole. */
		err = find_absence(query, core, rule, preset);
		if (err)
			return err < 0 ? err : 0;
		same_formula &= rule->formula == first->formula;
		same_note &= rule->note == first->note;
		preset->generic |= rule->generic;
	}
	preset->formula = text_at(first->formula);
	preset->note = text_at(first->note);
	if (!same_formula)
		err = sum_formulas(query, preset);
	if (!err && !same_note)
		err = join_notes(query, preset);
	return err;
}

int pt_preset_find_on(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *name,
		      const struct pt_core *core, struct pt_preset *preset)
{
	struct query query = { .catalog = catalog, .arena = arena, .cores = core };

	while (query.index < NR_PRESETS && pt_casecmp(name, pt_preset_name(query.index)) != 0)
		query.index++;
	if (query.index == NR_PRESETS)
		return pt_fail(-ENOENT, "%s is not a preset; see 'pmutab list --presets'", name);
	query.nr_cores = core ? 1 : pt_catalog_cores(catalog, &query.cores);
	if (query.nr_cores < 0)
		return query.nr_cores;
	*preset = (struct pt_preset){
		.name = pt_preset_name(query.index),
		.description = text_at(preset_names[query.index].description),
	};
	return resolve(&query, preset);
}

int pt_preset_find(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *name,
		   struct pt_preset *preset)
{
	return pt_preset_find_on(catalog, arena, name, NULL, preset);
}
