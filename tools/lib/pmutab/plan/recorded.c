// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/bind.h"
#include "plan/recorded.h"

#define CORE_PREFIX "cpu/"

const char *pt_modifiers_of(const char *name)
{
	const char *mark = strrchr(name, '/') ?: strrchr(name, ':');

	if (mark && !mark[1 + strspn(mark + 1, "ukhIGHpPSDWebR")])
		return mark + 1;
	return name + strlen(name);
}

bool pt_try_event(struct pmutab_plan *plan, struct pt_arena *arena, const char *text,
		  struct pt_event *event)
{
	bool was_quiet = plan->catalog->no_suggestions;
	struct pt_events parsed = { 0 };
	bool found;

	plan->catalog->no_suggestions = true;
	found = !pt_events_parse(plan->catalog, arena, text, &parsed) && parsed.nr == 1;
	plan->catalog->no_suggestions = was_quiet;
	if (found)
		*event = *parsed.items;
	free(parsed.items);
	return found;
}

int pt_find_by_name(const struct pmutab_plan *plan, const char *name)
{
	for (int i = 0; i < plan->nr_evsels; i++)
		if (!pt_casecmp(plan->evsels[i].event.name, name))
			return i;
	return -ENOENT;
}

/* A name without its modifiers, or the cpu/.../ that perf may or may not print. Gives the length. */
static size_t stem(const char **name)
{
	const char *end = pt_modifiers_of(*name);

	if (pt_starts_with(*name, CORE_PREFIX))
		*name += strlen(CORE_PREFIX);
	if (end > *name && (end[-1] == '/' || end[-1] == ':'))
		end--;
	return end > *name ? (size_t)(end - *name) : 0;
}

static bool same_stem(const char *a, const char *b)
{
	size_t len = stem(&a);

	return len && len == stem(&b) && !pt_ncasecmp(a, b, len);
}

/*
 * Whether one is a generic event for branches, and the other an x86 CPU's own name for it. On Arm
 * and POWER, the event behind the generic name depends on the kernel that counted.
 */
static bool is_branch_twin(struct pmutab_plan *plan, const struct pt_event *a,
			   const struct pt_event *b)
{
	bool a_is_generic = a->encodings->type == PERF_TYPE_HARDWARE;
	const struct pt_encoding *own = a_is_generic ? b->encodings : a->encodings;
	const char *arch = own->core && own->core->model ? pt_model_arch(own->core->model) : NULL;
	struct pt_alias_codes *codes = &plan->formulas->alias_codes;
	struct pt_meaning x, y;

	return arch && !strcmp(arch, "x86") && own->config[0] &&
	       !pt_event_meaning(plan->catalog, &plan->arena, codes, a, &x) &&
	       !pt_event_meaning(plan->catalog, &plan->arena, codes, b, &y) && x.kind == y.kind &&
	       (x.kind == PT_KIND_branches || x.kind == PT_KIND_branch_misses);
}

static bool counts_the_same(struct pmutab_plan *plan, const struct pt_event *saved,
			    const struct pt_event *wanted)
{
	const struct pt_encoding *x = saved->encodings, *y = wanted->encodings;

	/* Without its PMU, an event's terms are left out of its code. */
	if (!wanted->nr_encodings || (y->unsupported && !wanted->symbol) ||
	    saved->nr_encodings != wanted->nr_encodings || strcmp(x->pmu_name, y->pmu_name) != 0)
		return false;
	if (x->type != y->type)
		return pt_is_generic_twin(plan->catalog, &plan->arena, &plan->formulas->alias_codes,
					  saved, wanted) ||
		       is_branch_twin(plan, saved, wanted);
	return saved->scale == wanted->scale && (x->config[0] || x->type < PERF_TYPE_RAW) &&
	       !memcmp(x->config, y->config, sizeof(x->config));
}

static bool same_letters(const char *a, const char *b)
{
	return !a[strspn(a, b)] && !b[strspn(b, a)];
}

/*
 * An ordinary user's counts are all :u, and a formula that names no modifier still means them. So
 * such a name takes any modifiers, unless there is a choice of them.
 */
static int choose(struct pmutab_plan *plan, const char *text, const struct pt_event *wanted)
{
	const char *letters = pt_modifiers_of(text);
	const struct pt_evsel *evsels = plan->evsels;
	bool ambiguous = false;
	int alike = -ENOENT;

	for (int i = 0; i < plan->nr_evsels; i++) {
		if (wanted ? !counts_the_same(plan, &evsels[i].event, wanted) :
			     !same_stem(evsels[i].event.name, text))
			continue;
		if (same_letters(evsels[i].event.suffix, letters))
			return i;
		if (alike < 0)
			alike = i;
		ambiguous |=
			(evsels[alike].event.modifiers ^ evsels[i].event.modifiers) & PT_CONTEXT;
	}
	return *letters || ambiguous ? -ENOENT : alike;
}

int pt_find_recorded(struct pmutab_plan *plan, const char *text)
{
	struct pt_arena scratch = { 0 };
	struct pt_event wanted;
	int found = pt_find_by_name(plan, text);

	if (found < 0)
		found = choose(plan, text, NULL);
	if (found < 0 && pt_try_event(plan, &scratch, text, &wanted))
		found = choose(plan, text, &wanted);
	pt_arena_free(&scratch);
	return found;
}
