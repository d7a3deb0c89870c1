// SPDX-License-Identifier: GPL-2.0-only
/* POWER7 and later. */

#include <linux/init.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include <asm/cputable.h>
#include <asm/reg.h>

#include <pmutab/driver.h>

/*
 * A partition is in compatibility mode when its platform is not the machine's
 * base platform. That one is not exported, but the kernel picks its PMU driver
 * by the real PVR and names it after the same platform. The fallback driver,
 * "ISAv3", counts only what the compat list holds.
 */
static bool __init in_compat_mode(const char *pmu_name)
{
	return *pmu_name && strcasecmp(pmu_name, cur_cpu_spec->platform) != 0;
}

static void __init powerpc_read_cpu(struct pmutab_cpu *cpu, const char *pmu_name)
{
	u32 pvr = mfspr(SPRN_PVR);

	cpu->id = pt_cpu_id_powerpc(pvr, in_compat_mode(pmu_name));
	snprintf(cpu->name, sizeof(cpu->name), "0x%08x", pvr);
}

const struct pmutab_driver pmutab_driver __initconst = {
	.read_cpu = powerpc_read_cpu,
	/* From POWER8 on, format/ also names the parts of "event", which holds the whole code. */
	.terms = { "event" },
};
