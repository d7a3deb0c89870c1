// SPDX-License-Identifier: LGPL-2.1-only
/* Opening, starting and reading the groups. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/syscall.h"
#include "session/guard.h"

/* A running process may fork while its group is half open, and the child's copy stays so. */
#define OPEN_ATTEMPTS 4
/* The kernel's clock and ours may drift apart by one part in this many. */
#define DRIFT_PARTS 50
/* A group cannot be read while a child's copy is being built or taken apart. */
#define READ_ATTEMPTS 2000
#define READ_PAUSE_NSEC 50000

#define CPU_CAME_BACK "the CPU went offline and came back, and some of its time is missing"
#define CGROUP_CAME_BACK "its cgroup was removed and made again, and some of its time is missing"

static const struct pt_evsel *evsel_of(const struct pt_counters *counters,
				       const struct pt_member *member)
{
	return member->event < 0 ? NULL : &counters->plan->evsels[member->event];
}

static const char *cgroup_of(const struct pt_counters *counters, const struct pt_group *group)
{
	const struct pt_evsel *leader = evsel_of(counters, group->members);

	return leader ? counters->target.cgroup ?: leader->cgroup : NULL;
}

static void close_group(struct pt_group *group)
{
	/* Closing the leader first would make the kernel promote each of the others in turn. */
	for (int i = group->nr_members - 1; i >= 0; i--) {
		if (pt_guard_is_ours(group, i))
			close(group->fds[i]);
		group->fds[i] = -1;
		group->ids[i] = 0;
	}
}

static int open_event(const struct pt_counters *counters, const struct pt_group *group,
		      const struct pt_member *member, int cgroup_fd)
{
	const struct pt_evsel *evsel = evsel_of(counters, member);
	bool leader = group->fds[0] < 0, follows_task = group->tid >= 0;
	union pt_attr attr;

	pt_member_attr(evsel ? &evsel->event : &pt_dummy_event, member->encoding, leader, &attr);
	if (evsel && counters->interrupts)
		attr.attr.sample_period = counters->interrupts[member->event].period;
	attr.attr.inherit = follows_task && pt_counters_have(counters, PMUTAB_SESSION_INHERIT);
	attr.attr.enable_on_exec =
		follows_task && leader && pt_counters_have(counters, PMUTAB_SESSION_ON_EXEC);
	return pt_perf_open(&attr.attr, cgroup_fd >= 0 ? cgroup_fd : group->tid, group->cpu,
			    group->fds[0], cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0);
}

/* A dummy takes the place of a refused member, so the group reads the same everywhere. */
static int open_member(const struct pt_counters *counters, struct pt_group *group, int index,
		       int cgroup_fd)
{
	const struct pt_member stand_in = { -1, &pt_dummy_encoding };
	const struct pt_member *member = &group->members[index];
	const struct pt_evsel *evsel = evsel_of(counters, member);
	int fd = open_event(counters, group, member, cgroup_fd);

	group->refusals[index] = NULL;
	if (fd < 0) {
		group->refusals[index] = pt_refusal_reason(fd, member->encoding, group->tid);
		fd = open_event(counters, group, &stand_in, cgroup_fd);
	}
	if (fd < 0)
		return fd;
	group->fds[index] = fd;
	if (evsel && evsel->filter && !group->refusals[index] &&
	    pt_perf_ioctl(fd, PERF_EVENT_IOC_SET_FILTER, (unsigned long)evsel->filter))
		return pt_fail(-EDOM, "the kernel rejects the filter '%s' on %s", evsel->filter,
			       evsel->event.name);
	return 0;
}

static ssize_t read_words(const struct pt_counters *counters, int fd, int nr_members)
{
	size_t size = (PT_READ_COUNTS + nr_members) * sizeof(*counters->buffer);
	ssize_t got = read(fd, counters->buffer, size);

	return got < 0 ? pt_negative_errno() : got;
}

static int open_members(struct pt_counters *counters, struct pt_group *group, int cgroup_fd)
{
	bool may_fork = group->tid > 0 && pt_counters_have(counters, PMUTAB_SESSION_INHERIT) &&
			!pt_counters_have(counters, PMUTAB_SESSION_ON_EXEC);
	int err = 0;

	for (int attempt = 1; attempt <= OPEN_ATTEMPTS; attempt++) {
		close_group(group);
		err = 0;
		for (int i = 0; !err && i < group->nr_members; i++)
			err = open_member(counters, group, i, cgroup_fd);
		if (!may_fork || group->nr_members == 1 ||
		    (err ? err != -EINVAL :
			   read_words(counters, group->fds[0], group->nr_members) != -ECHILD))
			break;
	}
	err = err ?: pt_guard_adopt(counters, group);
	if (err)
		close_group(group);
	return err;
}

