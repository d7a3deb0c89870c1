// SPDX-License-Identifier: LGPL-2.1-only
#include <string.h>

#include "base/syscall.h"
#include "plan/prober.h"

#define INTEL_TOPDOWN_FIRST 0x8000
#define INTEL_TOPDOWN_LAST 0x8700

#define INTEL_ANY_THREAD (1 << 21)

const struct pt_encoding pt_dummy_encoding = {
	.pmu_name = "software",
	.type = PERF_TYPE_SOFTWARE,
	.config = { PERF_COUNT_SW_DUMMY },
};
const struct pt_event pt_dummy_event = { .modifiers = PT_USER_ONLY };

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
	return encoding->core && encoding->pmu && encoding->type == encoding->pmu->type &&
	       pt_pmu_has_event(encoding->pmu, "slots");
}

bool pt_is_slots(const struct pt_encoding *encoding)
{
	return encoding->config[0] == PT_INTEL_SLOTS && has_slots(encoding);
}

bool pt_needs_slots(const struct pt_encoding *encoding)
{
	uint64_t config = encoding->config[0];

	return config >= INTEL_TOPDOWN_FIRST && config <= INTEL_TOPDOWN_LAST && !(config & 0xff) &&
	       has_slots(encoding);
}

bool pt_counts_both_threads(const struct pt_encoding *encoding)
{
	return encoding->core && encoding->pmu && encoding->type == encoding->pmu->type &&
	       encoding->config[0] & INTEL_ANY_THREAD && pt_pmu_has_term(encoding->pmu, "any");
}

const char *pt_refusal_reason(int err, const struct pt_encoding *encoding, pid_t pid)
{
	if (err == -EACCES && pt_counts_both_threads(encoding) && pt_perf_may_count_self())
		return "it counts both threads of a core (any=1), which needs root, CAP_PERFMON or kernel.perf_event_paranoid at 0 or less";
	if (pt_is_denial(err))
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
