// SPDX-License-Identifier: GPL-2.0-only
/* Arm PMUv3. A PMU's name says nothing about its cores under ACPI, so only the MIDR counts. */

#include <linux/bits.h>
#include <linux/cpufeature.h>
#include <linux/kernel.h>

#include <asm/cputype.h>
#include <asm/sysreg.h>

#include <pmutab/driver.h>

/*
 * The common events are 0x0000-0x003f and 0x4000-0x403f. PMCEID0 and PMCEID1
 * have a bit for each: the first range in their low halves, the second in
 * their high halves.
 */
#define COMMON_EVENT_EXTENDED BIT_ULL(14)
#define COMMON_EVENT_REGISTER BIT_ULL(5)
#define COMMON_EVENT_BIT GENMASK_ULL(4, 0)

static bool has_pmuv3(void)
{
	unsigned int version = cpuid_feature_extract_unsigned_field(read_sysreg(id_aa64dfr0_el1),
								    ID_AA64DFR0_EL1_PMUVer_SHIFT);

	return version && version != ID_AA64DFR0_EL1_PMUVer_IMP_DEF;
}

static void arm64_read_cpu(struct pmutab_cpu *cpu, const char *pmu_name)
{
	u64 midr = read_cpuid_id();

	cpu->id = pt_cpu_id_arm64(midr);
	snprintf(cpu->name, sizeof(cpu->name), "0x%016llx", midr);

	/* Reading these is undefined on other PMUs, such as Apple's. */
	if (has_pmuv3()) {
		cpu->features[0] = read_sysreg(pmceid0_el0);
		cpu->features[1] = read_sysreg(pmceid1_el0);
		cpu->common_model = "arm-common";
	}
}

static bool arm64_implements(const struct pmutab_cpu *cpu, u64 config)
{
	u64 pmceid = cpu->features[!!(config & COMMON_EVENT_REGISTER)];

	if (config & ~(COMMON_EVENT_EXTENDED | COMMON_EVENT_REGISTER | COMMON_EVENT_BIT))
		return true;
	if (config & COMMON_EVENT_EXTENDED)
		pmceid = upper_32_bits(pmceid);
	return pmceid & BIT_ULL(config & COMMON_EVENT_BIT);
}

const struct pmutab_driver pmutab_driver = {
	.read_cpu = arm64_read_cpu,
	.implements = arm64_implements,
	.terms = { "event" },
};

PMUTAB_AUTOLOAD("cpu:type:aarch64:*");
