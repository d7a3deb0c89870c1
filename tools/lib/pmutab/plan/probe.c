// SPDX-License-Identifier: LGPL-2.1-only
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/syscall.h"
#include "plan/probe.h"

/* No PMU has more counters. */
#define MAX_HARDWARE_GROUP 64
/* Others' unpinned events give way at the next rotation, a scheduler tick or a few away. */
#define ROTATION_WAIT (25 * PT_NSEC_PER_MSEC)

#define INTEL_SLOTS 0x0400
#define INTEL_TOPDOWN_FIRST 0x8000
#define INTEL_TOPDOWN_LAST 0x8700

#define USER_ONLY (PT_EXCLUDE_KERNEL | PT_EXCLUDE_HV | PT_LEVELS_GIVEN)

const struct pt_encoding pt_dummy_encoding = {
	.pmu_name = "software",
	.type = PERF_TYPE_SOFTWARE,
	.config = { PERF_COUNT_SW_DUMMY },
};
const struct pt_event pt_dummy_event = { .modifiers = USER_ONLY };

struct spot {
	pid_t pid;
	int cpu;
};

bool pt_is_on_all_cores(const struct pmutab_plan *plan, const struct pt_event *event)
{
	const struct pt_core *cores;
	int missing = pt_catalog_cores(plan->catalog, &cores);

	for (int i = 0; i < event->nr_encodings; i++)
		missing -= pt_can_open(&event->encodings[i]);
	return missing <= 0;
}

static bool has_slots(const struct pt_encoding *encoding)
{
	struct pt_alias alias;

	return encoding->core && encoding->pmu && encoding->type == encoding->pmu->type &&
	       !pt_pmu_alias(encoding->pmu, "slots", &alias);
}

bool pt_is_slots(const struct pt_encoding *encoding)
{
	return encoding->config[0] == INTEL_SLOTS && has_slots(encoding);
}

bool pt_needs_slots(const struct pt_encoding *encoding)
{
	uint64_t config = encoding->config[0];

	return config >= INTEL_TOPDOWN_FIRST && config <= INTEL_TOPDOWN_LAST && !(config & 0xff) &&
	       has_slots(encoding);
}

static bool is_denial(int err)
{
	return err == -EACCES || err == -EPERM || err == -ENOSYS;
}

const char *pt_refusal_reason(int err, const struct pt_encoding *encoding, pid_t pid)
{
	if (is_denial(err))
		return pt_perf_denial(err, pid);
	switch (-err) {
	case ENOENT:
		return encoding->core ? "the kernel has no such event for this CPU" :
					"this kernel does not have the event";
	case EINVAL:
		return "the kernel rejects its encoding or modifiers";
	case E2BIG:
		return "it sets config3, which this kernel is too old for";
	case EOPNOTSUPP:
		return "the PMU cannot count this event, or not with these modifiers";
	case ENODEV:
	case ENXIO:
		return "this CPU lacks the feature";
	case ENOSPC:
		return "all of its hardware registers are taken";
	case EBUSY:
		return "something else has sole use of the PMU";
	default:
		return strerrordesc_np(-err);
	}
}

void pt_member_attr(const struct pt_event *event, const struct pt_encoding *encoding, bool leader,
		    union pt_attr *attr)
{
	pt_event_attr(event, encoding, attr);
	attr->attr.read_format = PT_READ_FORMAT;
	attr->attr.disabled = leader;
	attr->attr.pinned &= leader;
	attr->attr.exclusive &= leader;
}

static int open_member(const struct pt_event *event, const struct pt_encoding *encoding,
		       struct spot spot, int leader)
{
	union pt_attr attr;

	pt_member_attr(event, encoding, leader < 0, &attr);
	return pt_perf_open(&attr.attr, spot.pid, spot.cpu, leader, 0);
}

static int try_open(const struct pt_event *event, const struct pt_encoding *encoding,
		    struct spot spot)
{
	struct pt_encoding slots = *encoding;
	int leader = -1, fd;

	if (pt_needs_slots(encoding)) {
		slots.config[0] = INTEL_SLOTS;
		leader = open_member(event, &slots, spot, -1);
		if (leader < 0)
			return leader;
	}
	fd = open_member(event, encoding, spot, leader);
	if (fd >= 0)
		close(fd);
	if (leader >= 0)
		close(leader);
	return fd < 0 ? fd : 0;
}

/* Where an event is tried: with the rights that @target needs, on a CPU that its PMU serves. */
static struct spot spot_for(const struct pt_target *target, const struct pt_encoding *encoding)
{
	const struct pt_cpulist *own = encoding->pmu ? encoding->pmu->cpus : NULL;

