// SPDX-License-Identifier: GPL-2.0-only
/*
 * Looking at a PMU's sysfs files. They are the only complete account of it:
 * drivers hide, replace and compute attributes as the PMU registers.
 * Callers keep the PMU from unregistering, as watch.c describes.
 */

#include <linux/cpumask.h>
#include <linux/err.h>
#include <linux/kernfs.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "pmutab.h"

/* Returns a reference to @group/@name, or to @name if @group is NULL; NULL if there is none. */
struct kernfs_node *pmutab_node_get(struct device *dev, const char *group, const char *name)
{
	struct kernfs_node *dir, *node = NULL;

	if (!group)
		return sysfs_get_dirent(dev->kobj.sd, name);

	dir = sysfs_get_dirent(dev->kobj.sd, group);
	if (dir && kernfs_type(dir) == KERNFS_DIR)
		node = sysfs_get_dirent(dir, name);
	sysfs_put(dir);
	return node;
}

bool pmutab_node_exists(struct device *dev, const char *group, const char *name)
{
	struct kernfs_node *node = pmutab_node_get(dev, group, name);
	bool exists = node;

	sysfs_put(node);
	return exists;
}

static char *show(struct kobject *kobj, struct attribute *attr)
{
	/* sysfs_emit() insists on a whole page, and kmalloc() aligns one. */
	char *page = kzalloc(PAGE_SIZE, GFP_KERNEL);
	ssize_t len;

	if (!page)
		return ERR_PTR(-ENOMEM);

	len = kobj->ktype->sysfs_ops->show(kobj, attr, page);
	if (len < 0) {
		kfree(page);
		return ERR_PTR(len);
	}
	page[strcspn(page, "\n")] = '\0';
	return page;
}

static struct attribute *find_attribute(const struct attribute_group *const *groups,
					const void *wanted)
{
	for (; groups && *groups; groups++) {
		for (struct attribute **attr = (*groups)->attrs; attr && *attr; attr++) {
			if (*attr == wanted)
				return *attr;
		}
	}
	return NULL;
}

/*
 * Returns a file's first line for the caller to kfree(), NULL if there is no
 * such file, or an ERR_PTR().
 *
 * A module cannot take the active reference that keeps a file's owner from
 * going away. So only the attributes that the PMU registered with are read,
 * which live as long as it does, and sysfs merely says which of them is shown.
 */
char *pmutab_node_read(struct device *dev, const char *group, const char *name)
{
	struct kernfs_node *node = pmutab_node_get(dev, group, name);
	const struct pmu *pmu = dev_get_drvdata(dev);
	struct attribute *attr = NULL;

	if (node && kernfs_type(node) == KERNFS_FILE)
		attr = find_attribute(pmu->attr_groups, node->priv) ?:
			       find_attribute(pmu->attr_update, node->priv);
	sysfs_put(node);
	return attr ? show(&dev->kobj, attr) : NULL;
}

/* A PMU that lacks the file is on every CPU. */
int pmutab_node_read_cpus(struct device *dev, const char *name, struct cpumask *cpus)
{
	char *line = pmutab_node_read(dev, NULL, name);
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
