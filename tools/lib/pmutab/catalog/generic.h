/* SPDX-License-Identifier: LGPL-2.1-only */
/* The events that the perf ABI itself names, on every CPU. */
#ifndef PT_GENERIC_H
#define PT_GENERIC_H

#include "base/base.h"

#define PT_GENERIC_NAME_MAX 32

/* Values that the tool measures itself. Their type is PT_TYPE_TOOL. */
enum pt_tool_event {
	PT_TOOL_DURATION_TIME,
	PT_TOOL_USER_TIME,
	PT_TOOL_SYSTEM_TIME,
	PT_TOOL_PEAK_MEMORY,
};

#define PT_TYPE_TOOL UINT32_MAX

struct pt_generic {
	char name[PT_GENERIC_NAME_MAX]; /* the usual spelling: "cycles", "LLC-loads" */
	uint32_t type; /* PERF_TYPE_HARDWARE, _SOFTWARE, _HW_CACHE or PT_TYPE_TOOL */
	uint64_t config;
};

/* Each event once; false past the last. */
bool pt_generic_at(int index, struct pt_generic *event);
/* By any spelling that perf takes, in any letter case. */
bool pt_generic_find(const char *name, struct pt_generic *event);

#endif /* PT_GENERIC_H */
