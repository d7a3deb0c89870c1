// SPDX-License-Identifier: LGPL-2.1-only
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/bind.h"
#include "plan/preset.h"

void pt_plan_init(struct pmutab_plan *plan, struct pmutab_catalog *catalog)
{
	*plan = (struct pmutab_plan){ .catalog = catalog };
}

void pt_plan_free(struct pmutab_plan *plan)
{
	free(plan->evsels);
	free(plan->metrics);
	free(plan->notes);
	pt_arena_free(&plan->arena);
	*plan = (struct pmutab_plan){ 0 };
}

int pt_plan_choose_core(struct pmutab_plan *plan, const char *type)
{
	const size_t prefix = strlen("cpu_");
	const struct pt_core *cores;
	int nr = pt_catalog_cores(plan->catalog, &cores);

	/* With one kind of core, there is nothing to choose. */
	if (nr <= 1)
		return nr < 0 ? nr : 0;
	for (int i = 0; i < nr; i++)
		if (!strcmp(cores[i].name, type) || (!strncmp(cores[i].name, "cpu_", prefix) &&
						     !strcmp(cores[i].name + prefix, type)))
			plan->only_core = cores[i].name;
	if (!plan->only_core)
		return pt_fail(-ENOENT, "this CPU has no '%s' cores; it has %s and %s", type,
			       cores[0].name, cores[1].name);
	return 0;
}

/* Takes a copy of @evsel, which may itself be in the plan. Gives the index. */
static int append_evsel(struct pmutab_plan *plan, struct pt_evsel evsel)
{
	struct pt_evsel *added;

	if (plan->nr_evsels >= PT_MAX_EVENTS)
		return pt_fail(-E2BIG, "more than %d events", PT_MAX_EVENTS);
	added = pt_append(&plan->evsels, &plan->nr_evsels);
	if (!added)
		return -ENOMEM;
	*added = evsel;
	return plan->nr_evsels - 1;
}

/* An event with no PMU, such as a software event, is not filtered. */
static void filter_pmus(const char *pattern, struct pt_event *event)
{
	int nr = 0;

	for (int i = 0; i < event->nr_encodings; i++)
		if (!event->encodings[i].pmu || !fnmatch(pattern, event->encodings[i].pmu_name, 0))
			event->encodings[nr++] = event->encodings[i];
	if (!nr && event->nr_encodings)
		event->encodings[nr++].unsupported = "none of its PMUs matches --pmu-filter";
	event->nr_encodings = nr;
}

static void apply_choices(const struct pmutab_plan *plan, struct pt_event *event)
{
	if (!(event->modifiers & PT_LEVELS_GIVEN) && plan->default_exclude)
		event->modifiers |= plan->default_exclude | PT_LEVELS_GIVEN;
	if (plan->pmu_filter)
		filter_pmus(plan->pmu_filter, event);
	for (int i = 0; plan->only_core && i < event->nr_encodings; i++) {
		if (event->encodings[i].core &&
		    !strcmp(event->encodings[i].core->name, plan->only_core)) {
			event->encodings += i;
			event->nr_encodings = 1;
		}
	}
}

/* perf's spelling for one PMU's share of an event. */
static const char *share_name(struct pmutab_plan *plan, const struct pt_event *event,
			      const struct pt_encoding *encoding)
{
	const char *slash = strchr(event->name, '/');
	size_t len = strcspn(event->name, ":");

	if (slash)
		return pt_sprintf(&plan->arena, "%s%s", encoding->pmu_name, slash);
	if (!encoding->core)
		return pt_sprintf(&plan->arena, "%s [%s]", event->name, encoding->pmu_name);
	return pt_sprintf(&plan->arena, "%s/%.*s/%s", encoding->pmu_name, (int)len, event->name,
			  event->name + len + !!event->name[len]);
}

