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
	const char *name = container_of(attr, struct pmutab_pmu, model_attr)->list.name;

	return sysfs_emit(buf, "%.*s\n", (int)strcspn(name, "."), name);
}

static ssize_t events_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	const struct pmutab_pmu *pmu = container_of(attr, struct pmutab_pmu, events_attr);

	return sysfs_emit(buf, "%u\n", pmu->rows[PMUTAB_PUBLISHED]);
}

/* A last kobject_put() may be deferred, and the files' readers must be gone by our return. */
static void remove_dir(struct kobject *dir)
{
	kobject_del(dir);
	kobject_put(dir);
}

static struct kobject *__init get_module_dir(void)
{
#ifdef MODULE
	return kobject_get(&THIS_MODULE->mkobj.kobj);
#else
	return kset_find_obj(module_kset, KBUILD_MODNAME);
#endif
}

int __init pmutab_status_init(void)
{
	struct kobject *module_dir = get_module_dir();

	if (!module_dir)
		return -ENOENT;
	pmus_dir = kobject_create_and_add("pmus", module_dir);
	kobject_put(module_dir);
	return pmus_dir ? 0 : -ENOMEM;
}

void pmutab_status_exit(void)
{
	remove_dir(pmus_dir);
}

static int add_file(struct pmutab_pmu *pmu, struct kobj_attribute *file,
		    struct kobj_attribute template)
{
	*file = template;
	sysfs_attr_init(&file->attr);
	return sysfs_create_file(pmu->status, &file->attr);
}

/* pmutab_status_remove() undoes this, however far it got. */
int pmutab_status_add(struct pmutab_pmu *pmu)
{
	pmu->status = kobject_create_and_add(dev_name(pmu->dev), pmus_dir);
	if (!pmu->status)
		return -ENOMEM;
	return add_file(pmu, &pmu->model_attr, (struct kobj_attribute)__ATTR_RO(model)) ?:
		       add_file(pmu, &pmu->events_attr, (struct kobj_attribute)__ATTR_RO(events));
}

void pmutab_status_remove(struct pmutab_pmu *pmu)
{
	remove_dir(pmu->status);
	pmu->status = NULL;
}
