// SPDX-License-Identifier: GPL-2.0-only
/* Intel and AMD. The cores of a hybrid CPU share one identity; their PMUs' names pick the lists. */

#include <linux/kernel.h>
#include <linux/processor.h>
#include <linux/smp.h>

#include <asm/cpufeature.h>

#include <pmutab/driver.h>

static void x86_read_cpu(struct pmutab_cpu *cpu, const char *pmu_name)
{
	const struct cpuinfo_x86 *c = &cpu_data(smp_processor_id());

	cpu->id = pt_cpu_id_x86(c->x86_vendor_id, c->x86, c->x86_model, c->x86_stepping);
	snprintf(cpu->name, sizeof(cpu->name), "%s-%u-%X-%X", c->x86_vendor_id, c->x86,
		 c->x86_model, c->x86_stepping);

	/*
	 * Some parts of a hybrid model have big cores only. On the others, a plain
	 * "cpu" PMU comes from a kernel that is older than the CPU, and spans cores
	 * that give one code different meanings.
	 */
	if (!cpu_has(c, X86_FEATURE_HYBRID_CPU))
		cpu->hybrid_pmu = "cpu_core";
}

const struct pmutab_driver pmutab_driver = {
	.read_cpu = x86_read_cpu,
	/* Bits 32 and 33 belong to "event" on AMD, and to the TSX terms on Intel. */
	.terms = { "event", "umask", "edge", "pc", "any", "inv", "cmask", "in_tx", "in_tx_cp",
		   "eq" },
};

/* Vendors 0 and 2 are Intel and AMD. */
PMUTAB_AUTOLOAD("cpu:type:x86,ven0000fam*");
PMUTAB_AUTOLOAD("cpu:type:x86,ven0002fam*");
