// SPDX-License-Identifier: LGPL-2.1-only
#include "base/event_name.h"
#include "base/text.h"

#define MODIFIER_LETTERS "ukhGHIDepPSW"

bool pt_is_hybrid_pmu(const char *pmu)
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

int pt_split_event_name(struct pt_arena *arena, const char *name, struct pt_event_name *parts)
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
