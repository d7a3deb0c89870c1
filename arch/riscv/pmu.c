// SPDX-License-Identifier: GPL-2.0-only
/* The RISC-V SBI PMU. The legacy driver takes no raw code, and has no format/ to spell one in. */

#include <linux/kernel.h>
#include <linux/smp.h>

#include <asm/sbi.h>

#include <pmutab/driver.h>

static void riscv_read_cpu(struct pmutab_cpu *cpu, const char *pmu_name)
{
	unsigned int hart = smp_processor_id();
	unsigned long vendor = riscv_cached_mvendorid(hart);
	unsigned long arch = riscv_cached_marchid(hart);
	unsigned long impl = riscv_cached_mimpid(hart);

	cpu->id = pt_cpu_id_riscv(vendor, arch, impl);
	snprintf(cpu->name, sizeof(cpu->name), "0x%lx-0x%lx-0x%lx", vendor, arch, impl);
}

const struct pmutab_driver pmutab_driver = {
	.read_cpu = riscv_read_cpu,
	/*
	 * Bit 63 marks a firmware event. That is firmware=0x1 where the term is
	 * "config:63", and firmware=0x2 where it has grown to "config:62-63".
	 */
	.terms = { "event", "firmware" },
};

/* RISC-V's CPUs have no modalias. */
PMUTAB_AUTOLOAD("platform:riscv-pmu-sbi");
