// SPDX-License-Identifier: LGPL-2.1-only
/* Arm's common events: codes that mean the same on every core, though each is optional. */
#include <string.h>

#include "base/text.h"
#include "catalog/resolve.h"

#define EVENT_TERM "event="

/*
 * PMCEID0 and PMCEID1 describe 0x0000-0x003f and 0x4000-0x403f. The kernel has names for these of
 * them, which leave out SW_INCR, CHAIN and the reserved codes.
 */
static bool has_kernel_name(uint64_t code)
{
	static const uint64_t named[] = { 0xffffffffbffffffe, 0x000000770f0f5e7f };

	return !(code & ~UINT64_C(0x403f)) && named[code > 0x3f] >> (code & 0x3f) & 1;
}

/*
 * An unimplemented event opens and reads 0. User space cannot read PMCEID, but the kernel names a
 * common event in sysfs only if its bit is set.
 */
bool pt_arm_lacks_event(const struct pt_core *core, uint64_t code)
{
	const char *arch = core->model ? pt_model_arch(core->model) : NULL;
	const char *const *names;
	int nr;

	if (!core->pmu || !has_kernel_name(code))
		return false;
	if (arch ? strcmp(arch, "arm64") != 0 : !pt_starts_with(core->name, "armv"))
		return false;
	nr = pt_pmu_event_names(core->pmu, &names);
	for (int i = 0; i < nr && !core->pmu->common_events_read; i++) {
		struct pt_alias alias;
		uint64_t named;

		if (!pt_pmu_alias(core->pmu, names[i], &alias) &&
		    pt_starts_with(alias.terms, EVENT_TERM) &&
		    pt_parse_u64(alias.terms + strlen(EVENT_TERM), &named) &&
		    has_kernel_name(named))
			core->pmu->common_events[named > 0x3f] |= UINT64_C(1) << (named & 0x3f);
	}
	core->pmu->common_events_read = true;
	return !(core->pmu->common_events[code > 0x3f] >> (code & 0x3f) & 1);
}

bool pt_arm_cannot_vouch(const struct pt_core *core, uint64_t code)
{
	return core->model && !strcmp(pt_model_name(core->model), PT_ARM_COMMON) &&
	       !has_kernel_name(code);
}

const char *pt_arm_name_of_generic(const char *generic)
{
	static const char names[][2][24] = {
		{ "cycles", "cpu_cycles" },
		{ "instructions", "inst_retired" },
		{ "cache-references", "l1d_cache" },
		{ "cache-misses", "l1d_cache_refill" },
		{ "branches", "br_retired" },
		{ "branch-misses", "br_mis_pred" },
		{ "bus-cycles", "bus_cycles" },
		{ "stalled-cycles-frontend", "stall_frontend" },
		{ "stalled-cycles-backend", "stall_backend" },
		{ "L1-dcache-loads", "l1d_cache" },
		{ "L1-dcache-load-misses", "l1d_cache_refill" },
		{ "L1-icache-loads", "l1i_cache" },
		{ "L1-icache-load-misses", "l1i_cache_refill" },
		{ "LLC-loads", "ll_cache_rd" },
		{ "LLC-load-misses", "ll_cache_miss_rd" },
		{ "dTLB-loads", "l1d_tlb" },
		{ "dTLB-load-misses", "l1d_tlb_refill" },
		{ "iTLB-loads", "l1i_tlb" },
		{ "iTLB-load-misses", "l1i_tlb_refill" },
		{ "branch-loads", "br_pred" },
		{ "branch-load-misses", "br_mis_pred" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(generic, names[i][0]))
			return names[i][1];
	return NULL;
}
