/* SPDX-License-Identifier: LGPL-2.1-only */
/* What the event parser asks of the catalog: from a name to its encodings. */
#ifndef PT_RESOLVE_H
#define PT_RESOLVE_H

#include "catalog/event.h"
#include "catalog/terms.h"

struct pt_resolver {
	struct pmutab_catalog *catalog;
	struct pt_arena *arena;
};

/*
 * Resolves NAME, NAME/TERMS/ or PMU/TERMS/ on every PMU that has it. @terms is NULL without the
 * slashes. Gives -ENOENT, with the nearest names in the message, for an unknown name.
 */
int pt_resolve(const struct pt_resolver *resolver, const char *name, struct pt_terms *terms,
	       struct pt_event *event);

/* Resolves TYPE:CONFIG, the two fields of perf_event_attr. */
int pt_resolve_numbers(const struct pt_resolver *resolver, uint32_t type, uint64_t config,
		       struct pt_event *event);

/* Leaves the message for a name that @pmu lacks, or every PMU if that is NULL. Gives -ENOENT. */
int pt_fail_unknown_event(struct pmutab_catalog *catalog, const char *name, const char *pmu);
/* The same for a model. */
int pt_fail_unknown_model(const char *name);

/* Calls @add for each tracepoint that the two patterns match, in order. */
int pt_tracepoints_find(const char *root, const char *system, const char *name,
			int (*add)(void *context, const char *system, const char *name,
				   uint64_t id),
			void *context);

/* Whether @code is one of Arm's common events, and this core does not implement it. */
bool pt_arm_lacks_event(const struct pt_core *core, uint64_t code);
/* Whether the core has only the list of common events, and sysfs is silent about this one. */
bool pt_arm_cannot_vouch(const struct pt_core *core, uint64_t code);
/* The Arm common event that stands for a generic one, or NULL. */
const char *pt_arm_name_of_generic(const char *generic);

#endif /* PT_RESOLVE_H */