static int open_cgroup(struct pt_counters *counters, const char *name, ino_t *inode)
{
	char mount[PATH_MAX];
	struct stat status;
	int fd;

	if (!counters->mount) {
		int err = pt_cgroup_mount(mount, sizeof(mount));

		counters->mount = err ? NULL : pt_strdup(&counters->arena, mount);
		if (!counters->mount)
			return err ?: -ENOMEM;
	}
	fd = pt_cgroup_open(counters->mount, name);
	if (fd >= 0 && !fstat(fd, &status))
		*inode = status.st_ino;
	return fd;
}

/* A thread that has ended or a CPU that is offline is no error: the group just stays closed. */
static int open_group(struct pt_counters *counters, struct pt_group *group)
{
	const char *cgroup = cgroup_of(counters, group);
	int cgroup_fd = -1, err = 0;

	if (cgroup && pt_is_system_wide(group->members->encoding)) {
		for (int i = 0; i < group->nr_members; i++)
			group->refusals[i] = "its PMU counts the whole machine, not one cgroup";
		return 0;
	}
	if (cgroup) {
		cgroup_fd = open_cgroup(counters, cgroup, &group->cgroup_inode);
		if (cgroup_fd < 0)
			return cgroup_fd;
	}
	err = open_members(counters, group, cgroup_fd);
	if (cgroup_fd >= 0)
		close(cgroup_fd);
	group->stopped = err == -ENODEV;
	if (!err || err == -ENODEV || err == -ESRCH) {
		if (err)
			memset(group->refusals, 0, group->nr_members * sizeof(*group->refusals));
		return 0;
	}
	if (err == -ENOENT && cgroup)
		return pt_fail(err, "cgroup %s is gone, or lacks the perf_event controller",
			       cgroup);
	if (err == -EDOM || err == -EDQUOT)
		return err == -EDOM ? -EINVAL : -EMFILE;
	if (err == -EINVAL && group->cpu >= 0 && group->fds[0] < 0 && !cgroup)
		return pt_fail(err, "cannot count on CPU %d: the kernel does not know it",
			       group->cpu);
	return pt_fail(err, "cannot count%s%s: %s", cgroup ? " in cgroup " : "", cgroup ?: "",
		       pt_refusal_reason(err, group->members->encoding, group->tid));
}

int pt_counters_open(struct pt_counters *counters)
{
	int err = 0;

	counters->awaiting_exec = pt_counters_have(counters, PMUTAB_SESSION_ON_EXEC);
	for (int i = 0; !err && i < counters->nr_groups; i++)
		err = open_group(counters, &counters->groups[i]);
	return err;
}

void pt_counters_close(struct pt_counters *counters)
{
	for (int i = 0; i < counters->nr_groups; i++)
		close_group(&counters->groups[i]);
}

void pt_counters_free(struct pt_counters *counters)
{
	pt_counters_close(counters);
	pt_arena_free(&counters->arena);
	*counters = (struct pt_counters){ 0 };
}

/* Takes the kernel's figures as a new start, from which the snapshot goes on as it is. */
static void discard(struct pt_group *group, int member, const uint64_t *words, uint64_t raw)
{
	const struct pmutab_reading *now = &group->now[member];

	group->carried[member] = (struct pmutab_reading){
		.raw = now->raw - raw,
		.enabled = now->enabled - words[PT_READ_ENABLED],
		.running = now->running - words[PT_READ_RUNNING],
	};
}

static void store(const struct pt_counters *counters, struct pt_group *group, int member,
		  uint64_t raw)
{
	const struct pmutab_reading *carried = &group->carried[member];
	const uint64_t *words = counters->buffer;

	if (counters->paused)
		discard(group, member, words, raw);
	group->now[member] = (struct pmutab_reading){
		.raw = carried->raw + raw,
		.enabled = carried->enabled + words[PT_READ_ENABLED],
		.running = carried->running + words[PT_READ_RUNNING],
	};
}

/* After its CPU went offline, each member is a group of its own. Gives whether that is so. */
static bool read_broken_group(const struct pt_counters *counters, struct pt_group *group)
{
	const uint64_t *words = counters->buffer;

	if (words[PT_READ_NR] == (uint64_t)group->nr_members)
		return false;
	for (int i = 0; i < group->nr_members; i++)
		if (pt_guard_is_ours(group, i) &&
		    read_words(counters, group->fds[i], group->nr_members) > 0)
			store(counters, group, i, words[PT_READ_COUNTS]);
	return true;
}

