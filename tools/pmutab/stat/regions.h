/* SPDX-License-Identifier: GPL-2.0-only */
/* --regions: the command's own regions, after the totals. */
#ifndef PMUTAB_STAT_REGIONS_H
#define PMUTAB_STAT_REGIONS_H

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
	enum pt_format format; /* that the processes write in */
	char *folder;
	const char *inbox; /* in it: a file for each process of this run */
	const char *gathered; /* and those of the runs so far, as one file */
	bool any_gathered;
	struct pt_arena arena;
};

/* regions.c */
int regions_prepare(struct regions *regions, const struct stat_options *options,
		    const struct pmutab_plan *plan);
/* For the command's process, before its exec. The hooks of --pre and --post are left out. */
void regions_set_environment(void);
/* Adds the options that give "pmutab report" the same machine and metrics. Gives their end. */
const char **regions_add_options(const struct regions *regions, const char **argv);
void regions_free(struct regions *regions);

/* region_output.c. Call it after each run that counts, with its number. */
int regions_gather(struct regions *regions, int run);
/* Prints what was gathered. A recording keeps every process and run apart. */
int regions_print(struct regions *regions, struct results *results, bool is_recording);

#endif /* PMUTAB_STAT_REGIONS_H */
