// SPDX-License-Identifier: LGPL-2.1-only
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/sysroot.h"

int pt_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		 unsigned long flags)
{
	long fd = syscall(SYS_perf_event_open, attr, pid, cpu, group_fd,
			  flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? pt_negative_errno() : (int)fd;
}

int pt_perf_ioctl(int fd, unsigned long request, unsigned long arg)
{
	return ioctl(fd, request, arg) < 0 ? pt_negative_errno() : 0;
}

/* The kernel rejects unknown flags before it checks any right; a filter answers before that. */
bool pt_perf_is_filtered(void)
{
	return pt_perf_open(NULL, 0, -1, -1, ~0UL) != -EINVAL;
}

bool pt_perf_may_count_self(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	int fd = pt_perf_open(&attr, 0, -1, -1, 0);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

const char *pt_perf_denial(int err, pid_t pid)
{
	int64_t paranoid;

	if (pt_sys_read_int(NULL, &paranoid, "/proc/sys/kernel/perf_event_paranoid")) {
		if (err == -ENOSYS)
			return "this kernel has no perf_event_open (CONFIG_PERF_EVENTS is off)";
		paranoid = 2;
	}
	if (pt_perf_is_filtered())
		return "a seccomp filter blocks perf_event_open, as in a container; allow that call, for example with --cap-add PERFMON";
	if (!pt_perf_may_count_self())
		return paranoid > 2 ?
			       "kernel.perf_event_paranoid is above 2, which forbids all counting; set it to 2 or less, or run as root" :
			       "a security module (SELinux, AppArmor or BPF) denies perf_event_open";
	if (pid < 0 && paranoid > 0)
		return "counting whole CPUs needs root, CAP_PERFMON or kernel.perf_event_paranoid at 0 or less";
	if (pid > 0 && !pt_sys_exists(NULL, "/proc/%d/environ", pid))
		return "counting another user's process needs root or CAP_PERFMON";
	if (paranoid > 1)
		return "counting in the kernel needs root, CAP_PERFMON or kernel.perf_event_paranoid at 1 or less";
	return "the kernel keeps this event for root or CAP_PERFMON";
}

uint64_t pt_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * PT_NSEC_PER_SEC + now.tv_nsec;
}
