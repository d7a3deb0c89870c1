/* SPDX-License-Identifier: LGPL-2.1-only */
/* An event set. Like PAPI, we leave it to the program to use each from one thread at a time. */
#ifndef PAPI_EVENTSET_H
#define PAPI_EVENTSET_H

#include <time.h>

#include "counters.h"

#define MAX_EVENTSETS 65536

/* What happens each time that an event has counted @threshold more. */
struct overflow {
	int threshold; /* 0 for nothing */
	bool in_software;
	long long due; /* in software: the count at the next overflow */
	PAPI_overflow_handler_t handler; /* or NULL, for a histogram: */
	PAPI_sprofil_t *ranges;
	int nr_ranges, flags;
};

struct member {
	int code;
	long long count; /* at the last stop */
	struct overflow overflow;
};

struct eventset {
	struct counters counters; /* without a plan while it is empty, or out of date */
	bool running, has_component, cpu_attached, has_timer;
	bool inherited; /* it was running when this process was forked, and counts the parent */
	int handle, granularity;
	int stop_error; /* of the members' counts */
	struct target target;
	struct member *members;
	int nr_members;
	pid_t creator, starter; /* threads */
	timer_t timer;
};

extern struct eventset *eventsets[MAX_EVENTSETS];

static inline struct eventset *find_eventset(int handle)
{
	return (unsigned int)handle < MAX_EVENTSETS ? eventsets[handle] : NULL;
}

/* Finds a set that may be changed. */
int find_stopped(int handle, struct eventset **set);
/* The place of an event in the set, or -1. */
int find_member(const struct eventset *set, int code);
/* Plans the set afresh. If that fails, the old plan stays. */
int plan_eventset(struct eventset *set);
/* Gives the set the component, and with it the default domain and granularity. */
void assign_component(struct eventset *set);

void destroy_own_eventsets(void);
bool thread_runs_eventset(void);

/* Before the counters start, and after they stop. */
int arm_overflows(struct eventset *set);
void disarm_overflows(struct eventset *set);
/* Takes over @overflow's ranges if it succeeds. */
int set_overflow(int handle, int code, struct overflow overflow);
/* In a signal handler: adds @weight to the histogram at @address. */
void record_address(const struct overflow *overflow, void *address, long long weight);

#endif /* PAPI_EVENTSET_H */
