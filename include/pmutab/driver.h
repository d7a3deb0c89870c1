/* SPDX-License-Identifier: GPL-2.0-only */
/* What arch/ARCH/pmu.c gives to the module's core. */
#ifndef PMUTAB_DRIVER_H
#define PMUTAB_DRIVER_H

#include <linux/build_bug.h>
#include <linux/types.h>

#include <pmutab/cpu_id.h>

#define PMUTAB_CPU_NAME_SIZE 64
#define PMUTAB_FEATURE_WORDS 2
#define PMUTAB_MAX_CONFIG_TERMS 12

/**
 * struct pmutab_cpu - what a driver learns about one CPU
 * @id: to match against the rows of models.h
 * @name: the identity as perf and "pmutab --cpuid" spell it, for the log
 * @features: for &pmutab_driver.implements, which is given only the bits that
 *	all CPUs of a PMU have
 * @hybrid_pmu: if set, the list of a hybrid model that a plain "cpu" PMU gets
 * @common_model: if set, the list that is right for this CPU whatever its model
 */
struct pmutab_cpu {
	struct pt_cpu_id id;
	char name[PMUTAB_CPU_NAME_SIZE];
	u64 features[PMUTAB_FEATURE_WORDS];
	const char *hybrid_pmu;
	const char *common_model;
};

/**
 * struct pmutab_driver - one architecture's knowledge of its core PMUs
 * @read_cpu: Describe the calling CPU. Interrupts are off, and @cpu is zeroed.
 *	@pmu_name is the content of the PMU's caps/pmu_name, or empty.
 * @implements: Optional. False for an event that would open and never count.
 * @needs_group: Optional. True for an event that the kernel takes only beside another.
 * @terms: The format/ terms that may spell config, in the order of printing.
 *	Where formats overlay each other, this picks one spelling. Every PMU has
 *	the first term and every event prints it. Which bits a term holds is
 *	read from the running kernel.
 */
struct pmutab_driver {
	void (*read_cpu)(struct pmutab_cpu *cpu, const char *pmu_name);
	bool (*implements)(const struct pmutab_cpu *cpu, u64 config);
	bool (*needs_group)(const struct pmutab_cpu *cpu, u64 config);
	const char *terms[PMUTAB_MAX_CONFIG_TERMS];
};

extern const struct pmutab_driver pmutab_driver;

/* Has udev load the module for a device with this modalias, if the user has asked for that. */
#ifdef CONFIG_PMUTAB_AUTOLOAD
#include <linux/module.h>
#define PMUTAB_AUTOLOAD(alias) MODULE_ALIAS(alias)
#else
#define PMUTAB_AUTOLOAD(alias) static_assert(sizeof(alias))
#endif

#endif /* PMUTAB_DRIVER_H */
