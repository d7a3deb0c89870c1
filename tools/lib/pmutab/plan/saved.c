// SPDX-License-Identifier: LGPL-2.1-only
/*
 * From the name that a count was saved under, back to the event. One that the catalog does not
 * know, since it was counted on another machine, keeps its name and modifiers and has no code.
 */
#include <math.h>

#include "base/event_name.h"
#include "base/text.h"
#include "plan/bind.h"
#include "plan/preset.h"
#include "plan/recorded.h"
#include "plan/request.h"

#define X86_UMASK_SHIFT 8
/* A scale that is worked out from one row is no surer than this. */
#define SCALE_TOLERANCE 0.01

/* Gives whether @text, which may be NULL, is one event. */
static bool parse_one(struct pmutab_plan *plan, const char *text, struct pt_event *event)
{
	return text && pt_try_event(plan, &plan->arena, text, event);
}

/* A preset that is just one event stands for that event. Other presets are known by name. */
static bool parse_preset(struct pmutab_plan *plan, const struct pt_event_name *parts,
			 struct pt_event *event)
{
	struct pt_formula formula;
	struct pt_preset preset;

	if (pt_preset_find(plan->catalog, &plan->arena, parts->body, &preset) || !preset.formula ||
	    pt_formula_parse(&plan->arena, preset.formula, NULL, NULL, &formula) ||
	    formula.nr_nodes != 1 || formula.nodes->op != PT_OP_NAME)
		return false;
	return parse_one(plan, formula.nodes->text, event) && !event->preset;
}

/* Without the PMU's format files, the two terms that every PMU lays out alike can still be read. */
static const char *as_raw_code(struct pt_arena *arena, const char *terms)
{
	char *rest = pt_strdup(arena, terms);
	uint64_t event = 0, umask = 0;

	while (rest) {
		char *value = strsep(&rest, ",");
		const char *key = strsep(&value, "=");
		bool is_umask = !pt_casecmp(key, "umask");

		if (!pt_casecmp(key, "period"))
			continue;
		if (!value ||
		    (!is_umask && pt_casecmp(key, "event") && pt_casecmp(key, "config")) ||
		    !pt_parse_u64(value, is_umask ? &umask : &event))
			return NULL;
	}
	if (umask && (event | umask) > UINT8_MAX)
		return NULL;
	return pt_sprintf(arena, "r%llx", (unsigned long long)(event | umask << X86_UMASK_SHIFT));
}

static bool is_core_pmu(const char *pmu)
{
	return !pt_casecmp(pmu, "cpu") || pt_is_hybrid_pmu(pmu);
}

/* Leaves the modifiers to the caller. */
static bool identify(struct pmutab_plan *plan, const struct pt_event_name *parts,
		     struct pt_event *event)
{
	bool has_terms = strpbrk(parts->body, "=,") != NULL;
	const char *whole = pt_sprintf(&plan->arena, "%s/%s/", parts->pmu, parts->body);

	if (!*parts->pmu)
		return parse_one(plan, parts->body, event) &&
		       (!event->preset || parse_preset(plan, parts, event));
	/* Terms are only encoded where the PMU is there. */
	if (parse_one(plan, whole, event) && (!has_terms || !event->encodings->unsupported))
		return true;
	if (!is_core_pmu(parts->pmu))
		return false;
	return parse_one(plan, has_terms ? as_raw_code(&plan->arena, parts->body) : parts->body,
			 event) &&
	       !event->preset;
}

static int make_event(struct pmutab_plan *plan, const struct pt_event_name *parts,
		      bool one_kind_of_core, struct pt_event *event)
{
	const char *like =
		pt_sprintf(&plan->arena, "cycles%s%s", *parts->letters ? ":" : "", parts->letters);
	struct pt_event modified;

	if (!parse_one(plan, like, &modified))
		return pt_fail_within(-EINVAL, "%s", parts->body);
	if (!identify(plan, parts, event)) {
		*event = modified;
		event->symbol = parts->body;
		event->encodings->type = PERF_TYPE_MAX;
		event->encodings->source = PT_SOURCE_TERMS;
		event->encodings->config[0] = 0;
		event->encodings->unsupported = "it was counted elsewhere";
		if (*parts->pmu && !is_core_pmu(parts->pmu)) {
			event->encodings->core = NULL;
			event->nr_encodings = 1;
		}
	}
	event->modifiers = modified.modifiers;
	event->suffix = modified.suffix;
	if (one_kind_of_core) {
		event->encodings->pmu_name = parts->pmu;
		event->nr_encodings = 1;
	}
	return 0;
}

/* The scales that the kernel gives these units wherever it uses them. */
static double scale_of(const struct pmutab_saved_event *saved, const struct pt_event *event)
{
	static const struct {
		char unit[8];
		double scale;
	} usual[] = { { "msec", 1e-6 }, { "Joules", 0x1p-32 }, { "MiB", 0x1p-14 } };

	if (event->scale != 1)
		return event->scale;
	if (saved->scale > 0 && fabs(saved->scale - 1) > SCALE_TOLERANCE)
		return saved->scale;
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (!pt_casecmp(saved->unit, usual[i].unit))
			return usual[i].scale;
	return 1;
}

static int add_event(struct pmutab_plan *plan, const struct pmutab_saved_event *saved)
{
	bool is_metric = saved->flags & PMUTAB_SAVED_METRIC;
	struct pt_evsel *evsel = pt_append(&plan->evsels, &plan->nr_evsels);
	/* A formula that names the metric must not find the event that holds its value. */
	const char *name = is_metric ? pt_sprintf(&plan->arena, "printed_%d", plan->nr_evsels) :
				       pt_strdup(&plan->arena, saved->name);
	struct pt_event *event = evsel ? &evsel->event : NULL;
	struct pt_event_name parts;
	int err;

	if (!event || !name)
		return -ENOMEM;
	err = pt_split_event_name(&plan->arena, name, &parts) ?:
		      make_event(plan, &parts, saved->flags & PMUTAB_SAVED_ONE_CORE, event);
	evsel->hidden = is_metric;
	event->name = name;
	event->group = saved->group;
	event->scale = scale_of(saved, event);
	event->unit = pt_strdup(&plan->arena, saved->unit);
	event->note = *saved->note ? pt_strdup(&plan->arena, saved->note) : NULL;
	return err ?: !event->unit || (*saved->note && !event->note) ? -ENOMEM : 0;
}

int pt_plan_add_saved(struct pmutab_plan *plan, const struct pmutab_request *request)
{
	int err = pt_plan_formulas(plan) ? 0 : -ENOMEM;

	if (!err)
		plan->formulas->recorded = true;
	for (int i = 0; i < request->nr_saved && !err; i++)
		err = add_event(plan, &request->saved[i]);
	return err;
}
