/* SPDX-License-Identifier: LGPL-2.1-only */
/* The perf system calls, and what their refusals mean. */
#ifndef PT_SYSCALL_H
#define PT_SYSCALL_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/base.h"

/* These give a negative errno and leave no message. Descriptors are close-on-exec. */
int pt_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		 unsigned long flags);
int pt_perf_ioctl(int fd, unsigned long request, unsigned long arg);

/* Whether the call never reaches perf, and whether the least demanding event opens. */
bool pt_perf_is_filtered(void);
bool pt_perf_may_count_self(void);

/* The real cause of an EACCES, EPERM or ENOSYS from pt_perf_open(), with its cure. */
const char *pt_perf_denial(int err, pid_t pid);

/* CLOCK_MONOTONIC, in nanoseconds. */
uint64_t pt_now(void);

#endif /* PT_SYSCALL_H */