static void leave_gap(struct pt_group *group, const char *why)
{
	group->gap = why;
	group->gap_since_mark = why;
}

static int read_group(const struct pt_counters *counters, struct pt_group *group)
{
	const struct timespec pause = { 0, READ_PAUSE_NSEC };
	const uint64_t *words = counters->buffer;
	ssize_t got;

	if (group->fds[0] < 0)
		return 0;
	got = read_words(counters, group->fds[0], group->nr_members);
	for (int attempt = 1; got == -ECHILD && attempt < READ_ATTEMPTS; attempt++) {
		nanosleep(&pause, NULL);
		got = read_words(counters, group->fds[0], group->nr_members);
	}
	/* Since Linux 6.16 a PMU's driver may be removed while its events are open. */
	if (got == -ENODEV) {
		leave_gap(group,
			  "its PMU was removed, so it was counted only until the read before");
		return 0;
	}
	if (got == -EBADF) {
		group->fds[0] = -1;
		group->failure = PT_DESCRIPTORS_LOST;
		return 0;
	}
	if (got < 0)
		return pt_fail((int)got, "cannot read the counters: %s",
			       strerrordesc_np((int)-got));
	group->evicted = !got;
	if (!got)
		return 0;
	if (read_broken_group(counters, group)) {
		/* A thread's group breaks up only if one of its descriptors is closed. */
		if (group->cpu < 0)
			group->failure = PT_DESCRIPTORS_LOST;
		group->stopped = group->cpu >= 0;
		return 0;
	}
	for (int i = 0; i < group->nr_members; i++)
		store(counters, group, i, words[PT_READ_COUNTS + i]);
	return 0;
}

static int enable_group(const struct pt_group *group, bool on)
{
	int err = group->fds[0] < 0 ?
			  0 :
			  pt_perf_ioctl(group->fds[0],
					on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);

	/* The next read finds a closed descriptor or a removed PMU, and gives the counts their state. */
	if (err && err != -EBADF && err != -ENODEV)
		return pt_fail_errno("cannot %s the counters", on ? "start" : "stop");
	return 0;
}

static bool is_cpus_first_in_cgroup(const struct pt_counters *counters,
				    const struct pt_group *group)
{
	return cgroup_of(counters, group) &&
	       (group == counters->groups || group[-1].cpu != group->cpu ||
		!cgroup_of(counters, group - 1));
}

/* Adding an event to a CPU brings its cgroups' times up to date. */
static void nudge_cpu(int cpu)
{
	union pt_attr attr;
	int fd;

	pt_event_attr(&pt_dummy_event, &pt_dummy_encoding, &attr);
	fd = pt_perf_open(&attr.attr, -1, cpu, -1, 0);
	if (fd >= 0)
		close(fd);
}

/* In newer kernels, a cgroup's times stand still for read() until its CPU has switched cgroups. */
static void update_cgroup_times(const struct pt_counters *counters)
{
	const struct pt_group *group;

	pt_for_each(group, counters->groups, counters->nr_groups)
		if (is_cpus_first_in_cgroup(counters, group))
			nudge_cpu(group->cpu);
}

/*
 * When the first cgroup event of a CPU starts, newer kernels add to its times all that has passed
 * since that cgroup was last counted. That would spoil scaling, so counting begins just after it.
 */
static int start_group(const struct pt_counters *counters, struct pt_group *group)
{
	const uint64_t *words = counters->buffer;
	int err;

	if (group->fds[0] < 0 || !cgroup_of(counters, group))
		return enable_group(group, true);
	err = read_group(counters, group) ?: enable_group(group, true);
	if (!err && is_cpus_first_in_cgroup(counters, group))
		nudge_cpu(group->cpu);
	if (err || read_words(counters, group->fds[0], group->nr_members) <= 0 ||
	    words[PT_READ_NR] != (uint64_t)group->nr_members)
		return err;
	for (int i = 0; i < group->nr_members; i++)
		discard(group, i, words, words[PT_READ_COUNTS + i]);
	return 0;
}

/* Uncore groups are laid out last. */
static bool has_uncore(const struct pt_counters *counters)
{
	return counters->nr_groups &&
	       pt_is_system_wide(counters->groups[counters->nr_groups - 1].members->encoding);
}

