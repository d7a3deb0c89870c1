// SPDX-License-Identifier: GPL-2.0-only
/* The library's entry, and what CPUID says of the model that $PMU_MODEL names. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

static const struct model models[] = {
	{ "skx", .version = 4, 4, 3, { 0xb7, 0xbb } },
	{ "icx", .version = 5, 8, 4, { 0xb7, 0xbb } },
	{ "spr", .version = 5, 8, 4, { 0x2a, 0x2b } },
	{ "adl", .hybrid = true, .version = 5, 6, 3, { 0x2a, 0x2b } },
	{ "zen3", .amd = true, .version = 1, 6 },
	{ "zen4", .amd = true, .version = 2, 6 },
};

const struct machine *machine;
const struct model *model;

static void intel_cpuid(int cpu, uint32_t leaf, uint32_t subleaf, struct cpuid *result)
{
	bool has_slots = model->version >= 5;

	if (leaf == 1) {
		result->ecx |= BIT(2) | BIT(15); /* a 64-bit debug store; the capabilities MSR */
		result->edx |= BIT(21); /* the debug store */
	} else if (leaf == 7 && !subleaf && model->hybrid) {
		result->edx |= BIT(15);
	} else if (leaf == 0xa) {
		result->eax = model->version | model->nr_general << 8 | 48 << 16 |
			      (has_slots ? 8 : 7) << 24;
		result->ebx = 0;
		result->ecx = has_slots ? BIT(model->nr_fixed) - 1 : 0;
		/* Ice Lake gave up the "any thread" bit. */
		result->edx = model->nr_fixed | 48 << 5 | has_slots << 15;
	} else if (leaf == 0x1a && model->hybrid) {
		result->eax = (is_small_core(cpu) ? 0x20 : 0x40) << 24 | 1;
	}
}

static void amd_cpuid(uint32_t leaf, struct cpuid *result)
{
	if (leaf == 0x80000001) /* Topology leaves, and core, fabric and L3 counters. */
		result->ecx |= BIT(22) | BIT(23) | BIT(24) | BIT(28);
	else if (leaf == 0x80000007)
		result->edx |= BIT(14); /* RAPL */
	else if (leaf == 0x80000022 && model->version >= 2)
		*result = (struct cpuid){ 1, model->nr_general | NR_FABRIC << 10 | NR_UMC << 16,
					  BIT(NR_UMC_CHANNELS) - 1 };
}

static void cpuid(int cpu, uint32_t leaf, uint32_t subleaf, struct cpuid *result)
{
	if (leaf == 0x80000007)
		result->edx |= BIT(8); /* The TSC is steady, as on the real CPUs. */
	if (model->amd)
		amd_cpuid(leaf, result);
	else
		intel_cpuid(cpu, leaf, subleaf, result);
}

static bool rdmsr(int cpu, uint32_t msr, uint64_t *value)
{
	return core_rdmsr(cpu, msr, value) || uncore_rdmsr(msr, value);
}

static bool wrmsr(int cpu, uint32_t msr, uint64_t value)
{
	return core_wrmsr(cpu, msr, value) || uncore_wrmsr(msr, value);
}

static bool rdpmc(int cpu, uint32_t index, uint64_t *value)
{
	return core_rdpmc(cpu, index, value) || uncore_rdpmc(index, value);
}

const struct pmu_hooks *pmu_attach(const struct machine *qemu)
{
	static const struct pmu_hooks hooks = { cpuid, rdmsr, wrmsr, rdpmc, core_expired };
	const char *name = getenv("PMU_MODEL");

	machine = qemu;
	for (size_t i = 0; name && i < ARRAY_SIZE(models); i++) {
		if (!strcmp(name, models[i].name))
			model = &models[i];
	}
	if (!model)
		errx(1, "$PMU_MODEL names no model");
	profile_refresh();
	return &hooks;
}
