// SPDX-License-Identifier: GPL-2.0-only
/* Compiled as part of QEMU: loads the library in $PMU_LIBRARY, and serves it. */
#include "qemu/osdep.h"

#include <dlfcn.h>
#include <err.h>

#include "cpu.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic_internal.h"
#include "machine.h"
#include "pmu-glue.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"

static const struct pmu_hooks *hooks;

static CPUX86State *state_of(int cpu)
{
	return qemu_get_cpu(cpu)->env_ptr;
}

static int number_of(CPUX86State *env)
{
	return env_cpu(env)->cpu_index;
}

static int64_t *countdown(int cpu, enum ring ring)
{
	return &state_of(cpu)->pmu_countdown[ring];
}

static int64_t now(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

/* Linux always asks for an NMI. cpu_interrupt() aborts in the middle of a block under -icount. */
static void interrupt(int cpu)
{
	CPUState *state = qemu_get_cpu(cpu);
	APICCommonState *apic = APIC_COMMON(X86_CPU(state)->apic_state);

	if (apic->lvt[APIC_LVT_PERFORM] & APIC_LVT_MASKED)
		return;
	qemu_mutex_lock_iothread();
	state->interrupt_request |= CPU_INTERRUPT_NMI;
	qatomic_set(&cpu_neg(state)->icount_decr.u16.high, -1);
	qemu_mutex_unlock_iothread();
}

static void registers(int cpu, struct registers *result)
{
	CPUX86State *env = state_of(cpu);

	memcpy(result->general, env->regs, sizeof(result->general));
	result->ip = env->eip;
	result->flags = env->eflags;
}

static bool access_memory(int cpu, uint64_t address, void *data, size_t size, bool write)
{
	return !cpu_memory_rw_debug(qemu_get_cpu(cpu), address, data, size, write);
}

static void __attribute__((constructor)) load(void)
{
	static const struct machine qemu = { countdown, now, interrupt, registers, access_memory };
	void *library = dlopen(getenv("PMU_LIBRARY"), RTLD_NOW);
	typeof(pmu_attach) *attach = library ? dlsym(library, "pmu_attach") : NULL;

	if (!attach)
		errx(1, "$PMU_LIBRARY: %s", dlerror());
	hooks = attach(&qemu);
}

static bool answer(CPUX86State *env, bool (*ask)(int, uint32_t, uint64_t *))
{
	uint64_t value;

	if (!ask(number_of(env), env->regs[R_ECX], &value))
		return false;
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	return true;
}

bool pmu_rdmsr(CPUX86State *env)
{
	return answer(env, hooks->rdmsr);
}

bool pmu_rdpmc(CPUX86State *env)
{
	return answer(env, hooks->rdpmc);
}

bool pmu_wrmsr(CPUX86State *env, uint64_t value)
{
	return hooks->wrmsr(number_of(env), env->regs[R_ECX], value);
}

void pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	struct cpuid result = { *eax, *ebx, *ecx, *edx };

	hooks->cpuid(number_of(env), env->regs[R_EAX], env->regs[R_ECX], &result);
	*eax = result.eax;
	*ebx = result.ebx;
	*ecx = result.ecx;
	*edx = result.edx;
}

void helper_pmu_expired(CPUX86State *env)
{
	hooks->expired(number_of(env));
}
