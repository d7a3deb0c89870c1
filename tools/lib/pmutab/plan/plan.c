// SPDX-License-Identifier: LGPL-2.1-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/bind.h"
#include "plan/preset.h"

void pt_plan_init(struct pt_plan *plan, struct pmutab_catalog *catalog)
{
	*plan = (struct pt_plan){ .catalog = catalog };
}

void pt_plan_free(struct pt_plan *plan)
{
	free(plan->events.items);
	free(plan->metrics);
	free(plan->notes);
	pt_arena_free(&plan->arena);
	*plan = (struct pt_plan){ 0 };
}

int pt_plan_choose_core(struct pt_plan *plan, const char *type)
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

/* Takes a copy of @event, which may itself be in the plan. Gives the index. */
static int append_event(struct pt_plan *plan, struct pt_event event)
{
	struct pt_event *added;

	if (plan->events.nr >= PT_MAX_EVENTS)
		return pt_fail(-E2BIG, "more than %d events", PT_MAX_EVENTS);
	added = pt_append(&plan->events.items, &plan->events.nr);
	if (!added)
		return -ENOMEM;
	*added = event;
	return plan->events.nr - 1;
}

static void apply_choices(const struct pt_plan *plan, struct pt_event *event)
{
	if (!(event->modifiers & PT_LEVELS_GIVEN) && plan->default_exclude)
		event->modifiers |= plan->default_exclude | PT_LEVELS_GIVEN;
	for (int i = 0; plan->only_core && i < event->nr_encodings; i++) {
		if (event->encodings[i].core &&
		    !strcmp(event->encodings[i].core->name, plan->only_core)) {
			event->encodings += i;
			event->nr_encodings = 1;
		}
	}
}

