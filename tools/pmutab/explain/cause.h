/* SPDX-License-Identifier: GPL-2.0-only */
/* The bottlenecks that can be named, and what to try for each. */
#ifndef PMUTAB_EXPLAIN_CAUSE_H
#define PMUTAB_EXPLAIN_CAUSE_H

enum cause_id {
	NO_CAUSE,
	/* From stacks. */
	SLEEPING,
	WAITING_FOR_IO,
	WAITING,
	LOCK_CONTENTION,
	LOCKING,
	PAGE_FAULTS,
	SYSTEM_CALLS,
	ALLOCATION,
	COPYING,
	STRING_SCANNING,
	FORMATTING,
	EXCEPTIONS,
	MATH_FUNCTIONS,
	SHORT_TASKS,
	/* From c2c, the loops and the build. */
	FALSE_SHARING,
	TRUE_SHARING,
	DIVISION,
	DEPENDENCY_CHAIN,
	UNOPTIMISED,
	/* From counters. */
	MEMORY_BOUND,
	CACHE_BOUND,
	STORE_BOUND,
	BRANCH_MISPREDICTS,
	MACHINE_CLEARS,
	FRONTEND_BOUND,
	MICROCODE,
	CORE_BOUND,
	BACKEND_BOUND,
	SMT_CONTENTION,
	NR_CAUSES,
	/* A wait for the program's own threads or children, which is no bottleneck of its own. */
	JOINING = NR_CAUSES,
};

struct cause_text {
	const char *name; /* scripts rely on it */
	const char *title;
	const char *advice;
};

extern const struct cause_text cause_texts[NR_CAUSES];

/* What time in a library function means, when it runs there or when it is blocked there. */
enum cause_id cause_of_running(const char *symbol);
enum cause_id cause_of_blocking(const char *symbol);
/* PAGE_FAULTS or SYSTEM_CALLS, if this is where the kernel takes one. */
enum cause_id cause_of_kernel_entry(const char *symbol);
/* Of a node of the topdown tree. One that says no more than its parent has none. */
enum cause_id cause_of_node(const char *name);

#endif
