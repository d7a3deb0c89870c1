// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following PMUs as they register and leave, and CPUs as they first come online.
 *
 * The bus announces a PMU before its driver's last files exist, so a worker
 * adds the events a moment later. It announces a PMU's end before any file
 * has gone, and the notifier then waits for the lock. So whoever holds the
 * lock, and has seen a PMU registered, may use that PMU and its files.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpuhotplug.h>
#include <linux/device.h>
#include <linux/init.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/rculist.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "pmutab.h"

#define RETRY_DELAY msecs_to_jiffies(10)

static void rescan(struct work_struct *work);

static DECLARE_DELAYED_WORK(rescan_work, rescan);
static DEFINE_MUTEX(lock);
static LIST_HEAD(pmus);
static bool stopped;
static int cpu_state;

/* It never unregisters, and leads to the bus and to perf's list of PMUs. Neither is exported. */
static struct pmu *software_pmu;

static void schedule_rescan(void)
{
	queue_delayed_work(system_long_wq, &rescan_work, RETRY_DELAY);
}

/*
 * perf puts a PMU on its list when all its files exist, and takes it off a
 * grace period before it deletes the device. If this is true, the notifier
 * has therefore yet to hear of the PMU's end. If not, the PMU may be freed.
 */
static bool is_registered(struct device *dev)
{
	const struct pmu *wanted = dev_get_drvdata(dev);
	bool found = wanted == software_pmu;
	struct pmu *pmu;

	/* The walk also passes the list's real head, which is no PMU and is only compared. */
	rcu_read_lock();
	list_for_each_entry_rcu(pmu, &software_pmu->entry, entry) {
		if (pmu == wanted)
			found = pmu->dev == dev;
	}
	rcu_read_unlock();
	return found;
}

static struct pmutab_pmu *find_pmu(const struct device *dev)
{
	struct pmutab_pmu *pmu;

	list_for_each_entry(pmu, &pmus, node) {
		if (pmu->dev == dev)
			return pmu;
	}
	return NULL;
}

static void withdraw(struct pmutab_pmu *pmu)
{
	pmutab_status_remove(pmu);
	pmutab_events_remove(pmu);
	pmu->list.name = NULL;
}

static void forget(struct pmutab_pmu *pmu)
{
	withdraw(pmu);
	list_del(&pmu->node);
	free_cpumask_var(pmu->cores.seen);
	kfree(pmu);
}

static struct pmutab_pmu *follow(struct device *dev, bool is_core)
{
	struct pmutab_pmu *pmu = kzalloc(sizeof(*pmu), GFP_KERNEL);

	if (!pmu || !zalloc_cpumask_var(&pmu->cores.seen, GFP_KERNEL)) {
		kfree(pmu);
		return NULL;
	}
	pmu->dev = dev;
	pmu->is_core = is_core;
	list_add_tail(&pmu->node, &pmus);
	return pmu;
}

static int publish(struct pmutab_pmu *pmu)
{
	int err;

	err = pmutab_format_read(pmu);
	if (err)
		return err;
	err = pmutab_events_add(pmu);
	if (err)
		return err;
	return pmutab_status_add(pmu);
}

static void log_core_pmu(const struct pmutab_pmu *pmu)
{
	const char *name = pmu->list.name;

	if (!pmutab_options.model && !pmu->cores.model)
		pr_info("%s: %s (CPU %s), so it gets only the common events\n", dev_name(pmu->dev),
			pmu->cores.mixed ? "its CPUs are of different models" : "no event list",
			pmu->cores.cpu.name);
	pr_info("%s: %.*s: %u events added, %u named already, %u not implemented, %u lack a format term, %u filtered out, %u refused by the driver\n",
		dev_name(pmu->dev), (int)strcspn(name, "."), name, pmu->rows[PMUTAB_PUBLISHED],
		pmu->rows[PMUTAB_NAME_TAKEN], pmu->rows[PMUTAB_UNIMPLEMENTED],
		pmu->rows[PMUTAB_TERM_MISSING], pmu->rows[PMUTAB_FILTERED],
		pmu->rows[PMUTAB_REFUSED]);
}

/* A CPU that comes online late may give its PMU a list, or show that the list is wrong. */
static int update_core_pmu(struct pmutab_pmu *pmu)
{
	int ret = pmutab_survey_cores(pmu);
	const char *problem;

	if (ret <= 0)
		return ret;

	withdraw(pmu);
	problem = pmutab_choose_core_list(pmu);
	if (problem) {
		pr_warn("%s: %s (CPU %s)\n", dev_name(pmu->dev), problem, pmu->cores.cpu.name);
		return 0;
	}
	ret = publish(pmu);
	if (!ret)
		log_core_pmu(pmu);
	return ret;
}

