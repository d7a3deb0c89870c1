/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether an event opens here, found by opening it. */
#ifndef PMUTAB_LIST_PROBE_H
#define PMUTAB_LIST_PROBE_H

#include "catalog/event.h"

/* A CPU is tried first because the first event on any task waits out an RCU grace period. */
enum probe_reach {
	PROBE_CPU,
	PROBE_TASK,
	PROBE_USER,
};

struct prober {
	struct pmutab_catalog *catalog;
	struct pt_arena *arena;

	/* Private. */
	enum probe_reach reach;
	const char *denials[2]; /* of a task's event, and of a CPU's */
	const struct pt_pmu *held_pmu;
	int held_fd;
};

/* Gives NULL if the event opens, and otherwise why not. */
const char *probe(struct prober *prober, const struct pt_encoding *encoding);
/* The same for all its encodings. Under --sysroot, only what sysfs rules out is found. */
const char *probe_event(struct prober *prober, const struct pt_event *event);
void prober_close(struct prober *prober);

#endif /* PMUTAB_LIST_PROBE_H */
