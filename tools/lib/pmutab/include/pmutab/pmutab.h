/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * libpmutab: count PMU events by name.
 *
 * Errors: a function that fails gives a negative errno, and pmutab_error() says why.
 *
 * Threads: a catalog and the sets opened from it are for one thread at a time, which may be any
 * thread. Different catalogs, and sets opened without one, share nothing.
 *
 * Structs that the caller provides begin with their size, so that they can grow. Zero them first.
 */
#ifndef PMUTAB_PMUTAB_H
#define PMUTAB_PMUTAB_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMUTAB_API __attribute__((visibility("default")))

/* How far a value can be trusted. Only the first three have one. Later versions may add more. */
enum pmutab_state {
	PMUTAB_EXACT,
	PMUTAB_SCALED,
	PMUTAB_SUSPECT,
	PMUTAB_NOT_COUNTED,
	PMUTAB_UNSUPPORTED,
	PMUTAB_UNDEFINED,
};

PMUTAB_API const char *pmutab_state_name(enum pmutab_state state);

/* Why the calling thread's last call failed. */
PMUTAB_API const char *pmutab_error(void);

/* The events of one machine: its sysfs first, then the built-in tables. */
struct pmutab_catalog;

struct pmutab_catalog_opts {
	size_t size; /* sizeof(struct pmutab_catalog_opts) */
	const char *sysroot; /* read DIR/sys and DIR/proc */
	const char *cpuid; /* pick the table by CPU identity */
	const char *model; /* or by name */
	const char *event_list; /* or read it from a file of EVENT(name, code) rows */
};

/* @opts may be NULL. */
PMUTAB_API int pmutab_catalog_open(const struct pmutab_catalog_opts *opts,
				   struct pmutab_catalog **catalog);
PMUTAB_API void pmutab_catalog_close(struct pmutab_catalog *catalog);

/* An event on one PMU. */
struct pmutab_event {
	size_t size; /* sizeof(struct pmutab_event) */
	uint64_t type, config, config1, config2, config3; /* as in struct perf_event_attr */
	double scale; /* from a count to @unit */
	char pmu[64];
	char unit[32];
};

/*
 * A name has an encoding for each PMU that it counts on: several on a hybrid CPU. Both functions
 * give the number of encodings, and fill in the one at @index. Looking up a plain name works for
 * any table. Otherwise they give -EOPNOTSUPP if the catalog's machine lacks the PMU or a term.
 */
struct perf_event_attr;

PMUTAB_API int pmutab_lookup(struct pmutab_catalog *catalog, const char *name, int index,
			     struct pmutab_event *event);
PMUTAB_API int pmutab_encode(struct pmutab_catalog *catalog, const char *name, int index,
			     struct perf_event_attr *attr, size_t attr_size);

/* Events, presets and metrics that are counted together. */
struct pmutab_set;

enum pmutab_target {
	PMUTAB_THREAD, /* @id is a thread, or 0 for the caller */
	PMUTAB_PROCESS, /* every thread of process @id, or of the caller's for 0, and what they start */
	PMUTAB_CPU, /* all that runs on CPU @id */
};

enum pmutab_set_flags {
	PMUTAB_RATIOS = 1 << 0, /* add the ratios that the events allow */
	PMUTAB_INHERIT = 1 << 1, /* follow the threads and children that a thread starts */
	PMUTAB_START_ON_EXEC = 1 << 2, /* start when the target next calls exec, if not before */
	PMUTAB_NO_USER_READS = 1 << 3, /* always read by a system call */
};

struct pmutab_set_opts {
	size_t size; /* sizeof(struct pmutab_set_opts) */
	const char *events; /* events and presets, as for 'pmutab stat -e'; or NULL */
	const char *metrics; /* as for 'pmutab stat -M'; or NULL */
	struct pmutab_catalog *catalog; /* must outlive the set; NULL for one of the set's own */
	uint32_t target; /* enum pmutab_target */
	int32_t id;
	uint64_t flags; /* enum pmutab_set_flags */
};

/* The set owns it, and a read replaces it and its strings. Later versions may append members. */
struct pmutab_value {
	const char *name;
	const char *unit; /* "" for a plain count */
	const char *reason; /* why it is not exact; else NULL */
	const char *note; /* something to know, whatever the state; or NULL */
	double value; /* scaled for multiplexing; NaN if the state has no value */
	double coverage; /* the part of the time that was counted, from 0 to 1 */
	uint64_t raw, enabled, running; /* as the kernel counted; times in ns; 0 for a metric */
	enum pmutab_state state;
	int is_metric;
	const char *scope; /* "all", or a label such as "cpu3" */
	const char *cgroup; /* or NULL */
};

/* Opens the set, stopped. A known event that cannot be counted here is no error, but a state. */
PMUTAB_API int pmutab_set_open(const struct pmutab_set_opts *opts, struct pmutab_set **set);
PMUTAB_API void pmutab_set_close(struct pmutab_set *set);

/* Counts add up over starts and stops, until a reset. A forked child gets -ECHILD. */
PMUTAB_API int pmutab_set_start(struct pmutab_set *set);
PMUTAB_API int pmutab_set_stop(struct pmutab_set *set);
PMUTAB_API int pmutab_set_reset(struct pmutab_set *set);

/* Updates the values, running or stopped, and gives their number. */
PMUTAB_API int pmutab_set_read(struct pmutab_set *set);

/* The events in the order given, then the metrics; NULL past the last. */
PMUTAB_API const struct pmutab_value *pmutab_set_value(const struct pmutab_set *set, int index);

/* 1 if the last read took the counters from user space, with no system call; else 0. */
PMUTAB_API int pmutab_set_was_read_in_user_space(const struct pmutab_set *set);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_PMUTAB_H */
