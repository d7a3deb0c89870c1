/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What QEMU and the emulated PMU ask of each other. The PMU is a library that
 * QEMU loads, so that changing it does not mean building QEMU again.
 */
#ifndef VM_PMU_MACHINE_H
#define VM_PMU_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum ring {
	RING_KERNEL,
	RING_USER,
	RINGS
};

/* The registers, in the order of their x86 encoding: ax, cx, dx, bx, sp... */
struct registers {
	uint64_t general[16];
	uint64_t ip;
	uint64_t flags;
};

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

/* QEMU's side. A CPU is named by its number. */
struct machine {
	/* QEMU takes one off for each instruction, and calls expired() at or below zero. */
	int64_t *(*countdown)(int cpu, enum ring ring);
	/* Virtual nanoseconds. Not for use in expired() or cpuid(). */
	int64_t (*now)(void);
	void (*interrupt)(int cpu);
	void (*registers)(int cpu, struct registers *registers);
	/* Copies from or to a virtual address. False if it is not mapped. */
	bool (*access)(int cpu, uint64_t address, void *data, size_t size, bool write);
};

/* The PMU's side. Those that return bool give false for a register that is not the PMU's. */
struct pmu_hooks {
	void (*cpuid)(int cpu, uint32_t leaf, uint32_t subleaf, struct cpuid *result);
	bool (*rdmsr)(int cpu, uint32_t msr, uint64_t *value);
	bool (*wrmsr)(int cpu, uint32_t msr, uint64_t value);
	bool (*rdpmc)(int cpu, uint32_t index, uint64_t *value);
	void (*expired)(int cpu);
};

/* The library's one entry point. */
const struct pmu_hooks *pmu_attach(const struct machine *qemu);

#endif
