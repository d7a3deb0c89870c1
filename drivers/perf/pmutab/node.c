// SPDX-License-Identifier: GPL-2.0-only
/*
 * Looking at a PMU's sysfs files. They are the only complete account of it:
 * drivers hide, replace and compute attributes as the PMU registers.
 */

#include <linux/err.h>
#include <linux/init.h>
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

bool __init pmutab_node_exists(struct device *dev, const char *group, const char *name)
{
	struct kernfs_node *node = pmutab_node_get(dev, group, name);
	bool exists = node;

	sysfs_put(node);
	return exists;
}

static char *__init show(struct kobject *kobj, struct attribute *attr)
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

/*
 * Returns a file's first line for the caller to kfree(), NULL if there is no
 * such file, or an ERR_PTR(). The caller keeps the PMU from unregistering.
 */
char *__init pmutab_node_read(struct device *dev, const char *group, const char *name)
{
	struct kernfs_node *node = pmutab_node_get(dev, group, name);
	char *line = NULL;

	if (node && kernfs_type(node) == KERNFS_FILE)
		line = show(&dev->kobj, node->priv);
	sysfs_put(node);
	return line;
}
