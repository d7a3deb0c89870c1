// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files in a PMU's events/ directory.
 *
 * They come and go one at a time. On a clash sysfs_merge_group() deletes the
 * file that was there first, and sysfs_update_group() replaces it.
 */

#include <linux/kernfs.h>
#include <linux/overflow.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/string_helpers.h>
#include <linux/sysfs.h>
#include <linux/vmalloc.h>

#include "pmutab.h"

/*
 * There may be thousands, and names would double their size. sysfs keeps its
 * own copy of the name, so the attribute has one only as it is added or removed.
 */
struct pmutab_file {
	struct device_attribute attr;
	const struct pmutab_pmu *pmu;
	const char *part;
};

static const char *const suffixes[PMUTAB_NR_PARTS] = {
	[PMUTAB_EVENT] = "",
	[PMUTAB_SCALE] = ".scale",
	[PMUTAB_UNIT] = ".unit",
};

static struct attribute *no_attrs[] = { NULL };

static const struct attribute_group events_group = {
	.name = "events",
	.attrs = no_attrs,
};

static ssize_t file_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct pmutab_file *file = container_of(attr, struct pmutab_file, attr);

	if (file->pmu->is_core)
		return pmutab_format_emit(file->pmu, file->part, buf);
	return sysfs_emit(buf, "%s\n", file->part);
}

static bool is_wanted(const struct pmutab_pmu *pmu, const struct pmutab_row *row)
{
	return pmutab_wants_event(row->name) &&
	       (pmu->is_core || pmutab_wants_uncore(dev_name(pmu->dev), row->name));
}

static unsigned int nr_parts(const struct pmutab_row *row)
{
	return row->parts[PMUTAB_SCALE] ? PMUTAB_NR_PARTS : 1;
}

static void name_part(char *name, const struct pmutab_row *row, unsigned int part)
{
	strscpy(name, row->name, PT_EVENT_NAME_SIZE);
	strlcat(name, suffixes[part], PT_EVENT_NAME_SIZE);
}

/* sysfs tells the two letter cases apart, and perf does not. */
static bool is_taken(struct device *dev, const struct pmutab_row *row)
{
	char name[PT_EVENT_NAME_SIZE];

	for (unsigned int part = 0; part < nr_parts(row); part++) {
		name_part(name, row, part);
		if (pmutab_node_exists(dev, events_group.name, name))
			return true;
	}
	string_upper(name, row->name);
	return pmutab_node_exists(dev, events_group.name, name);
}

static enum pmutab_fate judge(const struct pmutab_pmu *pmu, const struct pmutab_trial *trial,
			      const struct pmutab_row *row)
{
	u64 config[PMUTAB_NR_CONFIGS];
	bool fits;

	if (!is_wanted(pmu, row))
		return PMUTAB_FILTERED;
	if (is_taken(pmu->dev, row))
		return PMUTAB_NAME_TAKEN;

	fits = pmutab_format_encode(pmu, row->parts[PMUTAB_EVENT], config);
	if (pmu->is_core && pmutab_driver.implements &&
	    !pmutab_driver.implements(&pmu->cores.cpu, config[0]))
		return PMUTAB_UNIMPLEMENTED;
	if (!fits)
		return PMUTAB_TERM_MISSING;
	if (pmu->is_core && pmutab_driver.needs_group &&
	    pmutab_driver.needs_group(&pmu->cores.cpu, config[0]))
		return PMUTAB_PUBLISHED;
	return pmutab_trial_refuses(trial, config) ? PMUTAB_REFUSED : PMUTAB_PUBLISHED;
}

/* Makes room for every wanted row. kmalloc() would round the size up to a power of two. */
static int allocate(struct pmutab_pmu *pmu)
{
	struct pmutab_row row;
	size_t count = 0;

	pmutab_for_each_row(&row, &pmu->list) {
		if (is_wanted(pmu, &row))
			count += nr_parts(&row);
	}
	pmu->files = vzalloc(array_size(count ?: 1, sizeof(*pmu->files)));
	return pmu->files ? 0 : -ENOMEM;
}

static int need_directory(struct pmutab_pmu *pmu)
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

static int add_file(struct pmutab_pmu *pmu, struct pmutab_file *file, const char *name)
{
	struct attribute *attr = &file->attr.attr;
	int err;

	sysfs_attr_init(attr);
	attr->mode = 0444;
	file->attr.show = file_show;
	file->pmu = pmu;

	attr->name = name;
	err = sysfs_add_file_to_group(&pmu->dev->kobj, attr, events_group.name);
	attr->name = NULL;
	return err;
}

/* The event's own file comes last and goes first, so that it is never seen without its scale. */
static int add_event(struct pmutab_pmu *pmu, const struct pmutab_row *row)
{
	struct pmutab_file *files = &pmu->files[pmu->nr_files];
	char name[PT_EVENT_NAME_SIZE];
	int err = 0;

	for (unsigned int part = 0; part < nr_parts(row); part++)
		pmu->files[pmu->nr_files++].part = row->parts[part];
	for (unsigned int part = nr_parts(row); part-- && !err;) {
		name_part(name, row, part);
		err = add_file(pmu, &files[part], name);
	}
	return err;
}

/* pmutab_events_remove() undoes this, however far it got. */
int pmutab_events_add(struct pmutab_pmu *pmu)
{
	struct pmutab_trial trial;
	struct pmutab_row row;
	int err;

	err = allocate(pmu);
	if (err)
		return err;
	err = need_directory(pmu);
	if (err)
		return err;
	err = pmutab_trial_start(&trial, pmu);
	if (err)
		return err;

	pmutab_for_each_row(&row, &pmu->list) {
		enum pmutab_fate fate = judge(pmu, &trial, &row);

		if (fate == PMUTAB_PUBLISHED)
			err = add_event(pmu, &row);
		if (err)
			break;
		pmu->rows[fate]++;
		cond_resched();
	}
	pmutab_trial_end(&trial);
	return err;
}

/* sysfs removes by name, whoever owns the file. It waits for the file's readers. */
static void remove_file(struct device *dev, struct attribute *attr, const char *name)
{
	struct kernfs_node *node = pmutab_node_get(dev, events_group.name, name);

	attr->name = name;
	if (node && node->priv == attr)
		sysfs_remove_file_from_group(&dev->kobj, attr, events_group.name);
	attr->name = NULL;
	sysfs_put(node);
}

/* The files are in the order of the list, which has their names. */
static void remove_files(struct pmutab_pmu *pmu)
{
	struct pmutab_file *file = pmu->files, *end = file + pmu->nr_files;
	char name[PT_EVENT_NAME_SIZE];
	struct pmutab_row row;

	pmutab_for_each_row(&row, &pmu->list) {
		if (file == end || file->part != row.parts[PMUTAB_EVENT])
			continue;
		for (unsigned int part = 0; part < nr_parts(&row); part++, file++) {
			name_part(name, &row, part);
			remove_file(pmu->dev, &file->attr.attr, name);
		}
		cond_resched();
	}
}

void pmutab_events_remove(struct pmutab_pmu *pmu)
{
	if (pmu->nr_files)
		remove_files(pmu);
	if (pmu->owns_directory)
		sysfs_remove_group(&pmu->dev->kobj, &events_group);
	vfree(pmu->files);

	pmu->files = NULL;
	pmu->nr_files = 0;
	pmu->owns_directory = false;
	memset(pmu->rows, 0, sizeof(pmu->rows));
}
