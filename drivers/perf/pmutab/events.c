// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files in a PMU's events/ directory.
 *
 * They come and go one at a time. On a clash sysfs_merge_group() deletes the
 * file that was there first, and sysfs_update_group() replaces it.
 */

#include <linux/init.h>
#include <linux/kernfs.h>
#include <linux/parser.h>
#include <linux/rbtree.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/string_helpers.h>
#include <linux/sysfs.h>
#include <linux/vmalloc.h>

#include "pmutab.h"

static struct attribute *no_attrs[] = { NULL };

static const struct attribute_group events_group = {
	.name = "events",
	.attrs = no_attrs,
};

static ssize_t event_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct pmutab_pmu *pmu = pmutab_find_pmu(&dev->kobj);

	return pmutab_format_emit(&pmu->format, &pmu->codes[attr - pmu->files], buf);
}

static bool __init is_wanted(const char *name, char **globs)
{
	if (!*globs)
		return true;
	for (; *globs; globs++) {
		if (match_wildcard(*globs, name))
			return true;
	}
	return false;
}

/* sysfs tells the two letter cases apart, and perf does not. */
static bool __init is_taken(struct device *dev, const char *name)
{
	char upper[PT_EVENT_NAME_SIZE];

	strscpy(upper, name, sizeof(upper));
	string_upper(upper, upper);
	return pmutab_node_exists(dev, events_group.name, name) ||
	       pmutab_node_exists(dev, events_group.name, upper);
}

static enum pmutab_fate __init judge(const struct pmutab_pmu *pmu, const struct pmutab_row *row,
				     char **globs, struct pmutab_code *code)
{
	if (!is_wanted(row->name, globs))
		return PMUTAB_FILTERED;
	if (is_taken(pmu->dev, row->name))
		return PMUTAB_NAME_TAKEN;
	if (pmutab_driver.implements && !pmutab_driver.implements(&pmu->cpu, row->config))
		return PMUTAB_UNIMPLEMENTED;
	if (!pmutab_format_encode(&pmu->format, row, code))
		return PMUTAB_TERM_MISSING;
	return PMUTAB_PUBLISHED;
}

/*
 * Makes room for every wanted row, and returns where the names go. kmalloc()
 * would round the size up to a power of two.
 */
static char *__init allocate(struct pmutab_pmu *pmu, const struct pmutab_list *list, char **globs)
{
	size_t count = 0, names_size = 1;
	struct pmutab_row row;

	pmutab_for_each_row(&row, list) {
		if (is_wanted(row.name, globs)) {
			count++;
			names_size += strlen(row.name) + 1;
		}
	}

	pmu->files = vzalloc(count * (sizeof(*pmu->files) + sizeof(*pmu->codes)) + names_size);
	if (!pmu->files)
		return NULL;
	pmu->codes = (struct pmutab_code *)(pmu->files + count);
	return (char *)(pmu->codes + count);
}

static int __init need_directory(struct pmutab_pmu *pmu)
{
	struct kernfs_node *dir = pmutab_node_get(pmu->dev, NULL, events_group.name);
	int err;

	if (dir) {
		err = kernfs_type(dir) == KERNFS_DIR ? 0 : -ENOTDIR;
		sysfs_put(dir);
		return err;
	}
	err = sysfs_create_group(&pmu->dev->kobj, &events_group);
	pmu->owns_directory = !err;
	return err;
}

static int __init add_file(struct pmutab_pmu *pmu, const char *name, const struct pmutab_code *code)
{
	unsigned int index = pmu->rows[PMUTAB_PUBLISHED];
	struct device_attribute *file = &pmu->files[index];

	pmu->codes[index] = *code;
	sysfs_attr_init(&file->attr);
	file->attr.name = name;
	file->attr.mode = 0444;
	file->show = event_show;
	return sysfs_add_file_to_group(&pmu->dev->kobj, &file->attr, events_group.name);
}

/* pmutab_events_remove() undoes this, however far it got. */
int __init pmutab_events_add(struct pmutab_pmu *pmu, const struct pmutab_list *list, char **globs)
{
	struct pmutab_row row;
	char *name;
	int err;

	name = allocate(pmu, list, globs);
	if (!name)
		return -ENOMEM;

	err = need_directory(pmu);
	if (err)
		return err;

	pmutab_for_each_row(&row, list) {
		struct pmutab_code code;
		enum pmutab_fate fate = judge(pmu, &row, globs, &code);

		if (fate == PMUTAB_PUBLISHED) {
			size_t size = strlen(row.name) + 1;

			err = add_file(pmu, memcpy(name, row.name, size), &code);
			if (err)
				return err;
			name += size;
		}
		pmu->rows[fate]++;
		cond_resched();
	}
	return 0;
}

/* sysfs removes by name, whoever owns the file. It waits for the file's readers. */
static void remove_file(struct device *dev, const struct attribute *attr)
{
	struct kernfs_node *node = pmutab_node_get(dev, events_group.name, attr->name);

	if (node && node->priv == attr)
		sysfs_remove_file_from_group(&dev->kobj, attr, events_group.name);
	sysfs_put(node);
}

/* Removing a group would also take any file that another module has put there. */
static void remove_directory_if_empty(struct device *dev)
{
	struct kernfs_node *dir = pmutab_node_get(dev, NULL, events_group.name);

	if (dir && RB_EMPTY_ROOT(&dir->dir.children))
		sysfs_remove_group(&dev->kobj, &events_group);
	sysfs_put(dir);
}

void pmutab_events_remove(struct pmutab_pmu *pmu)
{
	for (unsigned int i = 0; i < pmu->rows[PMUTAB_PUBLISHED]; i++) {
		remove_file(pmu->dev, &pmu->files[i].attr);
		cond_resched();
	}
	if (pmu->owns_directory)
		remove_directory_if_empty(pmu->dev);
	vfree(pmu->files);
}
