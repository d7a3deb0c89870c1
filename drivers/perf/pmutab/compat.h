/* SPDX-License-Identifier: GPL-2.0-only */
/* Every test of the kernel's version is in this file. */
#ifndef PMUTAB_COMPAT_H
#define PMUTAB_COMPAT_H

#include <linux/list.h>
#include <linux/perf_event.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "pmutab needs Linux 6.1 or later"
#endif

#if defined(CONFIG_RISCV) && LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#error "pmutab needs Linux 6.12 or later on RISC-V"
#endif

#ifndef CONFIG_PERF_EVENTS
#error "pmutab needs a kernel with CONFIG_PERF_EVENTS"
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
/*
 * These kernels may deadlock if an event of the software PMU is opened while
 * any PMU unregisters: each side holds one of pmus_lock and pmus_srcu, and
 * waits for the other. The CPU clock's PMU takes no lock. It registers right
 * after the software PMU, and both go to the head of perf's list.
 */
#define PMUTAB_SOFTWARE_EVENT PERF_COUNT_SW_CPU_CLOCK

static inline struct pmu *pmutab_software_pmu(const struct perf_event *event)
{
	return list_next_entry(event->pmu, entry);
}
#else
#define PMUTAB_SOFTWARE_EVENT PERF_COUNT_SW_DUMMY

static inline struct pmu *pmutab_software_pmu(const struct perf_event *event)
{
	return event->pmu;
}
#endif

#endif /* PMUTAB_COMPAT_H */
