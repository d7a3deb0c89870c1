// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "probe.h"
#include "syscall.h"

static bool is_denial(int err)
{
	return err == -EACCES || err == -EPERM || err == -ENOSYS;
}

static bool counts_cpus(const struct pt_encoding *encoding)
{
	return encoding->pmu && encoding->pmu->system_wide;
}

static int open_as(const struct pt_encoding *encoding, bool user_only, int leader)
{
	struct pt_event event = { .modifiers = user_only ? PT_EXCLUDE_KERNEL | PT_EXCLUDE_HV : 0 };
	union pt_attr attr;

	pt_event_attr(&event, encoding, &attr);
	attr.attr.disabled = 1;
	if (counts_cpus(encoding))
		return pt_perf_open(&attr.attr, -1, encoding->pmu->cpus->cpus[0], leader, 0);
	return pt_perf_open(&attr.attr, 0, -1, leader, 0);
}

/* As stat does, settles for user space where the kernel allows no more. */
static int open_event(struct prober *prober, const struct pt_encoding *encoding, int leader)
{
	int fd = open_as(encoding, prober->user_only && !counts_cpus(encoding), leader);

	if (!is_denial(fd) || prober->user_only || counts_cpus(encoding))
		return fd;
	fd = open_as(encoding, true, leader);
	prober->user_only = fd >= 0;
	return fd;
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

const char *probe(struct prober *prober, const struct pt_encoding *encoding)
{
	int fd = open_event(prober, encoding, -1);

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
