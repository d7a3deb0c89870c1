// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/syscall.h"
#include "probe.h"

static bool is_denial(int err)
{
	return err == -EACCES || err == -EPERM || err == -ENOSYS;
}

static bool counts_cpus(const struct pt_encoding *encoding)
{
	return encoding->pmu && encoding->pmu->system_wide;
}

/* This CPU where that will do, which spares an interrupt to another. */
static int cpu_for(const struct pt_encoding *encoding)
{
	const struct pt_cpulist *cpus = encoding->pmu ? encoding->pmu->cpus : NULL;
	int here = sched_getcpu();

	if (cpus && cpus->nr && !pt_cpulist_has(cpus, here))
		return cpus->cpus[0];
	return here < 0 ? 0 : here;
}

static int open_as(const struct pt_encoding *encoding, enum probe_reach reach, int leader)
{
	struct pt_event event = { 0 };
	union pt_attr attr;

	if (reach == PROBE_USER)
		event.modifiers = PT_EXCLUDE_KERNEL | PT_EXCLUDE_HV;
	pt_event_attr(&event, encoding, &attr);
	attr.attr.disabled = 1;
	if (reach == PROBE_CPU)
		return pt_perf_open(&attr.attr, -1, cpu_for(encoding), leader, 0);
	return pt_perf_open(&attr.attr, 0, -1, leader, 0);
}

/* Settles for what the kernel allows, as stat does, and starts from there the next time. */
static int open_event(struct prober *prober, const struct pt_encoding *encoding, int leader)
{
	enum probe_reach reach = counts_cpus(encoding) ? PROBE_CPU : prober->reach;
	int fd = open_as(encoding, reach, leader);

	while (is_denial(fd) && reach != PROBE_USER && !counts_cpus(encoding)) {
		fd = open_as(encoding, ++reach, leader);
		if (fd >= 0)
			prober->reach = reach;
	}
	/* A PMU that cannot leave the kernel out is closed to whoever must. */
	return fd == -EINVAL && reach == PROBE_USER && !encoding->core ? -EACCES : fd;
}

/* Intel's topdown events open only in a group that "slots" leads. */
static int open_behind_slots(struct prober *prober, const struct pt_encoding *encoding)
{
	struct pt_event event = { 0 };
	struct pt_encoding slots;
	int leader, fd;

	if (pt_event_lookup(prober->catalog, prober->arena, encoding->core, NULL, "slots", &slots,
			    &event))
		return -EINVAL;
	leader = open_event(prober, &slots, -1);
	if (leader < 0)
		return -EINVAL;
	fd = open_event(prober, encoding, leader);
	close(leader);
	return fd;
}

/* A driver reserves its hardware for its first event and releases it after its last. */
static void hold_or_close(struct prober *prober, const struct pt_pmu *pmu, int fd)
{
	if (!pmu || !pmu->core || prober->held_pmu) {
		close(fd);
		return;
	}
	prober->held_pmu = pmu;
	prober->held_fd = fd;
}

static const char *explain(struct prober *prober, const struct pt_encoding *encoding, int err)
{
	const char **denial = &prober->denials[counts_cpus(encoding)];

	if (is_denial(err)) {
		*denial = *denial ?: pt_perf_denial(err, counts_cpus(encoding) ? -1 : 0);
		return *denial;
	}
	if (err == -ENOENT || err == -EOPNOTSUPP)
		return "the kernel's driver has no such event on this CPU";
	return pt_sprintf(prober->arena, "the kernel refuses to open it (%s)", strerrordesc_np(-err)) ?:
		       pmutab_error();
}

/*
 * Software events open for whoever may count at all, and opening one patches the kernel's text.
 * One that does not exist is turned away after every check of rights, and before that.
 */
static const char *probe_software(struct prober *prober)
{
	const struct pt_encoding none = { .type = PERF_TYPE_SOFTWARE, .config = { INT32_MAX } };
	int err = open_as(&none, PROBE_USER, -1);

	if (err >= 0)
		close(err);
	return err >= 0 || err == -ENOENT ? NULL : explain(prober, &none, err);
}

const char *probe(struct prober *prober, const struct pt_encoding *encoding)
{
	int fd;

	if (encoding->type == PT_TYPE_TOOL)
		return NULL;
	if (encoding->type == PERF_TYPE_SOFTWARE)
		return probe_software(prober);
	fd = open_event(prober, encoding, -1);
	if (fd == -EINVAL && encoding->core && encoding->source == PT_SOURCE_SYSFS)
		fd = open_behind_slots(prober, encoding);
	if (fd < 0)
		return explain(prober, encoding, fd);
	hold_or_close(prober, encoding->pmu, fd);
	return NULL;
}

const char *probe_event(struct prober *prober, const struct pt_event *event)
{
	const struct pt_encoding *encoding;
	const char *failure = NULL;

	pt_for_each(encoding, event->encodings, event->nr_encodings) {
		failure = failure ?: encoding->unsupported;
		if (!failure && !prober->catalog->root)
			failure = probe(prober, encoding);
	}
	return failure;
}

void prober_close(struct prober *prober)
{
	if (prober->held_pmu)
		close(prober->held_fd);
	prober->held_pmu = NULL;
}
