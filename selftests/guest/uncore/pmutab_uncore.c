// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only: an uncore PMU, since QEMU emulates none. It counts nanoseconds from CPU 1. When
 * that goes offline its events move to CPU 0, or with moves=0 they end, as a whole package's do.
 */

#include <linux/cpuhotplug.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/perf_event.h>

static bool moves = true;
module_param(moves, bool, 0);

static unsigned int owner = 1;
static int hotplug_state;

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", owner);
}
static DEVICE_ATTR_RO(cpumask);

static struct attribute *uncore_attrs[] = { &dev_attr_cpumask.attr, NULL };
ATTRIBUTE_GROUPS(uncore);

static int uncore_event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->cpu < 0)
		return -EINVAL;
	event->cpu = owner;
	return 0;
}

static void uncore_read(struct perf_event *event)
{
	s64 now = ktime_get_ns();

	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void uncore_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, ktime_get_ns());
}

static void uncore_stop(struct perf_event *event, int flags)
{
	uncore_read(event);
}

static int uncore_add(struct perf_event *event, int flags)
{
	uncore_start(event, flags);
	return 0;
}

static struct pmu uncore_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_invalid_context,
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT,
	.attr_groups = uncore_groups,
	.event_init = uncore_event_init,
	.add = uncore_add,
	.del = uncore_stop,
	.start = uncore_start,
	.stop = uncore_stop,
	.read = uncore_read,
};

static int uncore_offline(unsigned int cpu)
{
	if (moves && cpu == owner) {
		perf_pmu_migrate_context(&uncore_pmu, owner, 0);
		owner = 0;
	}
	return 0;
}

static int __init uncore_init(void)
{
	int err;

	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME, NULL,
						  uncore_offline);
	if (hotplug_state < 0)
		return hotplug_state;
	err = perf_pmu_register(&uncore_pmu, "uncore", -1);
	if (err)
		cpuhp_remove_state_nocalls(hotplug_state);
	return err;
}
module_init(uncore_init);

static void __exit uncore_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	perf_pmu_unregister(&uncore_pmu);
}
module_exit(uncore_exit);

MODULE_DESCRIPTION("A stand-in uncore PMU for pmutab's tests");
MODULE_LICENSE("GPL");
