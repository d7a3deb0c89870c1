// SPDX-License-Identifier: GPL-2.0-only
/*
 * How often each event happens. pmu.py writes $PMU_PROFILE: a factor for the
 * events that it leaves out, then lines of unit, config, extra MSR and rate.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "model.h"

#define MAX_PLANTED 4096

static struct planted {
	unsigned int unit;
	uint64_t config, extra;
	double rate;
} planted[MAX_PLANTED];
static int nr_planted;
static double others;

void profile_refresh(void)
{
	/* It stays open, so that a new profile cannot get its inode. */
	static FILE *file;
	const char *path = getenv("PMU_PROFILE");
	struct stat status;

	if (file && !fstat(fileno(file), &status) && status.st_nlink)
		return;
	if (file)
		fclose(file);
	file = path ? fopen(path, "r") : NULL;
	if (!file || fscanf(file, "%lf", &others) != 1)
		err(1, "$PMU_PROFILE");
	for (nr_planted = 0; nr_planted < MAX_PLANTED; nr_planted++) {
		struct planted *row = &planted[nr_planted];

		if (fscanf(file, "%u %" SCNx64 " %" SCNx64 " %lf", &row->unit, &row->config,
			   &row->extra, &row->rate) != 4)
			return;
	}
	errx(1, "a profile must have fewer than %d events", MAX_PLANTED);
}

/* From 0.001 to 0.101, and changed by any bit. pmu.py has the same function. */
static double arbitrary_rate(enum unit unit, uint64_t config, uint64_t extra)
{
	const uint64_t words[] = { unit, config, extra, 0 };
	uint64_t hash = 1;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return 0.001 + (double)(hash % 1000000) / 1e7;
}

double profile_rate(enum unit unit, uint64_t config, uint64_t extra)
{
	for (const struct planted *row = planted; row < planted + nr_planted; row++) {
		if (row->unit == unit && row->config == config && row->extra == extra)
			return row->rate;
	}
	return others * arbitrary_rate(unit, config, extra);
}
