// SPDX-License-Identifier: LGPL-2.1-only
/* Opening, starting and reading the groups. */
#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/syscall.h"
#include "counters/probe.h"

/* A running process may fork while its group is half open, and the child's copy stays so. */
#define OPEN_ATTEMPTS 4
/* A group cannot be read while a child's copy is being built or taken apart. */
#define READ_ATTEMPTS 2000
#define READ_PAUSE_NSEC 50000

static const struct pt_event *event_of(const struct pt_counters *counters,
				       const struct pt_member *member)
{
	return member->event < 0 ? &pt_dummy_event : &counters->plan->events.items[member->event];
}

static void close_group(struct pt_group *group)
{
	/* Closing the leader first would make the kernel promote each of the others in turn. */
	for (int i = group->nr_members - 1; i >= 0; i--) {
		if (group->fds[i] >= 0)
			close(group->fds[i]);
		group->fds[i] = -1;
	}
}

static int open_event(const struct pt_counters *counters, const struct pt_group *group,
		      const struct pt_member *member, int cgroup_fd)
{
	bool leader = group->fds[0] < 0, follows_task = group->tid >= 0;
	union pt_attr attr;

	pt_member_attr(event_of(counters, member), member->encoding, leader, &attr);
	attr.attr.inherit = follows_task && counters->target.inherit;
	attr.attr.enable_on_exec = follows_task && leader && counters->target.on_exec;
	return pt_perf_open(&attr.attr, cgroup_fd >= 0 ? cgroup_fd : group->tid, group->cpu,
			    group->fds[0], cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0);
}

/* A dummy takes the place of a refused member, so the group reads the same everywhere. */
static int open_member(const struct pt_counters *counters, struct pt_group *group, int index,
		       int cgroup_fd)
{
	const struct pt_member stand_in = { -1, &pt_dummy_encoding };
	const struct pt_member *member = &group->members[index];
	const struct pt_event *event = event_of(counters, member);
	int fd = open_event(counters, group, member, cgroup_fd);

	group->refusals[index] = NULL;
	if (fd < 0) {
		group->refusals[index] = pt_refusal_reason(fd, member->encoding, group->tid);
		fd = open_event(counters, group, &stand_in, cgroup_fd);
	}
	if (fd < 0)
		return fd;
	group->fds[index] = fd;
	if (event->filter && !group->refusals[index] &&
	    pt_perf_ioctl(fd, PERF_EVENT_IOC_SET_FILTER, (unsigned long)event->filter))
		return pt_fail(-EDOM, "the kernel rejects the filter '%s' on %s", event->filter,
			       event->name);
	return 0;
}

static ssize_t read_words(const struct pt_counters *counters, int fd, int nr_members)
{
	size_t size = (PT_READ_COUNTS + nr_members) * sizeof(*counters->buffer);
	ssize_t got = read(fd, counters->buffer, size);

	return got < 0 ? pt_negative_errno() : got;
}

static int open_members(const struct pt_counters *counters, struct pt_group *group, int cgroup_fd)
{
	bool may_fork = group->tid > 0 && counters->target.inherit && !counters->target.on_exec;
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
	if (err)
		close_group(group);
	return err;
}

