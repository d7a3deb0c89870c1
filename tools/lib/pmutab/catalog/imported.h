/* SPDX-License-Identifier: LGPL-2.1-only */
/* What 'pmutab import' stored: descriptions, uncore events and vendor metrics. */
#ifndef PT_IMPORTED_H
#define PT_IMPORTED_H

#include "base/import_file.h"

struct pt_imported;
struct pt_pmu;

/* Strings are never NULL, and last until the file is closed. */
struct pt_imported_event {
	const char *name; /* in lower case */
	/* As in sysfs without the instance number, "uncore_imc"; "" for the one kind of core. */
	const char *pmu;
	bool core;
	const char *terms; /* of an uncore event: "event=0x4,umask=0xf" */
	const char *scale_unit; /* "64Bytes" */
	bool per_pkg, deprecated;
	double latency; /* the vendor's mean retirement latency, in cycles; or 0 */
	const char *topic, *description;
	const char *details; /* the longer description, if there are two */
	const char *compat; /* for pt_imported_compatible() */
};

struct pt_imported_metric {
	const char *name, *formula, *threshold, *description;
	const char *groups; /* separated by semicolons */
	const char *scale_unit; /* "100%" */
	const char *constraint; /* "NO_GROUP_EVENTS" */
	const char *pmu; /* "cpu_core" */
	const char *no_group; /* MetricgroupNoGroup */
	const char *aggregation; /* "PerChip" */
	const char *compat;
};

/* One model's part of the user's file. Gives -ENOENT if nothing was imported for it. */
int pt_imported_open(const char *model, struct pt_imported **imported);
/* As pt_imported_open(), on a file's bytes, which must outlast the result. */
int pt_imported_view(const void *bytes, size_t size, const char *model,
		     struct pt_imported **imported);
void pt_imported_close(struct pt_imported *imported);

/* Each gives false past the last. Events are sorted by name, then PMU. */
bool pt_imported_event(const struct pt_imported *imported, int index,
		       struct pt_imported_event *event);
bool pt_imported_metric(const struct pt_imported *imported, int index,
			struct pt_imported_metric *metric);

/* The index of the first event of that name, in any letter case, or -1. */
int pt_imported_find(const struct pt_imported *imported, const char *name);

/* An SoC's event or metric applies only to a PMU whose identifier file matches its @compat. */
bool pt_imported_compatible(const char *root, const char *pmu, const char *compat);

/* Whether an uncore event counts on @pmu. */
bool pt_imported_is_for(const struct pt_imported_event *event, const struct pt_pmu *pmu);

#endif /* PT_IMPORTED_H */
