/* SPDX-License-Identifier: LGPL-2.1-only */
/* An event as the user named it, resolved to what the kernel is given. */
#ifndef PT_EVENT_H
#define PT_EVENT_H

#include <linux/perf_event.h>

#include "catalog/catalog.h"
#include "catalog/generic.h"

enum pt_source {
	PT_SOURCE_GENERIC,
	PT_SOURCE_SYSFS,
	PT_SOURCE_TABLE,
	PT_SOURCE_TERMS, /* a raw code, terms, a tracepoint or a breakpoint */
};

/* The event on one PMU. Hybrid cores and uncore instances give an event several. */
struct pt_encoding {
	const char *pmu_name; /* "cpu", "uncore_imc_3", "software", "tool" */
	struct pt_pmu *pmu; /* NULL for software events, and for a PMU that the machine lacks */
	const struct pt_core *core; /* NULL unless it counts on a core PMU */
	uint32_t type, bp_type;
	uint64_t config[PT_NR_CONFIGS];
	enum pt_source source;
	const char *unsupported; /* why it must not be opened here, or NULL */
};

enum pt_modifier {
	PT_EXCLUDE_USER = 1 << 0,
	PT_EXCLUDE_KERNEL = 1 << 1,
	PT_EXCLUDE_HV = 1 << 2,
	PT_EXCLUDE_HOST = 1 << 3,
	PT_EXCLUDE_IDLE = 1 << 4,
	PT_EXCLUDE_GUEST = 1 << 5,
	PT_PINNED = 1 << 6,
	PT_EXCLUSIVE = 1 << 7,
	PT_LEVELS_GIVEN = 1 << 8, /* the user wrote u, k or h */
	PT_GUEST_GIVEN = 1 << 9, /* or G or H */
	PT_PER_CORE = 1 << 10,
};

/* Operands of a ratio must agree in these modifiers. */
#define PT_CONTEXT \
	(PT_EXCLUDE_USER | PT_EXCLUDE_KERNEL | PT_EXCLUDE_HV | PT_EXCLUDE_HOST | PT_EXCLUDE_IDLE)

struct pt_event {
	const char *name; /* as it is printed */
	const char *symbol; /* the name without PMU, terms or modifiers; or NULL */
	const char *suffix; /* its modifier letters, its group's included */
	struct pt_encoding *encodings;
	int nr_encodings;
	unsigned int modifiers;
	double scale;
	const char *unit; /* "" for a plain count */
	bool per_pkg, snapshot;
	bool preset; /* a PAPI_ name: it has no encodings, and the plan gives it a formula */
	int group; /* events with the same number above 0 were written in one {} */
	const char *note; /* something the user should know, whatever the state */
	const char *doubt; /* why any count of it is suspect, or NULL */
};

struct pt_events {
	struct pt_event *items; /* malloc()ed; all they point to is in the arena */
	int nr, nr_groups;
};

/*
 * Appends the events of an -e argument. A name that nothing here has gives -ENOENT, and a message
 * with the nearest names. A known event that this machine cannot count is no error: its encodings
 * say why.
 */
int pt_events_parse(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *text,
		    struct pt_events *events);

/*
 * What a bare @name means on one PMU: its sysfs file, or else the table's row or the imported
 * event. @core or @pmu may be NULL. Fills @encoding and the event's scale, unit and flags.
 * Gives -ENOENT if there is no such name.
 */
int pt_event_lookup(struct pmutab_catalog *catalog, struct pt_arena *arena,
		    const struct pt_core *core, struct pt_pmu *pmu, const char *name,
		    struct pt_encoding *encoding, struct pt_event *event);

/* Everything in @attr that names the event; the rest is zero. @attr has room for config3. */
union pt_attr {
	struct perf_event_attr attr;
	uint64_t words[17];
};

void pt_event_attr(const struct pt_event *event, const struct pt_encoding *encoding,
		   union pt_attr *out);

/* Fills in a caller's struct, whose size field is set. */
int pt_event_describe(const struct pt_event *found, const struct pt_encoding *encoding,
		      struct pmutab_event *event);

static inline bool pt_event_is(const struct pt_event *event, uint32_t type, uint64_t config)
{
	return event->nr_encodings && event->encodings->type == type &&
	       (uint32_t)event->encodings->config[0] == config;
}

static inline bool pt_event_is_uncore(const struct pt_event *event)
{
	return event->nr_encodings && event->encodings->pmu && event->encodings->pmu->system_wide;
}

#endif /* PT_EVENT_H */
