/* SPDX-License-Identifier: GPL-2.0-only */
/* Every test of the kernel's version is in this file. */
#ifndef PMUTAB_COMPAT_H
#define PMUTAB_COMPAT_H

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

#endif /* PMUTAB_COMPAT_H */
