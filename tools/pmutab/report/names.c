// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/text.h"
#include "names.h"
#include "plan/formula.h"
#include "plan/preset.h"
#include "plan/recorded.h"

#define MODIFIER_LETTERS "ukhGHIDepPSW"
#define X86_UMASK_SHIFT 8

bool is_hybrid_pmu(const char *pmu)
{
	return !pt_casecmp(pmu, "cpu_core") || !pt_casecmp(pmu, "cpu_atom") ||
	       !pt_casecmp(pmu, "cpu_lowpower") || pt_starts_with_any_case(pmu, "armv") ||
	       pt_starts_with_any_case(pmu, "apple_");
}

/* Cuts the modifier letters after the last @mark off @text. */
static const char *cut_letters(char *text, char mark)
{
	char *at = strrchr(text, mark);
	const char *letters = at ? at + 1 + (mark == '/' && at[1] == ':') : NULL;

	if (!letters || letters[strspn(letters, MODIFIER_LETTERS)])
		return NULL;
	*at = '\0';
	return letters;
}

/* Cuts " [PMU]" off @text. Gives that PMU if it takes part in naming the event, or else "". */
static const char *cut_bracketed_pmu(char *text)
{
	char *open = strrchr(text, '['), *close = open ? strchr(open, ']') : NULL;
	const char *pmu;

	if (!close || close[1] || open == text || open[-1] != ' ')
		return "";
	open[-1] = *close = '\0';
	pmu = open + 1;
	return pt_casecmp(pmu, "software") && pt_casecmp(pmu, "tracepoint") ? pmu : "";
}

int split_name(struct pt_arena *arena, const char *name, struct event_name *parts)
{
	char *body = pt_strdup(arena, name);
	const char *outer = NULL;
	char *slash;

	if (!body)
		return -ENOMEM;
	parts->pmu = cut_bracketed_pmu(body);
	slash = strchr(body, '/');
	if (slash)
		outer = cut_letters(slash + 1, '/');
	if (outer) {
		*slash = '\0';
		parts->pmu = body;
		body = slash + 1;
	}
	parts->letters = pt_sprintf(arena, "%s%s", cut_letters(body, ':') ?: "", outer ?: "");
	parts->body = body;
	if (!parts->letters)
		return -ENOMEM;
	parts->without_pmu = strpbrk(body, "=,") ?
				     pt_sprintf(arena, "cpu/%s/%s", body, parts->letters) :
				     pt_sprintf(arena, "%s%s%s", body, *parts->letters ? ":" : "",
						parts->letters);
	return parts->without_pmu ? 0 : -ENOMEM;
}

/* Gives whether @text, which may be NULL, is one event. */
static bool parse_one(struct pmutab_plan *plan, const char *text, struct pt_event *event)
{
	return text && pt_try_event(plan, &plan->arena, text, event);
}

/* A preset that is just one event stands for that event. Other presets are known by name. */
static bool parse_preset(struct pmutab_plan *plan, const struct event_name *parts,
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
	return !pt_casecmp(pmu, "cpu") || is_hybrid_pmu(pmu);
}

/* Leaves the modifiers to the caller. */
static bool identify(struct pmutab_plan *plan, const struct event_name *parts,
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

static int make_event(struct pmutab_plan *plan, const struct event_name *parts,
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

int add_saved_event(struct pmutab_plan *plan, const char *name, bool one_kind_of_core)
{
	struct pt_evsel *evsel = pt_append(&plan->evsels, &plan->nr_evsels);
	struct event_name parts;
	int err;

	if (!evsel)
		return -ENOMEM;
	err = split_name(&plan->arena, name, &parts);
	err = err ?: make_event(plan, &parts, one_kind_of_core, &evsel->event);
	evsel->event.name = name;
	evsel->event.note = NULL;
	return err;
}
