/* SPDX-License-Identifier: LGPL-2.1-only */
/* Whether an event opens on this machine, found by opening it. */
#ifndef PT_PROBER_H
#define PT_PROBER_H

#include "plan/probe.h"

#define PT_USER_ONLY (PT_EXCLUDE_KERNEL | PT_EXCLUDE_HV | PT_LEVELS_GIVEN)

/* Start with the target and zeros, and end with pt_prober_close(). */
struct pt_prober {
	/* What will be counted. With NULL, the question is whether the caller can count it at all. */
	const struct pt_target *target;

	/* What pt_prober_learn_rights() found: 0, or the kernel's error. */
	int denial, kernel_denial;

	/* Private. */
	bool knows_rights, cpus_denied, holds;
	int held_fd;
	const char *denial_reasons[2]; /* for a task, and for a whole CPU */
};

/* The first two arguments of perf_event_open(). */
struct pt_spot {
	pid_t pid;
	int cpu;
};

void pt_prober_close(struct pt_prober *prober);
void pt_prober_learn_rights(struct pt_prober *prober);

/* Where to try an event: with the rights that the target needs, on a CPU that its PMU serves. */
struct pt_spot pt_prober_spot(const struct pt_prober *prober, const struct pt_encoding *encoding);

/* Gives 0 if the event opens, or the error. Drops exclude_guest where the driver refuses that. */
int pt_prober_open(struct pt_prober *prober, struct pt_event *event,
		   const struct pt_encoding *encoding);
/* The reason for an error from pt_prober_open(). It is never freed. */
const char *pt_prober_explain(struct pt_prober *prober, const struct pt_encoding *encoding,
			      int err);

/*
 * Gives NULL if an event can be counted, be it only in user space, and otherwise why not.
 * @event may be NULL, for one with no modifiers.
 */
const char *pt_probe(struct pt_prober *prober, const struct pt_event *event,
		     const struct pt_encoding *encoding);

static inline bool pt_is_denial(int err)
{
	return err == -EACCES || err == -EPERM || err == -ENOSYS;
}

#endif /* PT_PROBER_H */
