/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers distinct strings from 0, in the order in which they first come. */
#ifndef PMUTAB_REPORT_INDEX_H
#define PMUTAB_REPORT_INDEX_H

#include "base/arena.h"

/* Zeroed, it is empty. */
struct index {
	const char **keys; /* copies, by number */
	int nr;

	/* Private. */
	int *buckets; /* a number plus 1 */
	uint32_t mask;
	struct pt_arena arena;
};

/* Gives the number of @key, which is @index->nr from before the call if it is new. */
int index_add(struct index *index, const char *key);
void index_free(struct index *index);

#endif /* PMUTAB_REPORT_INDEX_H */
