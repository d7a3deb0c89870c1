// SPDX-License-Identifier: LGPL-2.1-only
/* LIKWID's marker calls, mapped onto regions. */
#include <limits.h>

#include <pmutab/region.h>

#include "include/likwid.h"

/* A thread's first region opens its counters, before it takes its first snapshot. */
void likwid_markerInit(void)
{
}

void likwid_markerThreadInit(void)
{
}

/* Reading a region makes it ready, so that its first call is as quick as the others. */
int likwid_markerRegisterRegion(const char *tag)
{
	struct pmutab_region_totals totals = { .size = sizeof(totals) };

	return pmutab_region_read(tag, &totals);
}

int likwid_markerStartRegion(const char *tag)
{
	return pmutab_region_begin(tag);
}

/* LIKWID's regions need not nest. */
int likwid_markerStopRegion(const char *tag)
{
	return pmutab_region_end_any(tag);
}

void likwid_markerGetRegion(const char *tag, int *nr_events, double *events, double *seconds,
			    int *calls)
{
	struct pmutab_region_totals totals = {
		.size = sizeof(totals),
		.values = events,
		.nr_values = nr_events && events && *nr_events > 0 ? *nr_events : 0,
	};

	if (pmutab_region_read(tag, &totals))
		totals = (struct pmutab_region_totals){ 0 };
	if (nr_events)
		*nr_events = (int)totals.nr_values;
	if (seconds)
		*seconds = (double)totals.elapsed / 1e9;
	if (calls)
		*calls = totals.calls < INT_MAX ? (int)totals.calls : INT_MAX;
}

int likwid_markerResetRegion(const char *tag)
{
	return pmutab_region_reset(tag);
}

/* All events are counted all the time, so there is one group, as with a single -g in LIKWID. */
void likwid_markerNextGroup(void)
{
}

void likwid_markerClose(void)
{
	pmutab_region_flush();
}
