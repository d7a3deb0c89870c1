/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * The regions of PAPI_hl_*. PAPI's file has a record for every call, where pmutab's own regions
 * keep sums, so these read a session directly.
 */
#ifndef PAPI_REGIONS_H
#define PAPI_REGIONS_H

#include "library.h"

/* A region's values are these, and then the events'. */
enum {
	VALUE_CYCLES,
	VALUE_TIME,
	NR_CLOCKS
};

struct region_events {
	char *list; /* for a request */
	char *names[MAX_EVENTS];
	bool instant[MAX_EVENTS]; /* it is reported as it stands, not as a difference */
	int nr;
	bool multiplex;
};

/* Only its thread writes to these lists, but another may read them at exit. */
struct reading {
	struct reading *next;
	long long values[];
};

struct region {
	struct region *next, *parent;
	struct reading *readings, **last_reading;
	const char *name;
	long id;
	bool ended;
	long long values[]; /* at its beginning, until it has ended */
};

struct region_thread {
	struct region_thread *next;
	struct region *regions, **last_region, *innermost;
	long nr_regions;
};

/* From PAPI_EVENTS and PAPI_MULTIPLEX. No events at all means that regions are switched off. */
int choose_region_events(struct region_events *events);
/* Takes PAPI_OUTPUT_DIRECTORY, before the program can change its folder. */
void choose_region_folder(void);
void write_regions(const struct region_events *events, const struct region_thread *threads);
void regions_after_fork(void);

#endif /* PAPI_REGIONS_H */
