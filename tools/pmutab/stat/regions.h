/* SPDX-License-Identifier: GPL-2.0-only */
/* --regions: the command's own regions, after the totals. */
#ifndef PMUTAB_STAT_REGIONS_H
#define PMUTAB_STAT_REGIONS_H

#include "common/regions.h"
#include "stat/options.h"

/* What the library in the command is told. */
enum region_setting {
	SETTING_SYSROOT,
	SETTING_CPUID,
	SETTING_MODEL,
	SETTING_EVENT_LIST,
	SETTING_METRICS,
	SETTING_METRICS_FILE,
	SETTING_EVENTS,
	SETTING_SIDE,
	SETTING_CPUTYPE,
	SETTING_FORMAT,
	SETTING_OUTPUT,
	NR_SETTINGS
};

/* Zeroed, it is unused, and only regions_free() may be called. */
struct regions {
	const struct stat_options *options;
	const char *settings[NR_SETTINGS]; /* NULL leaves the user's own */
	char *folder;
	const char *inbox; /* in it: a file for each process of this run */
	struct region_set set; /* what those of the runs so far held */
	int nr_files;
	struct pt_arena arena;
};

/* regions.c */
int regions_prepare(struct regions *regions, const struct stat_options *options,
		    const struct pmutab_plan *plan);
/* For the command's process, before its exec. The hooks of --pre and --post are left out. */
void regions_set_environment(void);
/* Asks for the metrics that the command's processes were given. */
int regions_add_metrics(const struct regions *regions, struct pmutab_request *request);
void regions_free(struct regions *regions);

/* region_output.c. Call it after each run that counts, with its number. */
int regions_gather(struct regions *regions, int run);
/* Prints what was gathered. A recording keeps every process and run apart. */
int regions_print(struct regions *regions, struct pmutab_catalog *catalog, struct results *results,
		  bool is_recording);

#endif /* PMUTAB_STAT_REGIONS_H */
