/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of 'pmutab doctor' share. */
#ifndef PMUTAB_DOCTOR_H
#define PMUTAB_DOCTOR_H

#include <pmutab/names.h>

#include "base/cpulist.h"
#include "base/rows.h"

enum status {
	STATUS_OK,
	STATUS_NOTE, /* counting works, with a limit that the user can lift */
	STATUS_FAIL,
	STATUS_SKIP,
};

struct doctor {
	struct pmutab_catalog *catalog;
	const char *root; /* NULL for this machine */
	struct pt_arena arena;
	struct pmutab_core *cores;
	int nr_cores;
	const char *no_probes; /* why no hardware counter can be tried, or NULL */
	struct pt_rows rows;
	int nr_failed;
};

/* Prints one check. @fix may be NULL. */
__printf(5, 6) void report(struct doctor *doctor, const char *name, enum status status,
			   const char *fix, const char *fmt, ...);

/*
 * The rest of the first line of a file that starts with @key, past any colon and blanks. It is
 * empty if there is none.
 */
void read_field(const struct doctor *doctor, const char *path, const char *key, char *value,
		size_t size);

/* machine.c */
void check_cpu(struct doctor *doctor);
void check_pmu(struct doctor *doctor);
void check_hypervisor(struct doctor *doctor);
void check_watchdog(struct doctor *doctor);
void check_precise(struct doctor *doctor);

/* access.c. check_access() sets no_probes, so it comes before any check that counts. */
void check_access(struct doctor *doctor);
void check_descriptors(struct doctor *doctor);

/* probe.c */
void check_free_counters(struct doctor *doctor);
void check_user_reads(struct doctor *doctor);
/* Moves to each kind of core in turn. @suffix tells them apart in the names of checks. */
void on_each_core(struct doctor *doctor, const char *name,
		  void (*check)(struct doctor *doctor, const struct pmutab_core *core,
				const char *suffix));

/* module.c */
void check_module(struct doctor *doctor);

/* validate.c */
void check_counting(struct doctor *doctor);
void validate_events(struct doctor *doctor);

/* capture.c. Gives the number of files saved. */
int capture_machine(const char *root, const char *folder);

#endif /* PMUTAB_DOCTOR_H */
