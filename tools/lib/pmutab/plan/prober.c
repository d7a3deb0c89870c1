// SPDX-License-Identifier: LGPL-2.1-only
#include <sched.h>
#include <unistd.h>

#include "base/syscall.h"
#include "plan/prober.h"

void pt_prober_close(struct pt_prober *prober)
{
	if (prober->holds)
		close(prober->held_fd);
	prober->holds = false;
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

/* With no target a CPU is preferred, since the first event on a task waits for RCU. */
struct pt_spot pt_prober_spot(const struct pt_prober *prober, const struct pt_encoding *encoding)
{
	bool on_task = prober->target ? prober->target->nr_tids : prober->cpus_denied;

	if (on_task && !pt_is_system_wide(encoding))
		return (struct pt_spot){ 0, -1 };
	return (struct pt_spot){ -1, cpu_for(encoding) };
}

static int open_at(const struct pt_event *event, const struct pt_encoding *encoding,
		   struct pt_spot spot, int leader)
{
	union pt_attr attr;

	pt_member_attr(event, encoding, leader < 0, &attr);
	return pt_perf_open(&attr.attr, spot.pid, spot.cpu, leader, 0);
}

/*
 * A core's driver sets up its hardware for the first event and tears it down after the last. With
 * Intel's, that means buffers on every CPU. So one event stays open while the others are tried.
 */
static void hold_or_close(struct pt_prober *prober, const struct pt_encoding *encoding, int fd)
{
	if (!encoding->core || prober->holds) {
		close(fd);
		return;
	}
	prober->holds = true;
	prober->held_fd = fd;
}

static int try_at(struct pt_prober *prober, const struct pt_event *event,
		  const struct pt_encoding *encoding, struct pt_spot spot)
{
	struct pt_encoding slots = *encoding;
	int leader, fd;

	if (!pt_needs_slots(encoding)) {
		fd = open_at(event, encoding, spot, -1);
		if (fd >= 0)
			hold_or_close(prober, encoding, fd);
		return fd < 0 ? fd : 0;
	}
	slots.config[0] = PT_INTEL_SLOTS;
	leader = open_at(event, &slots, spot, -1);
	if (leader < 0)
		return leader;
	fd = open_at(event, encoding, spot, leader);
	if (fd >= 0)
		close(fd);
	hold_or_close(prober, encoding, leader);
	return fd < 0 ? fd : 0;
}

/*
 * The kernel checks the right to count a task before it finds that an event does not exist, so
 * such an event asks the question for next to nothing. A whole CPU takes a real one.
 */
static int try_rights(struct pt_prober *prober, const struct pt_event *event)
{
	struct pt_encoding none = pt_dummy_encoding;
	int err;

	if (prober->target && !prober->target->nr_tids)
		return try_at(prober, event, &none, pt_prober_spot(prober, &none));
	none.config[0] = INT32_MAX;
	err = try_at(prober, event, &none, (struct pt_spot){ 0, -1 });
	return err == -ENOENT ? 0 : err;
}

void pt_prober_learn_rights(struct pt_prober *prober)
{
	const struct pt_event everywhere = { 0 };

	if (prober->knows_rights)
		return;
	prober->knows_rights = true;
	prober->kernel_denial = try_rights(prober, &everywhere);
	if (prober->kernel_denial)
		prober->denial = try_rights(prober, &pt_dummy_event);
}

/* Opening one of these patches the kernel's code or waits for RCU, so the rights must tell. */
static bool is_costly_to_try(const struct pt_encoding *encoding)
{
	return pt_is_software(encoding) && encoding->type != PERF_TYPE_BREAKPOINT;
}

static int try_open(struct pt_prober *prober, const struct pt_event *event,
		    const struct pt_encoding *encoding)
{
	struct pt_spot spot = pt_prober_spot(prober, encoding);
	int err = try_at(prober, event, encoding, spot);

	if (!pt_is_denial(err) || prober->target || !spot.pid || pt_is_system_wide(encoding))
		return err;
	prober->cpus_denied = true;
	return try_at(prober, event, encoding, pt_prober_spot(prober, encoding));
}

int pt_prober_open(struct pt_prober *prober, struct pt_event *event,
		   const struct pt_encoding *encoding)
{
	int err;

	pt_prober_learn_rights(prober);
	if (prober->denial)
		return prober->denial;
	if (is_costly_to_try(encoding))
		return event->modifiers & PT_EXCLUDE_KERNEL ? 0 : prober->kernel_denial;
	err = try_open(prober, event, encoding);
	if (err == -EINVAL && encoding->core &&
	    (event->modifiers & (PT_EXCLUDE_GUEST | PT_GUEST_GIVEN)) == PT_EXCLUDE_GUEST) {
		event->modifiers &= ~PT_EXCLUDE_GUEST;
		err = try_open(prober, event, encoding);
	}
	/* A PMU such as msr cannot leave the kernel out, so the lack of privilege is the cause. */
	if (err == -EINVAL && prober->kernel_denial && !encoding->core && encoding->pmu)
		return prober->kernel_denial;
	return err;
}

const char *pt_prober_explain(struct pt_prober *prober, const struct pt_encoding *encoding, int err)
{
	bool on_cpu = pt_is_system_wide(encoding) || (prober->target && !prober->target->nr_tids);
	const char **known = &prober->denial_reasons[on_cpu];

	if (!pt_is_denial(err) || pt_counts_both_threads(encoding))
		return pt_refusal_reason(err, encoding, -on_cpu);
	/* Finding the cause of a denial takes several system calls. */
	*known = *known ?: pt_refusal_reason(err, encoding, -on_cpu);
	return *known;
}

const char *pt_probe(struct pt_prober *prober, const struct pt_event *event,
		     const struct pt_encoding *encoding)
{
	struct pt_event tried = event ? *event : (struct pt_event){ 0 };
	int err;

	if (!pt_can_open(encoding))
		return encoding->unsupported;
	pt_prober_learn_rights(prober);
	if (prober->kernel_denial && !(tried.modifiers & PT_LEVELS_GIVEN) &&
	    !pt_is_system_wide(encoding))
		tried.modifiers |= PT_USER_ONLY;
	err = pt_prober_open(prober, &tried, encoding);
	return err ? pt_prober_explain(prober, encoding, err) : NULL;
}
