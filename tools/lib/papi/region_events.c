// SPDX-License-Identifier: LGPL-2.1-only
/* Which events the regions count. */
#include <stdlib.h>
#include <string.h>

#include "counters.h"
#include "events.h"
#include "regions.h"

#define BASIC_EVENTS "perf::TASK-CLOCK,PAPI_TOT_INS,PAPI_TOT_CYC"
#define DEFAULT_EVENTS BASIC_EVENTS ",PAPI_FP_INS,PAPI_FP_OPS"
#define BLANKS " \t\r\n"

static int add_event(struct region_events *events, const char *name, bool instant)
{
	struct target target = OWN_THREAD;
	const char *spelling;
	char *list;
	int code, err = find_code(name, &code) ?: find_name(code, &spelling);

	for (int i = 0; !err && i < events->nr; i++)
		if (!strcasecmp(name, events->names[i]))
			return PAPI_OK;
	if (err || events->nr == MAX_EVENTS)
		return err ?: PAPI_ECOUNT;
	if (asprintf(&list, "%s%s%s", events->list, events->nr ? "," : "", spelling) < 0)
		return PAPI_ENOMEM;
	target.domain = library.domain;
	target.multiplex = events->multiplex;
	err = counters_try(shared_catalog(), events->multiplex ? spelling : list, &target);
	events->names[events->nr] = err ? NULL : strdup(name);
	if (!events->names[events->nr]) {
		free(list);
		return err ?: PAPI_ENOMEM;
	}
	free(events->list);
	events->list = list;
	events->instant[events->nr++] = instant;
	return PAPI_OK;
}

/* Takes a suffix, and the blanks before it, off the end of @text. */
static bool cut(char *text, const char *suffix)
{
	size_t len = strlen(text);

	if (len < strlen(suffix) || strcasecmp(text + len - strlen(suffix), suffix))
		return false;
	len -= strlen(suffix);
	while (len && strchr(BLANKS, text[len - 1]))
		len--;
	text[len] = '\0';
	return true;
}

/* The length of the first name in a list. A comma between slashes separates terms. */
static size_t first_name(const char *list)
{
	bool in_terms = false;
	size_t len;

	for (len = 0; list[len] && (in_terms || list[len] != ','); len++)
		in_terms ^= list[len] == '/';
	return len;
}

static void add_events(struct region_events *events, const char *list, bool asked_for)
{
	for (size_t len; *(list += strspn(list, "," BLANKS)); list += len) {
		char name[PAPI_HUGE_STR_LEN];
		bool instant;
		int err;

		len = first_name(list);
		snprintf(name, sizeof(name), "%.*s", (int)len, list);
		cut(name, "");
		instant = cut(name, "=instant");
		cut(name, "=delta");
		keep_reason(PAPI_OK, "");
		err = add_event(events, name, instant);
		if (err && asked_for)
			complain("PAPI regions leave out %s: %s", name,
				 *last_reason() && err != PAPI_ECNFLCT ? last_reason() :
									 PAPI_strerror(err));
	}
}

/* A small core may not count floating point, and a region that ran there would be lost. */
static const char *default_events(void)
{
	struct pmutab_core core = { .size = sizeof(core) };

	if (shared_catalog() && pmutab_core_lookup(shared_catalog(), 0, &core) > 1)
		return BASIC_EVENTS;
	return DEFAULT_EVENTS;
}

int choose_region_events(struct region_events *events)
{
	const char *wanted = getenv("PAPI_EVENTS"), *multiplex = getenv("PAPI_MULTIPLEX");

	events->multiplex = multiplex && strcmp(multiplex, "0");
	events->list = strdup("");
	if (!events->list)
		return PAPI_ENOMEM;
	if (wanted && !strcasecmp(wanted, "NONE"))
		return PAPI_OK;
	add_events(events, wanted ?: "", true);
	if (!events->nr)
		add_events(events, default_events(), false);
	if (events->nr)
		return PAPI_OK;
	return explain(PAPI_EPERM, "no event can be counted; run 'pmutab doctor'");
}