static int add_shares(struct pmutab_plan *plan, const struct pt_event *event)
{
	for (int i = 0; i < event->nr_encodings; i++) {
		struct pt_event share = *event;
		int ret;

		share.encodings += i;
		share.nr_encodings = 1;
		share.name = share_name(plan, event, share.encodings);
		ret = share.name ? append_evsel(plan, (struct pt_evsel){ share }) : -ENOMEM;
		if (ret < 0)
			return ret;
	}
	return 0;
}

/* A preset that this CPU lacks is an unsupported event, and no error. */
static int mark_absent(struct pmutab_plan *plan, struct pt_event *event, const char *reason)
{
	event->encodings = pt_alloc(&plan->arena, 1, sizeof(*event->encodings));
	if (!event->encodings || !reason)
		return -ENOMEM;
	*event->encodings = (struct pt_encoding){
		.pmu_name = "preset",
		.type = PERF_TYPE_MAX,
		.unsupported = reason,
	};
	event->nr_encodings = 1;
	return 0;
}

int pt_plan_add_unknown(struct pmutab_plan *plan, const char *name, const char *reason)
{
	struct pt_evsel evsel = { { .name = name, .suffix = "", .scale = 1, .unit = "" } };
	int ret = mark_absent(plan, &evsel.event, pt_strdup(&plan->arena, reason)) ?:
			  append_evsel(plan, evsel);

	return ret < 0 ? ret : 0;
}

static const struct pt_core *chosen_core(const struct pmutab_plan *plan)
{
	const struct pt_core *cores;
	int nr = plan->only_core ? pt_catalog_cores(plan->catalog, &cores) : 0;

	for (int i = 0; i < nr; i++)
		if (!strcmp(cores[i].name, plan->only_core))
			return &cores[i];
	return NULL;
}

static int bind_preset(struct pmutab_plan *plan, int index)
{
	struct pt_event *event = &plan->evsels[index].event;
	struct pt_metric *formula;
	struct pt_preset preset;
	int err = pt_preset_find_on(plan->catalog, &plan->arena, event->symbol, chosen_core(plan),
				    &preset);

	if (err)
		return err;
	if (!preset.formula)
		return mark_absent(plan, event, preset.note ?: "this CPU cannot count this preset");
	err = pt_preset_bind(plan, &preset, event->suffix, &formula);
	event = &plan->evsels[index].event;
	if (err == -ENOENT)
		return mark_absent(plan, event, pt_strdup(&plan->arena, pmutab_error()));
	if (err)
		return err;
	plan->evsels[index].formula = formula;
	event->note = preset.note;
	return 0;
}

/* Gives the index of the event, or of its first share. */
static int add_event(struct pmutab_plan *plan, const struct pt_event *event, bool may_split,
		     bool hidden)
{
	int index = plan->nr_evsels, ret;

	if (may_split && event->nr_encodings > 1 &&
	    (event->encodings->core ? plan->split_cores : plan->split_uncore))
		return add_shares(plan, event) ?: index;
	ret = append_evsel(plan, (struct pt_evsel){ *event, .hidden = hidden });
	if (ret < 0 || !event->preset)
		return ret;
	ret = bind_preset(plan, index);
	if (ret)
		plan->nr_evsels = index;
	return ret ?: index;
}

static int parse(struct pmutab_plan *plan, const char *text, struct pt_events *parsed)
{
	int err;

	*parsed = (struct pt_events){ .nr_groups = plan->nr_groups };
	err = pt_events_parse(plan->catalog, &plan->arena, text, parsed);
	plan->nr_groups = parsed->nr_groups;
	for (int i = 0; i < parsed->nr; i++)
		apply_choices(plan, &parsed->items[i]);
	return err;
}

int pt_plan_add_events(struct pmutab_plan *plan, const char *text)
{
	struct pt_events parsed;
	int ret = parse(plan, text, &parsed);

	for (int i = 0; ret >= 0 && i < parsed.nr; i++)
		ret = add_event(plan, &parsed.items[i], true, false);
	free(parsed.items);
	return ret < 0 ? ret : 0;
}

