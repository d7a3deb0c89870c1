/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides whether the threads that use a line want the same bytes of it. */
#ifndef C2C_ANALYSIS_VERDICT_H
#define C2C_ANALYSIS_VERDICT_H

#include "perfdata/tasks.h"

struct touch_key {
	uint32_t line, thread;
	uint32_t offset, size; /* the size is 0 if the hardware did not give it */
};

/* One thread's samples at one place in a line. */
struct touch {
	struct touch_key key;
	uint64_t samples, writes;
	uint64_t transfers; /* loads served from another core's cache */
	uint64_t first, last;
	bool in_libc; /* the first sample was of the C library's code */
	bool in_mutex; /* the C library's mutex functions read these bytes */
	bool exchanges; /* some sample was of a swap, with which locks are taken */
	bool only_nil_checks; /* so the thread fetches the line, but has no use for these bytes */
};

enum sharing {
	SHARING_NONE,
	SHARING_FALSE,
	SHARING_TRUE,
	SHARING_MIXED,
	SHARING_UNKNOWN,
};

struct verdict {
	enum sharing sharing;
	size_t nr_threads;
	/* Samples that conflict with another thread's over other bytes, and over the same. */
	uint64_t false_weight, true_weight;
	/* The two offsets with the most false sharing between them, in order; equal if none. */
	uint32_t apart[2];
	size_t nr_owners; /* the most threads at one time that each write bytes of their own */
	bool by_nil_checks; /* Go's nil checks take part in the false sharing */
	bool writes_inferred;
	bool writers_share; /* the sharing is false for the readers, but true among the writers */
	bool between_elements; /* of a sum of lines, where @apart then means nothing */
};

struct judging {
	const struct tasks *tasks;
	/* The hardware saw the line move, so threads need not be sampled at the same time. */
	bool moved;
	/* No write was sampled, yet there were some: take the loads that saw them instead. */
	bool infer_writes;
	/* Samples are few at bytes that are quick to reach, and plain stores have hardly any. */
	bool timer;
};

/* The touches must be sorted by thread. */
struct verdict judge(const struct touch *touches, size_t count, const struct judging *how);
enum sharing sharing_by_weight(uint64_t false_weight, uint64_t true_weight);

#endif