static int add_core_pmu(struct device *dev)
{
	struct pmutab_pmu *pmu = follow(dev, true);
	int err = pmu ? update_core_pmu(pmu) : -ENOMEM;

	if (!err && cpumask_empty(pmu->cores.seen))
		pr_info("%s: all its CPUs are offline; it gets its events when one comes online\n",
			dev_name(dev));
	return err;
}

static int add_uncore_pmu(struct device *dev)
{
	struct pmutab_list list;
	struct pmutab_pmu *pmu;
	int ret = pmutab_choose_uncore_list(dev, &list);

	if (ret <= 0)
		return ret;
	pmu = follow(dev, false);
	if (!pmu)
		return -ENOMEM;
	pmu->list = list;
	return publish(pmu);
}

/* A PMU that fails is left as it was, and is tried again in the next scan. */
static int update(struct device *dev)
{
	struct pmutab_pmu *pmu = find_pmu(dev);
	int err = 0;

	if (pmu)
		err = pmu->is_core ? update_core_pmu(pmu) : 0;
	else if (!is_registered(dev))
		schedule_rescan();
	else
		err = pmutab_is_core_pmu(dev) ? add_core_pmu(dev) : add_uncore_pmu(dev);
	if (!err)
		return 0;

	pr_err("%s: cannot add events: error %d\n", dev_name(dev), err);
	pmu = find_pmu(dev);
	if (pmu)
		forget(pmu);
	return err;
}

static int visit(struct device *dev, void *first_error)
{
	int *result = first_error;
	int err = 0;

	mutex_lock(&lock);
	if (!stopped)
		err = update(dev);
	mutex_unlock(&lock);

	*result = *result ?: err;
	return 0;
}

static int scan(void)
{
	int err = 0;

	return bus_for_each_dev(software_pmu->dev->bus, NULL, &err, visit) ?: err;
}

static void rescan(struct work_struct *work)
{
	scan();
}

static int bus_event(struct notifier_block *block, unsigned long action, void *dev)
{
	struct pmutab_pmu *pmu;

	if (action == BUS_NOTIFY_ADD_DEVICE)
		schedule_rescan();
	if (action != BUS_NOTIFY_DEL_DEVICE)
		return NOTIFY_DONE;

	mutex_lock(&lock);
	pmu = find_pmu(dev);
	if (pmu)
		forget(pmu);
	mutex_unlock(&lock);
	return NOTIFY_OK;
}

static struct notifier_block bus_notifier = { .notifier_call = bus_event };

static int cpu_online_event(unsigned int cpu)
{
	schedule_rescan();
	return 0;
}

static int __init find_software_pmu(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PMUTAB_SOFTWARE_EVENT,
		.disabled = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);

	software_pmu = pmutab_software_pmu(event);
	perf_event_release_kernel(event);
	return software_pmu->type == PERF_TYPE_SOFTWARE ? 0 : -ENODEV;
}

/* Whether any PMU has got a list, or may get one when its CPUs come online. */
static bool __init is_of_use(void)
{
	bool of_use = false, has_core = false;
	struct pmutab_pmu *pmu;
	struct pmutab_cpu cpu;

	mutex_lock(&lock);
	list_for_each_entry(pmu, &pmus, node) {
		of_use |= pmu->list.name || cpumask_empty(pmu->cores.seen);
		has_core |= pmu->is_core;
	}
	mutex_unlock(&lock);

	if (!has_core && !of_use) {
		pmutab_identify_this_cpu(&cpu);
		pr_warn("no core PMU takes raw events (CPU %s)\n", cpu.name);
	}
	return of_use;
}

int __init pmutab_watch_start(void)
{
	int err;

	err = find_software_pmu();
	if (err)
		return err;

	err = bus_register_notifier(software_pmu->dev->bus, &bus_notifier);
	if (err)
		return err;

	cpu_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perf/pmutab:online",
					      cpu_online_event, NULL);
	err = cpu_state < 0 ? cpu_state : scan();
	/* Built in, it stays for drivers that have yet to probe, since nobody can load it again. */
	if (!err && __is_defined(MODULE) && !is_of_use())
		err = -ENODEV;
	if (err)
		pmutab_watch_stop();
	return err;
}

/* The notifier goes last, since a PMU must not leave unseen while it has our files. */
void pmutab_watch_stop(void)
{
	struct pmutab_pmu *pmu, *next;

	mutex_lock(&lock);
	stopped = true;
	list_for_each_entry_safe(pmu, next, &pmus, node)
		forget(pmu);
	mutex_unlock(&lock);

	if (cpu_state >= 0)
		cpuhp_remove_state_nocalls(cpu_state);
	bus_unregister_notifier(software_pmu->dev->bus, &bus_notifier);
	cancel_delayed_work_sync(&rescan_work);
}