int pt_counters_enable(struct pt_counters *counters, bool on)
{
	bool leave_to_exec = on && counters->awaiting_exec;
	bool starts = on && !counters->enabled;
	int err = 0;

	pt_guard_check(counters, 0);
	if (counters->enabled_since && !on) {
		counters->time_enabled += pt_now() - counters->enabled_since;
		counters->enabled_since = 0;
	}
	counters->awaiting_exec = false;
	counters->enabled = on;
	for (int i = 0; !err && i < counters->nr_groups; i++) {
		struct pt_group *group = &counters->groups[i];

		if (!leave_to_exec || group->tid < 0)
			err = starts ? start_group(counters, group) : enable_group(group, on);
	}
	if (starts && has_uncore(counters))
		counters->enabled_since = pt_now();
	return err;
}

/* The kernel restarts nothing when a CPU or a cgroup comes back, so the group is opened anew. */
static int reopen(struct pt_counters *counters, struct pt_group *group, const char *why)
{
	int err;

	memcpy(group->carried, group->now, group->nr_members * sizeof(*group->now));
	err = open_group(counters, group);
	if (err || group->stopped)
		return err;
	leave_gap(group, why);
	return counters->enabled ? start_group(counters, group) : 0;
}

static int follow_cpus(struct pt_counters *counters)
{
	struct pt_group *stopped, *group;
	int done = -1, err = 0;

	pt_for_each(stopped, counters->groups, counters->nr_groups) {
		if (!stopped->stopped || stopped->place == done)
			continue;
		done = stopped->place;
		counters->cpu_went_offline = true;
		pt_for_each(group, counters->groups, counters->nr_groups)
			if (!err && group->place == done &&
			    !pt_is_system_wide(group->members->encoding))
				err = reopen(counters, group, CPU_CAME_BACK);
	}
	return err;
}

/* An event holds on to a removed cgroup, and counts nothing of a new one with its name. */
static int follow_cgroups(struct pt_counters *counters)
{
	const char *looked_up = NULL;
	struct stat status = {};
	struct pt_group *group;
	char path[PATH_MAX];
	int err = 0;

	pt_for_each(group, counters->groups, counters->nr_groups) {
		const char *cgroup = cgroup_of(counters, group);

		if (err || !group->cgroup_inode || group->stopped)
			continue;
		if (cgroup != looked_up) {
			snprintf(path, sizeof(path), "%s/%s", counters->mount, cgroup);
			if (stat(path, &status))
				status.st_ino = 0;
			looked_up = cgroup;
		}
		if (status.st_ino == group->cgroup_inode)
			continue;
		leave_gap(group, "its cgroup was removed while it was being counted");
		if (status.st_ino)
			err = reopen(counters, group, CGROUP_CAME_BACK);
		/* It may have gone again. */
		err = err == -ENOENT ? 0 : err;
	}
	return err;
}

/* When the last CPU of a package goes offline, the times of its uncore events just stand still. */
static void check_uncore_times(struct pt_counters *counters, uint64_t expected)
{
	struct pt_group *group;

	pt_for_each(group, counters->groups, counters->nr_groups)
		if (pt_is_system_wide(group->members->encoding) && group->fds[0] >= 0 &&
		    !group->gap &&
		    group->now->enabled - group->carried->enabled + PT_NSEC_PER_MSEC <
			    expected - expected / DRIFT_PARTS)
			leave_gap(group, "its PMU stopped counting, as when its CPUs go offline");
}

int pt_counters_read(struct pt_counters *counters)
{
	bool follows_cgroups = counters->mount && !pt_counters_are_partial(counters);
	uint64_t expected = counters->time_enabled;
	int err = 0;

	if (counters->enabled_since)
		expected += pt_now() - counters->enabled_since;
	pt_guard_check(counters, 0);
	if (follows_cgroups)
		update_cgroup_times(counters);
	for (int i = 0; !err && i < counters->nr_groups; i++)
		err = read_group(counters, &counters->groups[i]);
	if (!err && expected)
		check_uncore_times(counters, expected);
	if (!err && follows_cgroups)
		err = follow_cgroups(counters);
	return err ?: follow_cpus(counters);
}

int pt_counters_pause(struct pt_counters *counters, bool paused)
{
	int err = paused == counters->paused ? 0 : pt_counters_read(counters);

	counters->paused = paused;
	return err;
}

void pt_counters_mark(struct pt_counters *counters)
{
	struct pt_group *group;

	pt_for_each(group, counters->groups, counters->nr_groups) {
		memcpy(group->mark, group->now, group->nr_members * sizeof(*group->now));
		group->gap_since_mark = NULL;
	}
}
