/* SPDX-License-Identifier: LGPL-2.1-only */
/* What a thread keeps for its regions while it lives. */
#ifndef PT_REGION_THREAD_H
#define PT_REGION_THREAD_H

#include "api/region_table.h"
#include "session/reader.h"

#define PT_MAX_REGION_DEPTH 4096

struct pt_address_range {
	uintptr_t start, end;
};

struct pt_thread {
	/* Set while it is in a call, and for good once the report has taken its results. */
	int busy;
	size_t depth; /* may pass the limit */
	struct pt_region **guess, *first_guess; /* at the next region to begin */
	const struct pt_pages *pages; /* if one mapped group is all there is to read */
	uint64_t *snapshot;
	size_t snapshot_size; /* in bytes */
	struct pt_region_table *table;
	struct pt_reader reader;
	struct pt_address_range constants; /* where a string can never change */
	struct pt_region *open[PT_MAX_REGION_DEPTH];

	struct pt_counters counters;
	struct pt_arena arena;
	struct pt_thread *next;
};

/* NULL until pt_region_attach(). */
extern __thread struct pt_thread *pt_current;

int pt_region_attach(void);

pt_inline bool pt_thread_claim(struct pt_thread *thread)
{
	return !__atomic_exchange_n(&thread->busy, true, __ATOMIC_ACQUIRE);
}

#endif /* PT_REGION_THREAD_H */
