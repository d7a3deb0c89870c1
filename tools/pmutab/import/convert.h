/* SPDX-License-Identifier: GPL-2.0-only */
/* From one architecture's folders to models in the store. */
#ifndef IMPORT_CONVERT_H
#define IMPORT_CONVERT_H

#include "source.h"
#include "store.h"

struct totals {
	int models, core_events, uncore_events, metrics;
};

int convert_arch(const struct source *source, const char *arch, struct store *store,
		 struct totals *totals);

#endif /* IMPORT_CONVERT_H */
