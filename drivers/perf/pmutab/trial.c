// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asking a PMU's driver whether it takes an event. Only the driver knows: it
 * has masks of valid bits and lists of broken events, and they change with
 * the kernel. The counters are never enabled, so they occupy no hardware.
 */

#include <linux/cpumask.h>
#include <linux/err.h>
#include <linux/perf_event.h>

#include "pmutab.h"

/* A driver that refuses so many of its events is not ready, or is held by someone else. */
#define MAX_CONTROL_TRIES 32

static struct perf_event *open_counter(const struct pmutab_trial *trial, const u64 *config)
{
	struct perf_event_attr attr = trial->attr;

	if (config) {
		attr.config = config[0];
		attr.config1 = config[1];
		attr.config2 = config[2];
	}
	return perf_event_create_kernel_counter(&attr, trial->cpu, NULL, NULL, NULL);
}

/* @config is NULL for the control's. */
static int try_counter(const struct pmutab_trial *trial, const u64 *config)
{
	struct perf_event *event = open_counter(trial, config);

	return IS_ERR(event) ? PTR_ERR(event) : perf_event_release_kernel(event);
}

static int choose_cpu(struct pmutab_trial *trial, const struct pmutab_pmu *pmu)
{
	cpumask_var_t cpus;
	int err;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	err = pmutab_node_read_cpus(pmu->dev, pmu->is_core ? "cpus" : "cpumask", cpus);
	trial->cpu = cpumask_first_and(cpus, cpu_online_mask);
	free_cpumask_var(cpus);
	return err;
}

/*
 * Looks for an event that opens, and keeps it open: whenever Intel's driver
 * has none, it frees its buffers on every CPU. With no such event, trials
 * would prove nothing, and none is held.
 */
int pmutab_trial_start(struct pmutab_trial *trial, const struct pmutab_pmu *pmu)
{
	const struct pmu *driver = dev_get_drvdata(pmu->dev);
	unsigned int tries = 0;
	struct pmutab_row row;
	int err;

	*trial = (struct pmutab_trial){
		.attr.type = driver->type,
		.attr.size = sizeof(trial->attr),
		.attr.disabled = 1,
		/* As perf opens them. Uncore drivers refuse to exclude anything. */
		.attr.exclude_guest = pmu->is_core,
	};
	err = choose_cpu(trial, pmu);
	if (err || trial->cpu >= nr_cpu_ids)
		return err;

	pmutab_for_each_row(&row, &pmu->list) {
		u64 config[PMUTAB_NR_CONFIGS];
		struct perf_event *event;

		if (!pmutab_format_encode(pmu, row.parts[PMUTAB_EVENT], config))
			continue;
		event = open_counter(trial, config);
		if (!IS_ERR(event)) {
			trial->control = event;
			trial->attr.config = config[0];
			trial->attr.config1 = config[1];
			trial->attr.config2 = config[2];
			break;
		}
		if (++tries == MAX_CONTROL_TRIES)
			break;
	}
	return 0;
}

bool pmutab_trial_refuses(const struct pmutab_trial *trial, const u64 *config)
{
	int err = trial->control ? try_counter(trial, config) : 0;

	if (err != -EINVAL && err != -ENOENT && err != -ENXIO && err != -EOPNOTSUPP)
		return false;

	/* A CPU that has gone offline gives the same errors, but to the control as well. */
	return !try_counter(trial, NULL);
}

void pmutab_trial_end(struct pmutab_trial *trial)
{
	if (trial->control)
		perf_event_release_kernel(trial->control);
}
