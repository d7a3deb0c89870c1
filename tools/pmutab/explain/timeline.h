/* SPDX-License-Identifier: GPL-2.0-only */
/* When the command's threads ran, waited for a CPU, or were blocked. Times are in nanoseconds. */
#ifndef PMUTAB_EXPLAIN_TIMELINE_H
#define PMUTAB_EXPLAIN_TIMELINE_H

#include "hotspots/profile.h"

/* The waits that began at one stack. */
struct wait {
	uint64_t key; /* the node of the stack */
	double blocked; /* the threads' time, while another thread ran */
	double idle; /* the time in which no thread could run, and that one of these waits ended */
	double overlapped; /* further such time within these waits, that other waits ended */
};

struct timeline {
	double busy; /* at least one thread ran */
	double idle; /* every thread was blocked */
	double queued; /* threads could run, but other programs had the CPUs */
	double running; /* summed over threads */
	double blocked; /* summed over threads, while another thread ran */
	double brief; /* of @running, the part of the threads that each ran for a few milliseconds */
	size_t nr_brief;
	size_t nr_idle; /* the stretches that @idle is made of */
	bool is_threaded; /* two threads could run at the same time, for a good part of the run */
	bool incomplete;
	/* Only some waits may have a stack. Those stand for the short ones that have none. */
	struct pt_hash waits;
	double unexplained; /* the idle time of long waits with no stack */

	struct step *steps;
	size_t nr_steps;
};

/* A record of a switch, a fork, an exec or an exit; others are ignored. */
void timeline_add_record(struct timeline *t, const struct reader *reader, struct record *record);
/* A sample of a context switch. */
void timeline_add_sample(struct timeline *t, const struct sample *sample, uint32_t node);
/* @end is when the recording was interrupted, or 0 if the command ended by itself. */
void timeline_finish(struct timeline *t, uint64_t end);
void timeline_free(struct timeline *t);

#endif