/* perf's spelling for one PMU's share of an event. */
static const char *share_name(struct pt_plan *plan, const struct pt_event *event,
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

static int add_shares(struct pt_plan *plan, const struct pt_event *event)
{
	for (int i = 0; i < event->nr_encodings; i++) {
		struct pt_event share = *event;
		int ret;

		share.encodings += i;
		share.nr_encodings = 1;
		share.name = share_name(plan, event, share.encodings);
		ret = share.name ? append_event(plan, share) : -ENOMEM;
		if (ret < 0)
			return ret;
	}
	return 0;
}

/* A preset that this CPU lacks is an unsupported event, and no error. */
static int mark_absent(struct pt_plan *plan, struct pt_event *event, const char *reason)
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

static const struct pt_core *chosen_core(const struct pt_plan *plan)
{
	const struct pt_core *cores;
	int nr = plan->only_core ? pt_catalog_cores(plan->catalog, &cores) : 0;

	for (int i = 0; i < nr; i++)
		if (!strcmp(cores[i].name, plan->only_core))
			return &cores[i];
	return NULL;
}

static int bind_preset(struct pt_plan *plan, int index)
{
	struct pt_event *event = &plan->events.items[index];
	const struct pt_core *cores;
	struct pt_metric *formula;
	struct pt_preset preset;
	int err = pt_preset_find_on(plan->catalog, &plan->arena, event->symbol, chosen_core(plan),
				    &preset);

	if (err)
		return err;
	if (!preset.formula)
		return mark_absent(plan, event, preset.note ?: "this CPU cannot count this preset");
	err = pt_metric_bind(plan, preset.name, preset.formula, event->suffix, &formula);
	event = &plan->events.items[index];
	if (err == -ENOENT)
		return mark_absent(plan, event, pt_strdup(&plan->arena, pmutab_error()));
	if (err)
		return err;
	formula->sums_cores = pt_catalog_cores(plan->catalog, &cores) > 1;
	event->formula = formula;
	event->note = preset.note;
	return 0;
}

/* Gives the index of the event, or of its first share. */
static int add_event(struct pt_plan *plan, const struct pt_event *event, bool may_split)
{
	int index = plan->events.nr, ret;

	if (may_split && event->nr_encodings > 1 &&
	    (event->encodings->core ? plan->split_cores : plan->split_uncore))
		return add_shares(plan, event) ?: index;
	ret = append_event(plan, *event);
	if (ret < 0 || !event->preset)
		return ret;
	ret = bind_preset(plan, index);
	if (ret)
		plan->events.nr = index;
	return ret ?: index;
}

static int parse(struct pt_plan *plan, const char *text, struct pt_events *parsed)
{
	int err;

	*parsed = (struct pt_events){ .nr_groups = plan->events.nr_groups };
	err = pt_events_parse(plan->catalog, &plan->arena, text, parsed);
	plan->events.nr_groups = parsed->nr_groups;
	for (int i = 0; i < parsed->nr; i++)
		apply_choices(plan, &parsed->items[i]);
	return err;
}

int pt_plan_add_events(struct pt_plan *plan, const char *text)
{
	struct pt_events parsed;
	int ret = parse(plan, text, &parsed);

	for (int i = 0; ret >= 0 && i < parsed.nr; i++)
		ret = add_event(plan, &parsed.items[i], true);
	free(parsed.items);
	return ret < 0 ? ret : 0;
}

/* Without its PMU an event's terms are not encoded, so only its name can identify it. */
static bool same_encoding(const struct pt_encoding *a, const struct pt_encoding *b)
{
	return !a->unsupported && !b->unsupported && a->pmu == b->pmu && a->type == b->type &&
	       a->bp_type == b->bp_type && !memcmp(a->config, b->config, sizeof(a->config));
}

static bool same_setting(const struct pt_event *a, const struct pt_event *b)
{
	const unsigned int what_is_counted = PT_CONTEXT | PT_EXCLUDE_GUEST | PT_PER_CORE;

	return !((a->modifiers ^ b->modifiers) & what_is_counted) && !a->filter && !b->filter &&
	       a->cgroup == b->cgroup;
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
static bool same_name(const struct pt_event *known, const struct pt_event *wanted)
{
	return (known->hidden || !wanted->hidden || wanted->preset) &&
	       !pt_casecmp(known->name, wanted->name);
}

static int find_or_add(struct pt_plan *plan, struct pt_event *wanted, bool hidden)
{
	wanted->hidden = hidden;
	for (int i = 0; i < plan->events.nr; i++) {
		struct pt_event *known = &plan->events.items[i];

		if (same_setting(known, wanted) &&
		    (same_name(known, wanted) || same_code(known, wanted))) {
			known->hidden &= hidden;
			return i;
		}
	}
	return add_event(plan, wanted, false);
}

static bool can_stand_for(struct pt_plan *plan, const struct pt_event *shown,
			  const struct pt_event *hidden)
{
	if (shown->hidden || !same_setting(shown, hidden) ||
	    shown->nr_encodings != hidden->nr_encodings || shown->scale != hidden->scale)
		return false;
	return same_code(shown, hidden) ||
	       (shown->encodings->core && shown->encodings->core == hidden->encodings->core &&
		!shown->encodings->unsupported &&
		pt_is_generic_twin(plan->catalog, &plan->arena, &plan->formulas->alias_codes, shown,
				   hidden));
}

static void redirect(struct pt_metric *metric, int from, int to)
{
	for (int i = 0; metric && i < metric->nr_operands; i++)
		if (metric->operands[i] == from)
			metric->operands[i] = to;
}

/* Indexes must not change, so the event stays, with nothing to open. */
static void retire(struct pt_plan *plan, int index, int successor)
{
	for (int i = 0; i < plan->events.nr; i++)
		redirect(plan->events.items[i].formula, index, successor);
	for (int i = 0; i < plan->nr_metrics; i++)
		redirect(plan->metrics[i], index, successor);
	plan->events.items[index].nr_encodings = 0;
}

void pt_plan_share_operands(struct pt_plan *plan)
{
	const struct pt_event *events = plan->events.items;

	for (int i = 0; plan->formulas && i < plan->events.nr; i++)
		for (int j = 0; events[i].hidden && events[i].nr_encodings && j < plan->events.nr;
		     j++)
			if (can_stand_for(plan, &events[j], &events[i]))
				retire(plan, i, j);
}

int pt_plan_operand(struct pt_plan *plan, const char *text, bool hidden)
{
	struct pt_events parsed;
	int ret = parse(plan, text, &parsed);

	if (!ret && parsed.nr != 1)
		ret = pt_fail(-EINVAL, "'%s' names %d events, where one is needed", text,
			      parsed.nr);
	if (!ret)
		ret = find_or_add(plan, parsed.items, hidden);
	free(parsed.items);
	return ret;
}

int pt_plan_copy_event(struct pt_plan *plan, int index)
{
	struct pt_event copy = plan->events.items[index];

	copy.hidden = true;
	copy.group = 0;
	return append_event(plan, copy);
}

static struct pt_metric *shifted_metric(struct pt_plan *plan, const struct pt_metric *metric,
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

static int repeat_for_cgroup(struct pt_plan *plan, const struct pt_plan *original,
			     const char *cgroup)
{
	int shift = plan->events.nr, group_shift = plan->events.nr_groups, ret = 0;

	plan->events.nr_groups += original->events.nr_groups;
	for (int i = 0; ret >= 0 && i < original->events.nr; i++) {
		struct pt_event event = plan->events.items[i];

		event.cgroup = cgroup;
		if (event.group)
			event.group += group_shift;
		if (event.formula) {
			event.formula = shifted_metric(plan, event.formula, shift);
			if (!event.formula)
				return -ENOMEM;
		}
		ret = append_event(plan, event);
	}
	for (int i = 0; ret >= 0 && i < original->nr_metrics; i++) {
		struct pt_metric *metric = shifted_metric(plan, plan->metrics[i], shift);

		ret = metric ? pt_plan_add_metric(plan, metric) : -ENOMEM;
	}
	return ret < 0 ? ret : 0;
}

int pt_plan_repeat_by_cgroup(struct pt_plan *plan, const char *const *cgroups, int nr)
{
	const struct pt_plan original = *plan;
	int err = 0;

	for (int i = 0; nr && i < original.events.nr; i++)
		plan->events.items[i].cgroup = cgroups[0];
	for (int i = 1; !err && i < nr; i++)
		err = repeat_for_cgroup(plan, &original, cgroups[i]);
	return err;
}

int pt_plan_add_metric(struct pt_plan *plan, struct pt_metric *metric)
{
	struct pt_metric **added =
		pt_append_item(&plan->metrics, &plan->nr_metrics, sizeof(struct pt_metric *));

	if (!added)
		return -ENOMEM;
	*added = metric;
	return 0;
}

int pt_plan_note(struct pt_plan *plan, const char *fmt, ...)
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
