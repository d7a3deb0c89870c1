/* SPDX-License-Identifier: LGPL-2.1-only */
#ifndef PT_REQUEST_H
#define PT_REQUEST_H

#include <pmutab/request.h>

#include "base/arena.h"

struct pt_item {
	enum pmutab_item kind;
	const char *text;
};

struct pmutab_request {
	struct pt_item *items; /* malloc()ed, in the order given */
	int nr_items;
	struct pmutab_saved_event *saved; /* malloc()ed */
	int nr_saved;
	uint64_t flags;
	struct pt_arena arena;
};

/* Adds the events and metrics that a request asks for. */
struct pmutab_plan;
int pt_plan_select(struct pmutab_plan *plan, const struct pmutab_request *request);

/* For a request with saved events: before its metrics are added, and after its ratios. */
int pt_plan_add_saved(struct pmutab_plan *plan, const struct pmutab_request *request);
int pt_plan_finish_saved(struct pmutab_plan *plan, const struct pmutab_request *request);
/* Adds the saved events that are metrics, where the counts cannot give those. */
int pt_plan_add_printed(struct pmutab_plan *plan, const struct pmutab_request *request);
bool pt_has_saved_metrics(const struct pmutab_request *request);

#endif /* PT_REQUEST_H */
