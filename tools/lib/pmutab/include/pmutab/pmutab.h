/* SPDX-License-Identifier: LGPL-2.1-only */
/* libpmutab: count PMU events by name. */
#ifndef PMUTAB_PMUTAB_H
#define PMUTAB_PMUTAB_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMUTAB_API __attribute__((visibility("default")))

/* How far a value can be trusted. The first three have a value; the others have none. */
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

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_PMUTAB_H */
