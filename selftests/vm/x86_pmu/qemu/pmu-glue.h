/* SPDX-License-Identifier: GPL-2.0-only */
/* Compiled as part of QEMU: what the hooks in its x86 helpers call. */
#ifndef PMU_GLUE_H
#define PMU_GLUE_H

void pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);
bool pmu_rdmsr(CPUX86State *env);
bool pmu_wrmsr(CPUX86State *env, uint64_t value);
bool pmu_rdpmc(CPUX86State *env);

/* A fault cut a block short, so its last instructions did not retire after all. */
static inline void pmu_unwind(CPUX86State *env, uint32_t block_flags, int instructions)
{
	env->pmu_countdown[(block_flags & HF_CPL_MASK) != 0] += instructions;
}

#endif
