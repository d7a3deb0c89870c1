// SPDX-License-Identifier: GPL-2.0-only
/* POWER7 and later. */

#include <linux/bitfield.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include <asm/cputable.h>
#include <asm/reg.h>

#include <pmutab/driver.h>

#define EVENT_UNIT GENMASK_ULL(15, 12)
#define EVENT_PMC GENMASK_ULL(19, 16)

/*
 * A partition is in compatibility mode when its platform is not the machine's
 * base platform. That one is not exported, but the kernel picks its PMU driver
 * by the real PVR and names it after the same platform. The fallback driver,
 * "ISAv3", counts only what the compat list holds.
 */
static bool in_compat_mode(const char *pmu_name)
{
	return *pmu_name && strcasecmp(pmu_name, cur_cpu_spec->platform) != 0;
}

static void powerpc_read_cpu(struct pmutab_cpu *cpu, const char *pmu_name)
{
	u32 pvr = mfspr(SPRN_PVR);

	cpu->id = pt_cpu_id_powerpc(pvr, in_compat_mode(pmu_name));
	snprintf(cpu->name, sizeof(cpu->name), "0x%08x", pvr);
}

/* On POWER9, an event of the L2 or L3 needs one of its bus on PMC4, which selects that bus. */
static bool powerpc_needs_group(const struct pmutab_cpu *cpu, u64 config)
{
	u64 unit = FIELD_GET(EVENT_UNIT, config);

	return PVR_VER(cpu->id.field[0]) == PT_PVR_VERSION_POWER9 && unit >= 6 && unit <= 9 &&
	       FIELD_GET(EVENT_PMC, config) != 4;
}

const struct pmutab_driver pmutab_driver = {
	.read_cpu = powerpc_read_cpu,
	.needs_group = powerpc_needs_group,
	/* From POWER8 on, format/ also names the parts of "event", which holds the whole code. */
	.terms = { "event" },
};

PMUTAB_AUTOLOAD("cpu:type:power*");