/* A thread that has ended or a CPU that is offline is no error: the group just stays closed. */
static int open_group(const struct pt_counters *counters, struct pt_group *group, char *mount)
{
	const char *cgroup = event_of(counters, group->members)->cgroup;
	int cgroup_fd = -1, err = 0;

	if (cgroup && pt_is_system_wide(group->members->encoding)) {
		for (int i = 0; i < group->nr_members; i++)
			group->refusals[i] = "its PMU counts the whole machine, not one cgroup";
		return 0;
	}
	if (cgroup) {
		err = *mount ? 0 : pt_cgroup_mount(mount, PATH_MAX);
		cgroup_fd = err ?: pt_cgroup_open(mount, cgroup);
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
	if (err == -EDOM)
		return -EINVAL;
	if (err == -EINVAL && group->cpu >= 0 && group->fds[0] < 0 && !cgroup)
		return pt_fail(err, "cannot count on CPU %d: the kernel does not know it",
			       group->cpu);
	return pt_fail(err, "cannot count%s%s: %s", cgroup ? " in cgroup " : "", cgroup ?: "",
		       pt_refusal_reason(err, group->members->encoding, group->tid));
}

int pt_counters_open(struct pt_counters *counters)
{
	char mount[PATH_MAX];
	int err = 0;

	mount[0] = '\0';
	counters->awaiting_exec = counters->target.on_exec;
	for (int i = 0; !err && i < counters->nr_groups; i++)
		err = open_group(counters, &counters->groups[i], mount);
	return err;
}

void pt_counters_close(struct pt_counters *counters)
{
	for (int i = 0; i < counters->nr_groups; i++)
		close_group(&counters->groups[i]);
	pt_arena_free(&counters->arena);
	*counters = (struct pt_counters){ 0 };
}

/* Takes the kernel's figures as a new start, from which the snapshot goes on as it is. */
static void discard(struct pt_group *group, int member, const uint64_t *words, uint64_t raw)
{
	const struct pt_reading *now = &group->now[member];

	group->carried[member] = (struct pt_reading){
		.raw = now->raw - raw,
		.enabled = now->enabled - words[PT_READ_ENABLED],
		.running = now->running - words[PT_READ_RUNNING],
	};
}

static void store(const struct pt_counters *counters, struct pt_group *group, int member,
		  uint64_t raw)
{
	const struct pt_reading *carried = &group->carried[member];
	const uint64_t *words = counters->buffer;

	if (counters->paused)
		discard(group, member, words, raw);
	group->now[member] = (struct pt_reading){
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
		if (read_words(counters, group->fds[i], group->nr_members) > 0)
			store(counters, group, i, words[PT_READ_COUNTS]);
	return true;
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
	if (got < 0)
		return pt_fail((int)got, "cannot read the counters: %s",
			       strerrordesc_np((int)-got));
	group->evicted = !got;
	if (!got)
		return 0;
	if (read_broken_group(counters, group)) {
		group->stopped = true;
		return 0;
	}
	for (int i = 0; i < group->nr_members; i++)
		store(counters, group, i, words[PT_READ_COUNTS + i]);
	return 0;
}

static int enable_group(const struct pt_group *group, bool on)
{
	if (group->fds[0] >= 0 &&
	    pt_perf_ioctl(group->fds[0], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
		return pt_fail_errno("cannot %s the counters", on ? "start" : "stop");
	return 0;
}

static bool is_cpus_first_in_cgroup(const struct pt_counters *counters,
				    const struct pt_group *group)
{
	return event_of(counters, group->members)->cgroup &&
	       (group == counters->groups || group[-1].cpu != group->cpu ||
		!event_of(counters, group[-1].members)->cgroup);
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

void pt_counters_update_cgroups(const struct pt_counters *counters)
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

	if (group->fds[0] < 0 || !event_of(counters, group->members)->cgroup)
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

int pt_counters_enable(struct pt_counters *counters, bool on)
{
	bool leave_to_exec = on && counters->awaiting_exec;
	bool starts = on && !counters->enabled;
	int err = 0;

	counters->awaiting_exec = false;
	counters->enabled = on;
	for (int i = 0; !err && i < counters->nr_groups; i++) {
		struct pt_group *group = &counters->groups[i];

		if (!leave_to_exec || group->tid < 0)
			err = starts ? start_group(counters, group) : enable_group(group, on);
	}
	return err;
}

/* The kernel does not restart a CPU's events when it comes back, so they are opened anew. */
static int revive(struct pt_counters *counters, struct pt_group *group, char *mount)
{
	int err;

	memcpy(group->carried, group->now, group->nr_members * sizeof(*group->now));
	err = open_group(counters, group, mount);
	if (err || group->stopped)
		return err;
	group->gap = true;
	group->gap_since_mark = true;
	return counters->enabled ? start_group(counters, group) : 0;
}

static int revive_place(struct pt_counters *counters, int member)
{
	int place = counters->groups[member].place, err = 0;
	char mount[PATH_MAX];
	struct pt_group *group;

	mount[0] = '\0';
	counters->cpu_went_offline = true;
	pt_for_each(group, counters->groups, counters->nr_groups)
		if (!err && group->place == place && !pt_is_system_wide(group->members->encoding))
			err = revive(counters, group, mount);
	return err;
}

int pt_counters_read(struct pt_counters *counters)
{
	int revived = -1, err = 0;

	for (int i = 0; !err && i < counters->nr_groups; i++)
		err = read_group(counters, &counters->groups[i]);
	for (int i = 0; !err && i < counters->nr_groups; i++) {
		if (!counters->groups[i].stopped || counters->groups[i].place == revived)
			continue;
		revived = counters->groups[i].place;
		err = revive_place(counters, i);
	}
	return err;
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
		group->gap_since_mark = false;
	}
}
