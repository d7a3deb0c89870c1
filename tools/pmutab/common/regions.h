/* SPDX-License-Identifier: GPL-2.0-only */
/* The regions that processes have written, gathered to be merged and printed. */
#ifndef PMUTAB_COMMON_REGIONS_H
#define PMUTAB_COMMON_REGIONS_H

#include "base/hash.h"
#include "base/region_rows.h"
#include "common/results.h"

/* A count row of a region. Its strings are copied. */
struct region_row {
	const char *name, *unit, *scope;
	struct pmutab_count count;
	uint64_t elapsed, calls;
	const char *region, *note;
	int run;
	int output; /* numbers the files, so that their rows stay apart */
	/* Gives the text of another column, or NULL. It lasts until the next call. */
	const char *(*field)(void *reader, const char *column);
	void *reader;
};

/* Zeroed, it is empty. */
struct region_set {
	int nr_shares;

	/* Private. */
	struct region_share *shares; /* numbered as their keys are */
	struct region_event *events;
	int nr_events, nr_runs;
	size_t nr_counts;
	struct pt_pool keys, regions, texts;
	struct pt_hash first_events;
	struct pt_strbuf key;
};

int region_set_add(struct region_set *set, const struct region_row *row);

enum region_flags {
	REGIONS_APART = 1 << 0, /* print each thread, process and run on its own */
	REGIONS_THREADS = 1 << 1, /* and include the threads */
	REGIONS_RANGES = 1 << 2, /* show ranks and ranges, even for one process */
};

/* Adds the events to @request, which has the metrics. Regions come in the order of their first rows. */
int region_set_print(struct region_set *set, struct pmutab_catalog *catalog,
		     struct pmutab_request *request, struct results *results, unsigned int flags);
void region_set_free(struct region_set *set);

#endif /* PMUTAB_COMMON_REGIONS_H */
