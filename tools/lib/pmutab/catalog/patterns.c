// SPDX-License-Identifier: LGPL-2.1-only
#include <fnmatch.h>

#include "base/text.h"
#include "catalog/patterns.h"

/* libpfm4 prints raw codes with the user, kernel, interrupt and enable bits set. */
#define X86_CONTROL_BITS 0x530000

void pt_patterns_init(struct pt_patterns *patterns, const struct pmutab_search *search,
		      struct pmutab_catalog *catalog, struct pt_arena *arena)
{
	bool no_suggestions = catalog->no_suggestions;

	*patterns = (struct pt_patterns){ search };
	if (search->flags & PMUTAB_SEARCH_NAMES_ONLY)
		return;
	/* A pattern that is no event is an ordinary one, so its error is of no interest. */
	catalog->no_suggestions = true;
	for (int i = 0; i < search->nr_patterns; i++)
		if (!strpbrk(search->patterns[i], "*?["))
			pt_events_parse(catalog, arena, search->patterns[i], &patterns->spelt);
	catalog->no_suggestions = no_suggestions;
}

bool pt_patterns_want_pmu(const struct pt_patterns *patterns, const char *pmu)
{
	const char *wanted = patterns->search->pmu;

	return !wanted || !fnmatch(wanted, pmu, FNM_CASEFOLD) ||
	       pt_pmu_matches(&(struct pt_pmu){ .name = pmu }, wanted);
}

static bool matches_glob(const struct pmutab_search *search, const char *name)
{
	for (int i = 0; i < search->nr_patterns; i++)
		if (!fnmatch(search->patterns[i], name, FNM_CASEFOLD) ||
		    (search->flags & PMUTAB_SEARCH_WITHIN_NAMES &&
		     strcasestr(name, search->patterns[i])))
			return true;
	return !search->nr_patterns;
}

bool pt_patterns_want_name(const struct pt_patterns *patterns, const char *name)
{
	const struct pt_event *event;

	pt_for_each(event, patterns->spelt.items, patterns->spelt.nr)
		if (event->symbol && !pt_casecmp(event->symbol, name))
			return true;
	return matches_glob(patterns->search, name);
}

/* An alias such as "cs" finds its event. Those of caches, such as "l2", are too short to tell. */
bool pt_patterns_want_generic(const struct pt_patterns *patterns, const char *name)
{
	const struct pt_event *event;
	struct pt_generic generic;

	pt_for_each(event, patterns->spelt.items, patterns->spelt.nr)
		if (event->symbol && pt_generic_find(event->symbol, &generic) &&
		    !strcmp(generic.name, name) &&
		    (generic.type != PERF_TYPE_HW_CACHE || strcmp(event->symbol, event->name) != 0))
			return true;
	return matches_glob(patterns->search, name);
}

/* A raw code, terms, or a name that only another tool has: these find events by their code. */
static bool stands_for_code(const struct pt_event *event, const struct pt_encoding *encoding)
{
	struct pt_table_event row;

	if (encoding->source == PT_SOURCE_GENERIC)
		return false;
	if (encoding->source == PT_SOURCE_TERMS || !event->symbol)
		return true;
	return pt_table_find_any(encoding->core->table, event->symbol, &row) > PT_TABLE_OWN;
}

static bool has_code(const struct pt_encoding *encoding, const uint64_t *config)
{
	uint64_t ignored = pt_core_is_x86(encoding->core) ? X86_CONTROL_BITS : 0;

	return !((encoding->config[0] ^ config[0]) & ~ignored) && encoding->config[1] == config[1];
}

bool pt_patterns_want_code(const struct pt_patterns *patterns, const struct pt_core *core,
			   const uint64_t *config)
{
	const struct pt_encoding *encoding;
	const struct pt_event *event;

	pt_for_each(event, patterns->spelt.items, patterns->spelt.nr)
		pt_for_each(encoding, event->encodings, event->nr_encodings)
			if (encoding->core == core && stands_for_code(event, encoding) &&
			    (!config || has_code(encoding, config)))
				return true;
	return false;
}

static bool is_other_event(const struct pt_patterns *patterns, const char *pattern)
{
	const struct pt_event *event;

	pt_for_each(event, patterns->spelt.items, patterns->spelt.nr)
		if (!strcmp(event->name, pattern))
			return event->nr_encodings &&
			       event->encodings->type != PERF_TYPE_TRACEPOINT;
	return false;
}

bool pt_patterns_want_tracepoints(const struct pt_patterns *patterns)
{
	const struct pmutab_search *search = patterns->search;

	for (int i = 0; i < search->nr_patterns; i++)
		if (strchr(search->patterns[i], ':') &&
		    !is_other_event(patterns, search->patterns[i]))
			return true;
	return search->flags & PMUTAB_SEARCH_TRACEPOINTS ||
	       (search->pmu && !pt_casecmp(search->pmu, "tracepoint"));
}