/* Without its PMU an event's terms are not encoded, so only its name can identify it. */
static bool same_encoding(const struct pt_encoding *a, const struct pt_encoding *b)
{
	return !a->unsupported && !b->unsupported && a->pmu == b->pmu && a->type == b->type &&
	       a->bp_type == b->bp_type && !memcmp(a->config, b->config, sizeof(a->config));
}

static bool same_setting(const struct pt_evsel *a, const struct pt_evsel *b)
{
	const unsigned int what_is_counted = PT_CONTEXT | PT_EXCLUDE_GUEST | PT_PER_CORE;

	return !((a->event.modifiers ^ b->event.modifiers) & what_is_counted) && !a->filter &&
	       !b->filter && a->cgroup == b->cgroup;
}

static bool same_code(const struct pt_event *a, const struct pt_event *b)
{
	if (!a->nr_encodings || a->nr_encodings != b->nr_encodings || a->scale != b->scale)
		return false;
	for (int i = 0; i < a->nr_encodings; i++)
		if (!same_encoding(&a->encodings[i], &b->encodings[i]))
			return false;
	return true;
}

/* A name that the user gave with name= is for their own formulas, and not for a preset's. */
static bool same_name(const struct pt_evsel *known, const struct pt_evsel *wanted)
{
	return (known->hidden || !wanted->hidden || wanted->event.preset) &&
	       !pt_casecmp(known->event.name, wanted->event.name);
}

static int find_or_add(struct pmutab_plan *plan, const struct pt_evsel *wanted)
{
	for (int i = 0; i < plan->nr_evsels; i++) {
		struct pt_evsel *known = &plan->evsels[i];

		if (same_setting(known, wanted) &&
		    (same_name(known, wanted) || same_code(&known->event, &wanted->event))) {
			known->hidden &= wanted->hidden;
			return i;
		}
	}
	return add_event(plan, &wanted->event, false, wanted->hidden);
}

static bool can_stand_for(struct pmutab_plan *plan, const struct pt_evsel *shown,
			  const struct pt_evsel *hidden)
{
	if (shown->hidden || !same_setting(shown, hidden) ||
	    shown->event.nr_encodings != hidden->event.nr_encodings ||
	    shown->event.scale != hidden->event.scale)
		return false;
	return same_code(&shown->event, &hidden->event) ||
	       (shown->event.encodings->core &&
		shown->event.encodings->core == hidden->event.encodings->core &&
		!shown->event.encodings->unsupported &&
		pt_is_generic_twin(plan->catalog, &plan->arena, &plan->formulas->alias_codes,
				   &shown->event, &hidden->event));
}

static void redirect(struct pt_metric *metric, int from, int to)
{
	for (int i = 0; metric && i < metric->nr_operands; i++)
		if (metric->operands[i] == from)
			metric->operands[i] = to;
}

/* Indexes must not change, so the event stays, with nothing to open. */
static void retire(struct pmutab_plan *plan, int index, int successor)
{
	for (int i = 0; i < plan->nr_evsels; i++)
		redirect(plan->evsels[i].formula, index, successor);
	for (int i = 0; i < plan->nr_metrics; i++)
		redirect(plan->metrics[i], index, successor);
	plan->evsels[index].event.nr_encodings = 0;
}

void pt_plan_share_operands(struct pmutab_plan *plan)
{
	const struct pt_evsel *evsels = plan->evsels;

	for (int i = 0; plan->formulas && i < plan->nr_evsels; i++)
		for (int j = 0;
		     evsels[i].hidden && evsels[i].event.nr_encodings && j < plan->nr_evsels; j++)
			if (can_stand_for(plan, &evsels[j], &evsels[i]))
				retire(plan, i, j);
}

