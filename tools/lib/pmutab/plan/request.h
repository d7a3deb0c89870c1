/* SPDX-License-Identifier: LGPL-2.1-only */
#ifndef PT_REQUEST_H
#define PT_REQUEST_H

#include <pmutab/request.h>

#include "base/arena.h"

struct pt_item {
	enum pmutab_item kind;
	const char *text;
	const char *origin; /* where the text came from, to start a message with; or NULL */
};

struct pmutab_request {
	struct pt_item *items; /* malloc()ed, in the order given */
	int nr_items;
	uint64_t flags;
	struct pt_arena arena;
};

/* Adds the events and metrics that a request asks for. */
struct pmutab_plan;
int pt_plan_select(struct pmutab_plan *plan, const struct pmutab_request *request);

#endif /* PT_REQUEST_H */
