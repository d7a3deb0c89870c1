/* SPDX-License-Identifier: LGPL-2.1-only */
/* The kernel's definitions, and the system call that libpfm4's users expect to find with them. */
#ifndef __PERFMON_PERF_EVENT_H__
#define __PERFMON_PERF_EVENT_H__

#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

typedef struct perf_event_attr perf_event_attr_t;

static inline int perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group,
				  unsigned long flags)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group, flags);
}

#endif /* __PERFMON_PERF_EVENT_H__ */