int pt_plan_operand(struct pmutab_plan *plan, const char *text, bool hidden)
{
	struct pt_events parsed;
	int ret = parse(plan, text, &parsed);

	if (!ret && parsed.nr != 1)
		ret = pt_fail(-EINVAL, "'%s' names %d events, where one is needed", text,
			      parsed.nr);
	if (!ret)
		ret = find_or_add(plan, &(struct pt_evsel){ *parsed.items, .hidden = hidden });
	free(parsed.items);
	return ret;
}

int pt_plan_add_hidden(struct pmutab_plan *plan, const char *name)
{
	struct pt_events parsed = { 0 };
	int ret = pt_events_parse(plan->catalog, &plan->arena, name, &parsed);

	ret = ret ?: append_evsel(plan, (struct pt_evsel){ *parsed.items, .hidden = true });
	free(parsed.items);
	return ret;
}

int pt_plan_copy_event(struct pmutab_plan *plan, int index)
{
	struct pt_evsel copy = plan->evsels[index];

	copy.hidden = true;
	copy.event.group = 0;
	return append_evsel(plan, copy);
}

static struct pt_metric *shifted_metric(struct pmutab_plan *plan, const struct pt_metric *metric,
					int shift)
{
	struct pt_metric *copy = pt_alloc(&plan->arena, 1, sizeof(*copy));
	int *operands = pt_alloc(&plan->arena, metric->nr_operands, sizeof(*operands));

	if (!copy || !operands)
		return NULL;
	*copy = *metric;
	copy->operands = operands;
	if (copy->beside >= 0)
		copy->beside += shift;
	for (int i = 0; i < metric->nr_operands; i++)
		operands[i] = metric->operands[i] + (metric->operands[i] >= 0 ? shift : 0);
	return copy;
}

static int repeat_for_cgroup(struct pmutab_plan *plan, const struct pmutab_plan *original,
			     const char *cgroup)
{
	int shift = plan->nr_evsels, group_shift = plan->nr_groups, ret = 0;

	plan->nr_groups += original->nr_groups;
	for (int i = 0; ret >= 0 && i < original->nr_evsels; i++) {
		struct pt_evsel evsel = plan->evsels[i];

		evsel.cgroup = cgroup;
		if (evsel.event.group)
			evsel.event.group += group_shift;
		if (evsel.formula) {
			evsel.formula = shifted_metric(plan, evsel.formula, shift);
			if (!evsel.formula)
				return -ENOMEM;
		}
		ret = append_evsel(plan, evsel);
	}
	for (int i = 0; ret >= 0 && i < original->nr_metrics; i++) {
		struct pt_metric *metric = shifted_metric(plan, plan->metrics[i], shift);

		ret = metric ? pt_plan_add_metric(plan, metric) : -ENOMEM;
	}
	return ret < 0 ? ret : 0;
}

int pt_plan_repeat_by_cgroup(struct pmutab_plan *plan, const char *const *cgroups, int nr)
{
	const struct pmutab_plan original = *plan;
	int err = 0;

	for (int i = 0; nr && i < original.nr_evsels; i++)
		plan->evsels[i].cgroup = cgroups[0];
	for (int i = 1; !err && i < nr; i++)
		err = repeat_for_cgroup(plan, &original, cgroups[i]);
	return err;
}

int pt_plan_add_metric(struct pmutab_plan *plan, struct pt_metric *metric)
{
	struct pt_metric **added =
		pt_append_item(&plan->metrics, &plan->nr_metrics, sizeof(struct pt_metric *));

	if (!added)
		return -ENOMEM;
	*added = metric;
	return 0;
}

int pt_plan_note(struct pmutab_plan *plan, const char *fmt, ...)
{
	const char **added, *note;
	char text[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	for (int i = 0; i < plan->nr_notes; i++)
		if (!strcmp(plan->notes[i], text))
			return 0;
	note = pt_strdup(&plan->arena, text);
	added = note ? pt_append(&plan->notes, &plan->nr_notes) : NULL;
	if (!added)
		return -ENOMEM;
	*added = note;
	return 0;
}
