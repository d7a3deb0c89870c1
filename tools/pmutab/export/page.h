/* SPDX-License-Identifier: GPL-2.0-only */
/* The collector's state in Prometheus's text format. */
#ifndef PMUTAB_EXPORT_PAGE_H
#define PMUTAB_EXPORT_PAGE_H

#include "collector.h"

struct page {
	struct pt_strbuf text;

	/* Private. */
	struct series *events, *metrics;
	int nr_unsupported;
	struct pt_strbuf place;
	struct pt_arena arena;
};

int page_init(struct page *page, const struct pmutab_plan_info *plan);
int page_render(struct page *page, const struct collector *collector);
void page_free(struct page *page);

#endif /* PMUTAB_EXPORT_PAGE_H */
