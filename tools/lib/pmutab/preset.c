// SPDX-License-Identifier: LGPL-2.1-only
#include "event.h"
#include "preset.h"
#include "strbuf.h"
#include "text.h"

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

static const struct preset_rule *rule_of(const struct pt_core *core, int index)
{
	const struct pt_model *model = core->model;
	/* A hybrid model whose small cores are switched off has a plain "cpu" PMU. */
	const char *pmu = strcmp(core->name, "cpu") ? core->name : "cpu_core";
	const struct preset_table *table;

	/* A user's list replaces the CPU's events, and not what they mean. */
	if (has_user_list(core))
		model = core->cpuid ? pt_model_by_cpuid(core->cpuid) : NULL;
	pt_for_each(table, preset_tables + 1, model ? ARRAY_SIZE(preset_tables) - 1 : 0) {
		if (!strcmp(preset_text + table->model, pt_model_name(model)) &&
		    (!table->pmu || !strcmp(preset_text + table->pmu, pmu)))
			return &preset_rules[preset_sets[table->set][index]];
	}
	return &preset_rules[preset_sets[preset_tables->set][index]];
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
static int check_events(struct pmutab_catalog *catalog, struct pt_arena *arena,
			const struct pt_core *core, const char *formula, const char **missing)
{
	for (size_t len; (len = next_event(&formula)); formula += len) {
		struct pt_encoding encoding = {};
		struct pt_event event = {};
		struct pt_generic generic;
		char *name = pt_strndup(arena, formula, strcspn(formula, " )@"));

		if (!name)
			return -ENOMEM;
		/* Only generic names have an escaped hyphen. */
		if (strchr(name, '\\') || pt_generic_find(name, &generic))
			continue;
		if (pt_event_lookup(catalog, arena, core, core->pmu, name, &encoding, &event) ==
		    -ENOENT) {
			*missing = name;
			break;
		}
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
static int sum_formulas(struct pt_arena *arena, const struct pt_core *cores, int nr, int index,
			struct pt_preset *preset)
{
	struct pt_strbuf buf = {};

	for (int i = 0; i < nr; i++) {
		pt_buf_puts(&buf, i ? " + " : "");
		add_on_pmu(&buf, preset_text + rule_of(&cores[i], index)->formula, cores[i].name);
	}
	return keep(arena, &buf, &preset->formula);
}

static int join_notes(struct pt_arena *arena, const struct pt_core *cores, int nr, int index,
		      struct pt_preset *preset)
{
	struct pt_strbuf buf = {};

	for (int i = 0; i < nr; i++) {
		const char *note = text_at(rule_of(&cores[i], index)->note);

		if (note)
			pt_buf_printf(&buf, "%s%s (%s)", buf.len ? "; " : "", note, cores[i].name);
	}
	return keep(arena, &buf, &preset->note);
}

/* Gives 1, with the reason in the preset's note, if @core cannot count it. */
static int find_absence(struct pmutab_catalog *catalog, struct pt_arena *arena,
			const struct pt_core *core, bool hybrid, int index,
			struct pt_preset *preset)
{
	const struct preset_rule *rule = rule_of(core, index);
	const char *missing = NULL;
	const char *who = hybrid ? core->name : core->model ? pt_model_name(core->model) : NULL;

	if (rule->formula && has_user_list(core) &&
	    check_events(catalog, arena, core, preset_text + rule->formula, &missing))
		return -ENOMEM;
	if (rule->formula && !missing)
		return 0;
	if (missing)
		preset->note = pt_sprintf(arena, "the event list has no %s", missing);
	else if (rule->note)
		preset->note = pt_sprintf(arena, "%s: %s", who, preset_text + rule->note);
	else if (who)
		preset->note = pt_sprintf(arena, "no event of %s is known to count this", who);
	else
		preset->note = "this CPU is in no table, and no generic event counts this";
	return preset->note ? 1 : -ENOMEM;
}

static int resolve(struct pmutab_catalog *catalog, struct pt_arena *arena, int index,
		   const struct pt_core *cores, struct pt_preset *preset)
{
	const struct preset_rule *first;
	bool same_formula = true, same_note = true;
	int nr = cores ? 1 : pt_catalog_cores(catalog, &cores);
	int err = 0;

	if (nr < 0)
		return nr;
	first = rule_of(cores, index);
	for (int i = 0; i < nr; i++) {
		const struct preset_rule *rule = rule_of(&cores[i], index);

		/* A count from some of the cores would pass for the whole. */
		err = find_absence(catalog, arena, &cores[i], nr > 1, index, preset);
		if (err)
			return err < 0 ? err : 0;
		same_formula &= rule->formula == first->formula;
		same_note &= rule->note == first->note;
		preset->generic |= rule->generic;
	}
	preset->formula = text_at(first->formula);
	preset->note = text_at(first->note);
	if (!same_formula)
		err = sum_formulas(arena, cores, nr, index, preset);
	if (!err && !same_note)
		err = join_notes(arena, cores, nr, index, preset);
	return err;
}

int pt_preset_find_on(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *name,
		      const struct pt_core *core, struct pt_preset *preset)
{
	for (int i = 0; i < NR_PRESETS; i++) {
		if (pt_casecmp(name, preset_text + preset_names[i].name) != 0)
			continue;
		*preset = (struct pt_preset){
			.name = text_at(preset_names[i].name),
			.description = text_at(preset_names[i].description),
		};
		return resolve(catalog, arena, i, core, preset);
	}
	return pt_fail(-ENOENT, "%s is not a preset; see 'pmutab list --presets'", name);
}

int pt_preset_find(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *name,
		   struct pt_preset *preset)
{
	return pt_preset_find_on(catalog, arena, name, NULL, preset);
}
