/* SPDX-License-Identifier: GPL-2.0-only */
/* --regions: the command's own regions, after the totals. */
#ifndef PMUTAB_STAT_REGIONS_H
#define PMUTAB_STAT_REGIONS_H

#include "stat/options.h"

/* Makes a folder for the results, and sets the environment up. @folder is malloc()ed. */
int stat_regions_prepare(const struct stat_options *options, char **folder);

/* Prints what each process left in @folder. */
int stat_regions_print(const char *folder, struct results *results);

/* @folder may be NULL. */
void stat_regions_remove(char *folder);

#endif /* PMUTAB_STAT_REGIONS_H */
