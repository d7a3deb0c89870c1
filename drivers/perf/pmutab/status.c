// SPDX-License-Identifier: GPL-2.0-only
/* /sys/module/pmutab/pmus/PMU/: what each PMU was given. */

#include <linux/init.h>
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/sysfs.h>

#include "pmutab.h"

static struct kobject *pmus_dir;

static ssize_t model_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", pmutab_find_pmu(kobj)->model);
}

static ssize_t events_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", pmutab_find_pmu(kobj)->rows[PMUTAB_PUBLISHED]);
}

static struct kobj_attribute model_attr = __ATTR_RO(model);
static struct kobj_attribute events_attr = __ATTR_RO(events);

static struct attribute *status_attrs[] = { &model_attr.attr, &events_attr.attr, NULL };

static const struct attribute_group status_group = { .attrs = status_attrs };

/* A last kobject_put() may be deferred, and the files' readers must be gone by our return. */
static void remove_dir(struct kobject *dir)
{
	kobject_del(dir);
	kobject_put(dir);
}

int __init pmutab_status_init(void)
{
	pmus_dir = kobject_create_and_add("pmus", &THIS_MODULE->mkobj.kobj);
	return pmus_dir ? 0 : -ENOMEM;
}

void pmutab_status_exit(void)
{
	remove_dir(pmus_dir);
}

/* pmutab_status_remove() undoes this, however far it got. */
int __init pmutab_status_add(struct pmutab_pmu *pmu)
{
	pmu->status = kobject_create_and_add(dev_name(pmu->dev), pmus_dir);
	if (!pmu->status)
		return -ENOMEM;
	return sysfs_create_group(pmu->status, &status_group);
}

void pmutab_status_remove(struct pmutab_pmu *pmu)
{
	remove_dir(pmu->status);
}
