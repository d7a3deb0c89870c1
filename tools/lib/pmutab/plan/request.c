// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>

#include "plan/request.h"

#define LAST_ITEM PMUTAB_PMU_FILTER
#define LAST_FLAG PMUTAB_REQUEST_ROUGH_TIME

int pmutab_request_new(struct pmutab_request **request)
{
	*request = calloc(1, sizeof(**request));
	return *request ? 0 : pt_nomem();
}

void pmutab_request_free(struct pmutab_request *request)
{
	if (!request)
		return;
	free(request->items);
	free(request->saved);
	pt_arena_free(&request->arena);
	free(request);
}

int pmutab_request_add(struct pmutab_request *request, enum pmutab_item item, const char *text)
{
	struct pt_item *added;

	if ((unsigned int)item > LAST_ITEM)
		return pt_fail(-EINVAL, "this library knows no item number %d", item);
	if (!text)
		return pt_fail(-EINVAL, "an item of a request needs a text");
	text = pt_strdup(&request->arena, text);
	added = text ? pt_append(&request->items, &request->nr_items) : NULL;
	if (!added)
		return -ENOMEM;
	*added = (struct pt_item){ item, text };
	return 0;
}

int pmutab_request_add_saved(struct pmutab_request *request, const struct pmutab_saved_event *event)
{
	struct pmutab_saved_event copy, *added;
	int err = pt_copy_opts(&copy, sizeof(copy), event);

	if (err)
		return err;
	if (!copy.name || copy.flags >= 2 * (unsigned int)PMUTAB_SAVED_METRIC)
		return pt_fail(-EINVAL,
			       "a saved event needs a name, and flags that this library knows");
	copy.name = pt_strdup(&request->arena, copy.name);
	copy.unit = pt_strdup(&request->arena, copy.unit ?: "");
	copy.note = pt_strdup(&request->arena, copy.note ?: "");
	added = copy.name && copy.unit && copy.note ?
			pt_append(&request->saved, &request->nr_saved) :
			NULL;
	if (!added)
		return -ENOMEM;
	*added = copy;
	return 0;
}

int pmutab_request_set(struct pmutab_request *request, uint64_t flags)
{
	if (flags >= 2 * (uint64_t)LAST_FLAG)
		return pt_fail(-EINVAL, "a flag is set that is newer than this library");
	request->flags |= flags;
	return 0;
}
