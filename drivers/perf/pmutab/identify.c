// SPDX-License-Identifier: GPL-2.0-only
/* Which PMUs are core PMUs, and which list each of them gets. */

#include <linux/cpumask.h>
#include <linux/err.h>
#include <linux/init.h>
#include <linux/irqflags.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/string.h>

#include "pmutab.h"

struct cpu_query {
	const char *pmu_name;
	struct pmutab_cpu cpu;
};

/* perf's rule: other PMUs that are tied to CPUs have a "cpumask" file instead of "cpus". */
bool __init pmutab_is_core_pmu(struct device *dev)
{
	if (strcmp(dev_name(dev), "cpu") != 0 && !pmutab_node_exists(dev, NULL, "cpus"))
		return false;
	return pmutab_node_exists(dev, "format", pmutab_driver.terms[0]);
}

void __init pmutab_identify_this_cpu(struct pmutab_cpu *cpu)
{
	unsigned long flags;

	memset(cpu, 0, sizeof(*cpu));
	local_irq_save(flags);
	pmutab_driver.read_cpu(cpu, "");
	local_irq_restore(flags);
}

static void __init answer_query(void *data)
{
	struct cpu_query *query = data;

	pmutab_driver.read_cpu(&query->cpu, query->pmu_name);
}

static int __init read_cpus(struct device *dev, struct cpumask *cpus)
{
	char *line = pmutab_node_read(dev, NULL, "cpus");
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	if (!line) {
		cpumask_copy(cpus, cpu_possible_mask);
		return 0;
	}
	err = cpulist_parse(line, cpus);
	kfree(line);
	return err;
}

static bool __init same_model(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

/*
 * Asks every CPU, since firmware may put unlike cores behind one PMU, and a
 * name must mean the same on them all. Returns the model, or NULL.
 */
static const char *__init survey(struct pmutab_pmu *pmu, const struct cpumask *cpus,
				 const char *pmu_name, const char *forced_model)
{
	const char *model = NULL;
	bool first = true;
	int cpu;

	pmu->problem = "all its CPUs are offline";
	pmutab_identify_this_cpu(&pmu->cpu);

	for_each_cpu(cpu, cpus) {
		struct cpu_query query = { .pmu_name = pmu_name };
		const char *match;

		/* This fails for an offline CPU, so hotplug need not be held off. */
		if (smp_call_function_single(cpu, answer_query, &query, true))
			continue;

		match = forced_model ?: pmutab_match_model(&query.cpu.id);
		if (first) {
			pmu->cpu = query.cpu;
			pmu->problem = "no event list";
			model = match;
			first = false;
		} else if (!same_model(model, match)) {
			pmu->problem = "its CPUs are of different models";
			return NULL;
		}
		for (int i = 0; i < PMUTAB_FEATURE_WORDS; i++)
			pmu->cpu.features[i] &= query.cpu.features[i];
	}
	return model;
}

static const char *__init list_suffix(const struct pmutab_pmu *pmu)
{
	const char *name = dev_name(pmu->dev);

	return !strcmp(name, "cpu") && pmu->cpu.hybrid_pmu ? pmu->cpu.hybrid_pmu : name;
}

/* Sets @list and the PMU's model, or else sets @list to NULL and explains in the PMU's problem. */
int __init pmutab_identify(struct pmutab_pmu *pmu, const char *forced_model,
			   const struct pmutab_list **list)
{
	const char *model;
	cpumask_var_t cpus;
	char *pmu_name;
	int err;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;

	err = read_cpus(pmu->dev, cpus);
	if (err)
		goto free_cpus;

	pmu_name = pmutab_node_read(pmu->dev, "caps", "pmu_name");
	if (IS_ERR(pmu_name)) {
		err = PTR_ERR(pmu_name);
		goto free_cpus;
	}

	model = survey(pmu, cpus, pmu_name ?: "", forced_model);
	*list = model ? pmutab_find_list(model, list_suffix(pmu)) : NULL;
	if (*list)
		strscpy(pmu->model, (*list)->name, strcspn((*list)->name, ".") + 1);
	else if (model)
		pmu->problem = "the model is hybrid, and has no list for this PMU";

	kfree(pmu_name);
free_cpus:
	free_cpumask_var(cpus);
	return err;
}
