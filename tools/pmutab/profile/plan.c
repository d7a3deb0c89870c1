// SPDX-License-Identifier: GPL-2.0-only
/* What to sample, and what to compute from the samples. */
#include <stdlib.h>

#include "profile/profile.h"

/* The counter behind a preset that has only one, or NULL. */
static const char *only_counter(struct named_plan *np, struct pmutab_catalog *catalog,
				const char *preset)
{
	struct pmutab_request *request = NULL;
	const struct pmutab_plan_info *info;
	struct pmutab_plan *plan = NULL;
	const char *name = NULL;

	if (!pmutab_request_new(&request) && !pmutab_request_add(request, PMUTAB_EVENTS, preset) &&
	    !pmutab_plan_build(catalog, request, &plan)) {
		info = pmutab_plan_info(plan);
		if (info->nr_events == 2)
			name = must(
				pt_strdup(&np->arena, info->events[info->events[0]->preset]->name));
	}
	pmutab_plan_free(plan);
	pmutab_request_free(request);
	return name;
}

int named_plan_build(struct named_plan *np, struct pmutab_catalog *catalog,
		     struct pmutab_request *request)
{
	int err = pmutab_request_set(request, PMUTAB_REQUEST_RATIOS | PMUTAB_REQUEST_SPLIT_CORES |
						      PMUTAB_REQUEST_NO_RATIO_GROUPS);
	const struct pmutab_plan_info *info;

	if (!err)
		err = pmutab_plan_build(catalog, request, &np->plan);
	if (err)
		return err;
	info = pmutab_plan_info(np->plan);
	np->names = must(pt_alloc(&np->arena, info->nr_events + 1, sizeof(*np->names)));
	for (int i = 0; i < info->nr_events; i++)
		np->names[i] = info->events[i]->name;
	/* A counter that is a whole preset goes by the name that the user knows. */
	for (int i = 0; i < info->nr_events; i++) {
		const char *counter = info->events[i]->preset ?
					      only_counter(np, catalog, info->events[i]->name) :
					      NULL;

		for (int j = 0; counter && j < info->nr_events; j++)
			if (info->events[j]->hidden && !strcmp(np->names[j], counter))
				np->names[j] = info->events[i]->name;
	}
	return 0;
}

int named_plan_of_recording(struct named_plan *np, struct pmutab_catalog *catalog,
			    const struct profile *p)
{
	struct pmutab_request *request;
	int err = pmutab_request_new(&request), count = 0;

	if (err)
		return err;
	for (size_t i = 0; i < p->nr_events && !err; i++) {
		if (event_is_shown(&p->events[i])) {
			err = pmutab_request_add(request, PMUTAB_EVENTS, p->events[i].name);
			count++;
		}
	}
	if (!err && count > 1 && count < MAX_SAMPLERS)
		err = pmutab_request_set(request, PMUTAB_REQUEST_KEEP_UNKNOWN) ?:
			      named_plan_build(np, catalog, request);
	pmutab_request_free(request);
	return err;
}

void named_plan_free(struct named_plan *np)
{
	pmutab_plan_free(np->plan);
	pt_arena_free(&np->arena);
}
