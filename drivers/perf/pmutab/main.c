// SPDX-License-Identifier: GPL-2.0-only
/*
 * Publishes the CPU's events in the events/ directory of each core PMU.
 *
 * The kernel's own driver still does all the counting. No counter refers to
 * this module, so it may be unloaded at any time.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/device.h>
#include <linux/init.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/string_helpers.h>

#include "pmutab.h"

static char *model = "";
module_param(model, charp, 0444);
MODULE_PARM_DESC(model, "Use this model's event list, whatever the CPU says it is");

static char *events = "";
module_param(events, charp, 0444);
MODULE_PARM_DESC(events, "Publish only the events that match one of these comma-separated globs");

/*
 * The list changes only in the callbacks of pmu_interface, which the bus's
 * mutex serializes. The lock is for the readers of sysfs files. A spinlock
 * would bring a jump table on powerpc, and that takes a 64 KiB page of its own.
 */
static LIST_HEAD(pmus);
static DEFINE_MUTEX(pmus_lock);

/* The task that is loading the module, and what its walk over the bus needs and finds. */
static struct task_struct *loader;
static char **globs __initdata;
static int load_error __initdata;
static bool found_list __initdata;
static char refusal[192] __initdata;

/* Finds a PMU by its device or its status directory. It outlives the files of both. */
struct pmutab_pmu *pmutab_find_pmu(const struct kobject *kobj)
{
	struct pmutab_pmu *pmu, *found = NULL;

	mutex_lock(&pmus_lock);
	list_for_each_entry(pmu, &pmus, node) {
		if (kobj == &pmu->dev->kobj || kobj == pmu->status)
			found = pmu;
	}
	mutex_unlock(&pmus_lock);
	return found;
}

static int __init publish(struct pmutab_pmu *pmu, const struct pmutab_list *list)
{
	int err;

	err = pmutab_format_read(pmu, list);
	if (err)
		return err;
	err = pmutab_events_add(pmu, list, globs);
	if (err)
		return err;
	err = pmutab_status_add(pmu);
	if (err)
		return err;

	pr_info("%s: %s: %u events added, %u named already, %u not implemented, %u lack a format term, %u filtered out\n",
		dev_name(pmu->dev), pmu->model, pmu->rows[PMUTAB_PUBLISHED],
		pmu->rows[PMUTAB_NAME_TAKEN], pmu->rows[PMUTAB_UNIMPLEMENTED],
		pmu->rows[PMUTAB_TERM_MISSING], pmu->rows[PMUTAB_FILTERED]);
	found_list = true;
	return 0;
}

/* Gathers the PMUs that get no list into one line of the log. */
static void __init refuse(const struct pmutab_pmu *pmu)
{
	size_t len = strlen(refusal);

	snprintf(refusal + len, sizeof(refusal) - len, "%s%s: %s (CPU %s)", len ? "; " : "",
		 dev_name(pmu->dev), pmu->problem, pmu->cpu.name);
}

/* detach() undoes this, however far it got. */
static noinline int __init attach(struct device *dev)
{
	const struct pmutab_list *list;
	struct pmutab_pmu *pmu;
	int err;

	pmu = kzalloc(sizeof(*pmu), GFP_KERNEL);
	if (!pmu)
		return -ENOMEM;
	pmu->dev = dev;

	mutex_lock(&pmus_lock);
	list_add_tail(&pmu->node, &pmus);
	mutex_unlock(&pmus_lock);

	err = pmutab_identify(pmu, *model ? model : NULL, &list);
	if (err)
		return err;
	if (list)
		return publish(pmu, list);
	refuse(pmu);
	return 0;
}

/*
 * The bus also calls this for PMUs that register later, when the lists may be
 * gone. Only the loader's own walk goes on into init code, hence __ref.
 */
static int __ref add_pmu(struct device *dev, struct subsys_interface *interface)
{
	if (current != READ_ONCE(loader) || load_error || !pmutab_is_core_pmu(dev))
		return 0;

	/* The bus ignores what this function returns. */
	load_error = attach(dev);
	if (load_error)
		pr_err("%s: cannot add events: error %d\n", dev_name(dev), load_error);
	return load_error;
}

/* Called for a PMU that unregisters, and for every PMU when the module goes. */
static void detach(struct device *dev, struct subsys_interface *interface)
{
	struct pmutab_pmu *pmu = pmutab_find_pmu(&dev->kobj);

	if (!pmu)
		return;

	pmutab_status_remove(pmu);
	pmutab_events_remove(pmu);

	mutex_lock(&pmus_lock);
	list_del(&pmu->node);
	mutex_unlock(&pmus_lock);
	kfree(pmu);
}

/* A PMU cannot finish unregistering while one of these callbacks runs. */
static struct subsys_interface pmu_interface = {
	.name = KBUILD_MODNAME,
	.add_dev = add_pmu,
	.remove_dev = detach,
};

/* The event_source bus is not exported, but any counter leads to it through its PMU's device. */
static int __init find_bus(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);

	pmu_interface.subsys = event->pmu->dev->bus;
	perf_event_release_kernel(event);
	return 0;
}

static int __init parse_parameters(void)
{
	char *words;

	if (*model && !pmutab_model_exists(model)) {
		pr_err("model=%s: no such model on this architecture; see pmutab list --models\n",
		       model);
		return -EINVAL;
	}
	if (strpbrk(events, "[]{}\\")) {
		pr_err("events=%s: the only wildcards are * and ?\n", events);
		return -EINVAL;
	}

	words = kstrdup(events, GFP_KERNEL);
	if (!words)
		return -ENOMEM;
	string_lower(words, words);
	strreplace(words, ',', ' ');
	globs = argv_split(GFP_KERNEL, words, NULL);
	kfree(words);
	return globs ? 0 : -ENOMEM;
}

/* Returns the outcome of the walk over the bus. */
static int __init conclude(void)
{
	struct pmutab_cpu cpu;

	if (load_error)
		return load_error;

	if (*refusal) {
		pr_warn("%s\n", refusal);
	} else if (!found_list) {
		pmutab_identify_this_cpu(&cpu);
		pr_warn("no core PMU takes raw events (CPU %s)\n", cpu.name);
	}
	return found_list ? 0 : -ENODEV;
}

static int __init attach_all(void)
{
	int err;

	WRITE_ONCE(loader, current);
	err = subsys_interface_register(&pmu_interface);
	WRITE_ONCE(loader, NULL);
	if (err)
		return err;

	err = conclude();
	if (err)
		subsys_interface_unregister(&pmu_interface);
	return err;
}

static int __init pmutab_init(void)
{
	int err;

	err = parse_parameters();
	if (err)
		return err;

	err = find_bus();
	if (err)
		goto free_globs;

	err = pmutab_status_init();
	if (err)
		goto free_globs;

	err = attach_all();
	if (err)
		pmutab_status_exit();
free_globs:
	argv_free(globs);
	return err;
}
module_init(pmutab_init);

static void __exit pmutab_exit(void)
{
	subsys_interface_unregister(&pmu_interface);
	pmutab_status_exit();
}
module_exit(pmutab_exit);

MODULE_DESCRIPTION("Names of the CPU's PMU events in sysfs");
MODULE_LICENSE("GPL");
