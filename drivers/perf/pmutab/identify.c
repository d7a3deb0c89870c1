// SPDX-License-Identifier: GPL-2.0-only
/* Which PMUs are core PMUs, and which list each PMU gets. */

#include <linux/cpumask.h>
#include <linux/err.h>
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
bool pmutab_is_core_pmu(struct device *dev)
{
	if (strcmp(dev_name(dev), "cpu") != 0 && !pmutab_node_exists(dev, NULL, "cpus"))
		return false;
	return pmutab_node_exists(dev, "format", pmutab_driver.terms[0]);
}

static const char *model_of(const struct pmutab_cpu *cpu)
{
	return pmutab_options.model ?: pmutab_match_model(&cpu->id);
}

/* Returns the model, or NULL. */
const char *pmutab_identify_this_cpu(struct pmutab_cpu *cpu)
{
	unsigned long flags;

	memset(cpu, 0, sizeof(*cpu));
	local_irq_save(flags);
	pmutab_driver.read_cpu(cpu, "");
	local_irq_restore(flags);
	return model_of(cpu);
}

static void answer_query(void *data)
{
	struct cpu_query *query = data;

	pmutab_driver.read_cpu(&query->cpu, query->pmu_name);
}

static bool same_model(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

/* Returns true if @cpu changes what is known of the PMU's cores. */
static bool add_core(struct pmutab_cores *cores, const struct pmutab_cpu *cpu)
{
	bool changed = false;

	if (cpumask_empty(cores->seen)) {
		cores->cpu = *cpu;
		cores->model = model_of(cpu);
		return true;
	}
	if (!cores->mixed && !same_model(cores->model, model_of(cpu))) {
		cores->mixed = true;
		cores->model = NULL;
		changed = true;
	}
	for (int i = 0; i < PMUTAB_FEATURE_WORDS; i++) {
		changed |= !!(cores->cpu.features[i] & ~cpu->features[i]);
		cores->cpu.features[i] &= cpu->features[i];
	}
	return changed;
}

static bool ask_new_cpus(struct pmutab_cores *cores, const struct cpumask *cpus,
			 const char *pmu_name)
{
	bool changed = false;
	int cpu;

	for_each_cpu(cpu, cpus) {
		struct cpu_query query = { .pmu_name = pmu_name };

		/* The call fails for an offline CPU, so hotplug need not be held off. */
		if (cpumask_test_cpu(cpu, cores->seen) ||
		    smp_call_function_single(cpu, answer_query, &query, true))
			continue;
		changed |= add_core(cores, &query.cpu);
		cpumask_set_cpu(cpu, cores->seen);
	}
	return changed;
}

/*
 * Asks each of a core PMU's CPUs once, since firmware may put unlike cores
 * behind one PMU, and a name must mean the same on them all. Returns 1 if the
 * PMU's list must be chosen again, 0 if not, or an error.
 */
int pmutab_survey_cores(struct pmutab_pmu *pmu)
{
	cpumask_var_t cpus;
	char *pmu_name;
	int ret;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;

	ret = pmutab_node_read_cpus(pmu->dev, "cpus", cpus);
	if (ret)
		goto free_cpus;

	pmu_name = pmutab_node_read(pmu->dev, "caps", "pmu_name");
	if (IS_ERR(pmu_name)) {
		ret = PTR_ERR(pmu_name);
		goto free_cpus;
	}

	ret = ask_new_cpus(&pmu->cores, cpus, pmu_name ?: "");
	kfree(pmu_name);
free_cpus:
	free_cpumask_var(cpus);
	return ret;
}

/* Sets the PMU's list and returns NULL, or returns why it has none. */
const char *pmutab_choose_core_list(struct pmutab_pmu *pmu)
{
	const struct pmutab_cores *cores = &pmu->cores;
	const char *model = cores->model ?: cores->cpu.common_model;
	const char *name = dev_name(pmu->dev);

	if (!model)
		return cores->mixed ? "its CPUs are of different models" : "no event list";
	if (!strcmp(name, "cpu") && cores->cpu.hybrid_pmu)
		name = cores->cpu.hybrid_pmu;
	if (!pmutab_find_core_list(model, name, &pmu->list))
		return "the model is hybrid, and has no list for this PMU";
	return NULL;
}

/* Returns 1 if @dev is wanted and has a list, 0 if not, or an error. */
int pmutab_choose_uncore_list(struct device *dev, struct pmutab_list *list)
{
	struct pmutab_cpu cpu;
	char *identifier;
	bool found;

	if (!pmutab_wants_uncore(dev_name(dev), NULL))
		return 0;

	identifier = pmutab_node_read(dev, NULL, "identifier");
	if (IS_ERR(identifier))
		return PTR_ERR(identifier);
	found = pmutab_find_uncore_list(pmutab_identify_this_cpu(&cpu), dev_name(dev), identifier,
					list);
	kfree(identifier);
	return found;
}
