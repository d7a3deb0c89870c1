/* SPDX-License-Identifier: LGPL-2.1-only */
/* What the files of the libpfm4 layer share. All of it is used under the library's lock. */
#ifndef PFM_H
#define PFM_H

#include <pthread.h>
#include <stdbool.h>

#include <pmutab/names.h>

#include "include/perfmon/pfmlib_perf_event.h"

#if defined(__x86_64__) || defined(__i386__)
#define IS_X86 true
#else
#define IS_X86 false
#endif

#define MAX_CORES 4 /* libpfm4's own numbers for core PMUs start after these */
#define MAX_NAME 1024

struct pmu {
	pfm_pmu_t id;
	const char *name, *description;
	struct pmutab_core core; /* zero unless it is a kind of core */
	int first_event, nr_events;
};

/* pmutab's "inst_retired.any_p" is libpfm4's event INST_RETIRED with the unit mask ANY_P. */
struct umask {
	char *name, *description;
};

struct event {
	const struct pmu *pmu;
	char *name, *description;
	struct umask *umasks;
	int nr_umasks;
};

struct library {
	pthread_mutex_t lock;
	struct pmutab_catalog *catalog; /* NULL before pfm_initialize() */
	struct pmu pmus[MAX_CORES + 2]; /* the cores, then "perf" and "perf_raw" */
	int nr_cores;
	/* Each PMU's events in turn, then the other names that the program has asked for. */
	struct event *events;
	int nr_events;
};

extern struct library library;

static inline struct pmu *generic_pmu(void)
{
	return &library.pmus[library.nr_cores];
}

static inline struct pmu *raw_pmu(void)
{
	return &library.pmus[library.nr_cores + 1];
}

/* Takes the lock if it gives PFM_SUCCESS. leave() drops it and gives @result. */
int enter(void);
int leave(int result);

/* Whether the size that a caller gave for its struct is one that we can fill. */
static inline bool size_fits(size_t given, size_t size)
{
	return !given || given >= size;
}

/* The index of the event that @name starts with, or -1. @pmu may be NULL. */
int find_event(const struct pmu *pmu, const char *name);
/* The same, but adds the event if it is new. */
int intern_event(const struct pmu *pmu, const char *name);

enum modifier_id {
	MOD_USER,
	MOD_KERNEL,
	MOD_HYPERVISOR,
	MOD_GUEST,
	MOD_HOST,
	MOD_PERIOD,
	MOD_FREQ,
	MOD_PRECISE,
	MOD_EXCLUSIVE,
	MOD_PINNED,
	MOD_CPU,
	NR_OWN_MODIFIERS, /* the rest change the event's code, which is the catalog's work */
	MOD_EDGE = NR_OWN_MODIFIERS,
	MOD_INVERT,
	MOD_THRESHOLD,
	NR_MODIFIERS,
};

struct modifier {
	const char *name, *description;
	pfm_os_t os; /* the first that has it */
	uint64_t max;
};

extern const struct modifier modifiers[NR_MODIFIERS];

/* An event's name, taken apart and looked up. */
struct encoding {
	char name[MAX_NAME]; /* without our own modifiers */
	bool given[NR_OWN_MODIFIERS];
	uint64_t values[NR_OWN_MODIFIERS];
	struct pmutab_event event;
	const struct pmu *pmu;
};

int encode(const char *text, pfm_os_t os, struct encoding *encoding);

#endif /* PFM_H */
