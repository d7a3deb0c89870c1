/* SPDX-License-Identifier: LGPL-2.1-only */
/* One process's results: what they hold, where they go, and what they say. */
#ifndef PT_REGION_RESULTS_H
#define PT_REGION_RESULTS_H

#include <limits.h>
#include <time.h>

#include <pmutab/region.h>
#include <pmutab/session.h>

#include "api/region_table.h"
#include "base/rows.h"

/* Calls that leave no mark on any region. */
enum pt_refusal {
	PT_BAD_NAME,
	PT_TOO_DEEP,
	PT_TOO_MANY,
	PT_INTERRUPTED,
	PT_NO_MEMORY,
	PT_NR_REFUSALS
};

/* A forked worker's are in memory that it shares with its parent. */
struct pt_results {
	pid_t pid;
	pid_t parent; /* 0 unless the process was forked after it loaded the library */
	struct pt_region_table *tables; /* of the threads that live and that ended, newest first */
	uint64_t plan_id;
	uint64_t refused[PT_NR_REFUSALS];
	bool is_final; /* they have been written for the last time, or someone is doing that */
	struct pt_results *next; /* among the workers */

	/* What has been written so far. */
	uint64_t written_id;
	int nr_writes;
	struct timespec file_time;
	ino_t file_inode;
	int nr_suffixes; /* the times that the file's name was taken, and .PID was added */
};

/* What the environment says. */
struct pt_region_settings {
	struct pmutab_catalog *catalog;
	struct pmutab_plan *plan;
	uint64_t plan_id; /* the same for plans whose snapshots mean the same */
	const char *team; /* patterns of names, or NULL */

	const char *folder, *pattern; /* of PMUTAB_OUTPUT; NULL for standard error */
	enum pt_format format;
	int rank; /* -1 outside MPI */
	char host[HOST_NAME_MAX + 1];
	struct timespec load_time; /* by the clock of files */
	struct pt_arena arena;
};

/* region_settings.c. A setting that can be done without is reported, and is no error. */
int pt_region_settings_read(struct pt_region_settings *settings);
void pt_region_settings_free(struct pt_region_settings *settings);
bool pt_region_is_team(const struct pt_region_settings *settings, const char *name);

/* region_output.c. Prints a line on standard error. */
__printf(1, 2) void pt_region_warn(const char *fmt, ...);

/* A copy of the results that no thread is adding to. */
struct pt_region_report {
	const struct pt_region_settings *settings;
	struct pt_results *results;
	const struct pt_region_table *tables;
	uint64_t cpu_time; /* of the whole process, or 0 */
	bool is_final; /* so a region that is open now will never end */
};

/* Writes the results where the settings say, unless they have not changed since the last time. */
int pt_region_output(const struct pt_region_report *report);

/* region_report.c */
int pt_region_print(const struct pt_region_report *report, FILE *stream);
int pt_region_get_totals(const struct pmutab_plan *plan, struct pt_region *region,
			 struct pmutab_region_totals *totals);

#endif /* PT_REGION_RESULTS_H */