	if (target->nr_tids && !pt_is_system_wide(encoding))
		return (struct spot){ 0, -1 };
	if (own && own->nr)
		return (struct spot){ -1, own->cpus[0] };
	return (struct spot){ -1, sched_getcpu() };
}

const char *pt_event_probe(const struct pt_event *event, const struct pt_encoding *encoding)
{
	const struct pt_target self = { .nr_tids = 1 };
	struct spot spot = spot_for(&self, encoding);
	struct pt_event tried = *event;
	int err;

	if (!pt_can_open(encoding))
		return encoding->unsupported;
	err = try_open(&tried, encoding, spot);
	if (is_denial(err) && !spot.pid && !(tried.modifiers & PT_LEVELS_GIVEN)) {
		tried.modifiers |= USER_ONLY;
		err = try_open(&tried, encoding, spot);
	}
	if (err == -EINVAL && encoding->core && !(tried.modifiers & PT_GUEST_GIVEN)) {
		tried.modifiers &= ~PT_EXCLUDE_GUEST;
		err = try_open(&tried, encoding, spot);
	}
	return err ? pt_refusal_reason(err, encoding, spot.pid) : NULL;
}

static bool happens_only_in_kernel(const struct pt_event *event)
{
	return pt_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       pt_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       pt_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* The name gains its "u" as it does in perf. */
static int restrict_to_user(struct pmutab_plan *plan, struct pt_event *event)
{
	size_t len = strlen(event->name);
	bool has_room = (len && event->name[len - 1] == '/') ||
			(*event->suffix && strpbrk(event->name, ":/"));

	event->modifiers |= USER_ONLY;
	event->name = pt_sprintf(&plan->arena, "%s%su", event->name, has_room ? "" : ":");
	if (happens_only_in_kernel(event))
		event->note =
			"it happens in the kernel, so counting only user space always gives 0";
	else if (!event->note)
		event->note =
			"only user space is counted; the kernel needs root, CAP_PERFMON or kernel.perf_event_paranoid at 1 or less";
	return event->name ? 0 : -ENOMEM;
}

/* Opening one of these patches the kernel's code or waits for RCU, so it is done only once. */
static bool is_costly_to_try(const struct pt_encoding *encoding)
{
	return pt_is_software(encoding) && encoding->type != PERF_TYPE_BREAKPOINT;
}

static int settle_encoding(struct pmutab_plan *plan, const struct pt_target *target,
			   struct pt_event *event, struct pt_encoding *encoding, int kernel_denied)
{
	struct spot spot = spot_for(target, encoding);
	int err;

	if (!pt_can_open(encoding))
		return 0;
	if (is_costly_to_try(encoding))
		err = event->modifiers & PT_EXCLUDE_KERNEL ? 0 : kernel_denied;
	else
		err = try_open(event, encoding, spot);
	if (err == -EINVAL && encoding->core && !(event->modifiers & PT_GUEST_GIVEN)) {
		event->modifiers &= ~PT_EXCLUDE_GUEST;
		err = try_open(event, encoding, spot);
	}
	/* A PMU such as msr cannot leave the kernel out, so the lack of privilege is the cause. */
	if (err == -EINVAL && kernel_denied && !encoding->core && encoding->pmu)
		err = kernel_denied;
	if (err == -EMFILE || err == -ENFILE || err == -ENOMEM)
		return pt_fail(err, "cannot open %s: %s", event->name, strerrordesc_np(-err));
	if (err)
		encoding->unsupported = pt_refusal_reason(err, encoding, spot.pid);
	return 0;
}

static bool can_be_restricted(const struct pt_event *event)
{
	if (event->modifiers & PT_LEVELS_GIVEN)
		return false;
	return event->preset ||
	       (event->encodings->type != PT_TYPE_TOOL && !pt_is_system_wide(event->encodings));
}

static bool opens_anything(const struct pmutab_plan *plan)
{
	const struct pt_evsel *evsel;

	pt_for_each(evsel, plan->evsels, plan->nr_evsels)
		if (evsel->event.nr_encodings && evsel->event.encodings->type != PT_TYPE_TOOL)
			return true;
	return false;
}

int pt_settle_events(struct pmutab_plan *plan, const struct pt_target *target)
{
	struct spot spot = spot_for(target, &pt_dummy_encoding);
	const struct pt_event everywhere = { 0 };
	struct pt_evsel *evsel;
	int denied, err = 0;

	if (!opens_anything(plan))
		return 0;
	denied = try_open(&everywhere, &pt_dummy_encoding, spot);
	if (denied)
		err = try_open(&pt_dummy_event, &pt_dummy_encoding, spot);
	if (err)
		return pt_fail(err, "cannot count: %s",
			       pt_refusal_reason(err, &pt_dummy_encoding, spot.pid));
	pt_for_each(evsel, plan->evsels, plan->nr_evsels) {
		struct pt_event *event = &evsel->event;

		if (denied && can_be_restricted(event))
			err = restrict_to_user(plan, event);
		for (int i = 0; !err && i < event->nr_encodings; i++)
			err = settle_encoding(plan, target, event, &event->encodings[i], denied);
		if (err)
			return err;
	}
	return 0;
}

static const struct pt_encoding *encoding_on(const struct pt_event *event, const struct pt_pmu *pmu)
{
	for (int i = 0; i < event->nr_encodings; i++)
		if (event->encodings[i].pmu == pmu && pt_can_open(&event->encodings[i]))
			return &event->encodings[i];
	return NULL;
}

/* The kernel checks a group against an empty PMU. Only running it shows who else is there. */
static bool gets_to_run(int leader)
{
	uint64_t words[PT_READ_COUNTS + MAX_HARDWARE_GROUP];
	uint64_t deadline = pt_now() + ROTATION_WAIT;

	pt_perf_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	do {
		if (read(leader, words, sizeof(words)) <= 0)
			return false;
		if (words[PT_READ_RUNNING])
			return true;
	} while (pt_now() < deadline);
	return false;
}

struct trial {
	const struct pmutab_plan *plan;
	const int *events;
	int nr;
	const struct pt_pmu *pmu;
};

static enum pt_fit try_at(const struct trial *trial, struct spot spot, bool run)
{
	int fds[MAX_HARDWARE_GROUP], nr_open = 0;
	enum pt_fit fit = PT_FITS;

	for (int i = 0; fit == PT_FITS && i < trial->nr; i++) {
		const struct pt_event *event = &trial->plan->evsels[trial->events[i]].event;
		const struct pt_encoding *encoding = encoding_on(event, trial->pmu);
		int fd = -ENOSPC;

		if (!encoding)
			continue;
		if (nr_open < MAX_HARDWARE_GROUP)
			fd = open_member(event, encoding, spot, nr_open ? fds[0] : -1);
		if (fd >= 0)
			fds[nr_open++] = fd;
		else if (nr_open)
			fit = PT_REFUSED;
		else
			return PT_FITS; /* the spot is at fault, and says nothing about the group */
	}
	if (fit == PT_FITS && nr_open > 1 && run && !gets_to_run(fds[0]))
		fit = PT_NEVER_RUNS;
	while (nr_open)
		close(fds[--nr_open]);
	return fit;
}

static enum pt_fit try_on_pmu(const struct trial *trial, const struct pt_target *target,
			      const struct pt_encoding *encoding)
{
	struct spot spot = spot_for(target, encoding);
	enum pt_fit fit = PT_FITS;

	if (pt_is_system_wide(encoding))
		return try_at(trial, spot, true);
	/* Another kind of core can be tried only as a whole CPU, which not everyone may count. */
	if (!spot.pid && !pt_counts_on(encoding, sched_getcpu()))
		return try_at(trial, spot, false) ?:
			       try_at(trial, spot_for(&(struct pt_target){ 0 }, encoding), true);
	if (!spot.pid)
		return try_at(trial, spot, true);
	for (int i = 0; fit == PT_FITS && i < target->cpus->nr; i++)
		if (pt_counts_on(encoding, target->cpus->cpus[i]))
			fit = try_at(trial, (struct spot){ -1, target->cpus->cpus[i] }, true);
	return fit;
}

static bool pmu_came_earlier(const struct trial *trial, int member)
{
	for (int i = 0; i < member; i++)
		if (encoding_on(&trial->plan->evsels[trial->events[i]].event, trial->pmu))
			return true;
	return false;
}

enum pt_fit pt_try_group(const struct pmutab_plan *plan, const struct pt_target *target,
			 const int *events, int nr)
{
	struct trial trial = { plan, events, nr };
	enum pt_fit fit = PT_FITS;

	/* The last event cannot be the first of several on any PMU. */
	for (int i = 0; i < nr - 1; i++) {
		const struct pt_event *event = &plan->evsels[events[i]].event;

		for (int j = 0; fit == PT_FITS && j < event->nr_encodings; j++) {
			trial.pmu = event->encodings[j].pmu;
			if (pt_can_open(&event->encodings[j]) && !pmu_came_earlier(&trial, i))
				fit = try_on_pmu(&trial, target, &event->encodings[j]);
		}
	}
	return fit;
}
