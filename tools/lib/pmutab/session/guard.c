// SPDX-License-Identifier: LGPL-2.1-only
/*
 * A program may close all its descriptors, and its next files then get the numbers that were ours.
 * Asking the kernel for an event's id tells them apart, but would double the cost of a read. So ours
 * are moved to high numbers, which the program reaches only after hundreds of system calls, and a
 * check stays good for less time than those take. The lowest and highest numbers stay the program's.
 */
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/syscall.h"
#include "session/guard.h"

/* Past select()'s range there is nothing to gain, and a longer table slows every fork. */
#define HIGHEST_START 1024
/* No system call that makes a descriptor is quicker. */
#define NSEC_PER_DESCRIPTOR 75

/* Gives a copy of @fd from @lowest up to before @end, or -1. */
static int copy_into(int fd, int lowest, int end)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, lowest);

	if (copy >= end)
		close(copy);
	return copy < end ? copy : -1;
}

static int move_up(int fd, int limit)
{
	int start = MIN(limit / 4, HIGHEST_START), end = limit - limit / 8, moved;

	if (fd >= start && fd < end)
		return fd;
	moved = copy_into(fd, start, end);
	if (moved < 0)
		moved = copy_into(fd, start / 4, end);
	close(fd);
	return moved;
}

int pt_guard_adopt(struct pt_counters *counters, struct pt_group *group)
{
	struct rlimit limit;
	bool fits = true;

	if (pt_counters_have(counters, PMUTAB_SESSION_UNGUARDED) ||
	    getrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	for (int i = 0; i < group->nr_members; i++) {
		group->fds[i] = move_up(group->fds[i], (int)MIN(limit.rlim_cur, INT_MAX));
		fits &= !pt_perf_ioctl(group->fds[i], PERF_EVENT_IOC_ID,
				       (unsigned long)&group->ids[i]);
		if (!counters->lowest_fd || group->fds[i] < counters->lowest_fd)
			counters->lowest_fd = MAX(group->fds[i], 1);
	}
	if (fits)
		return 0;
	return pt_fail(
		-EDQUOT,
		"more counters would leave the program too few of its %ju descriptors; raise the limit with ulimit -n",
		(uintmax_t)limit.rlim_cur);
}

bool pt_guard_is_ours(const struct pt_group *group, int member)
{
	uint64_t id;

	if (group->fds[member] < 0 || !group->ids[member])
		return group->fds[member] >= 0;
	return !pt_perf_ioctl(group->fds[member], PERF_EVENT_IOC_ID, (unsigned long)&id) &&
	       id == group->ids[member];
}

void pt_guard_check(struct pt_counters *counters, uint64_t now)
{
	struct pt_group *group;

	if (pt_counters_have(counters, PMUTAB_SESSION_UNGUARDED))
		return;
	now = now ?: pt_now();
	if (now < counters->trusted_until)
		return;
	pt_for_each(group, counters->groups, counters->nr_groups) {
		if (group->fds[0] >= 0 && !pt_guard_is_ours(group, 0)) {
			group->fds[0] = -1;
			group->failure = PT_DESCRIPTORS_LOST;
		}
	}
	counters->trusted_until =
		now + (uint64_t)MIN(counters->lowest_fd, HIGHEST_START) * NSEC_PER_DESCRIPTOR;
}
