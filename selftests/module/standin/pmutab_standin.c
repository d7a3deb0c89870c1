// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only: stand-ins for the PMUs that QEMU does not emulate.
 *
 * A parameter gives a PMU's name and its sysfs files:
 *
 *	pmu0='cpu_atom;cpus=1;format/event=config:0-7;events/instructions=event=0xc0'
 *
 * Nothing is counted. Each event that is opened gets a line, "PMU CONFIG
 * CONFIG1", in /proc/pmutab_standin, and its count is the number of that line.
 *
 * As in AMD's uncore driver, the files of format/ appear after the PMU's device.
 */

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string.h>

#define MAX_PMUS 16
#define MAX_FILES 32
#define MAX_RECORDS 16384

static const char *const directories[] = { NULL, "format", "events" };

#define NR_DIRECTORIES ARRAY_SIZE(directories)
#define FORMAT 1

struct standin {
	struct pmu pmu;
	struct perf_pmu_events_attr files[MAX_FILES];
	struct attribute *attrs[NR_DIRECTORIES][MAX_FILES + 1];
	struct attribute_group groups[NR_DIRECTORIES];
	const struct attribute_group *used_groups[NR_DIRECTORIES + 1];
	const struct attribute_group *updates[2];
	char name[24];
	char description[];
};

static struct attribute *no_attrs[] = { NULL };
static const struct attribute_group empty_format = { .name = "format", .attrs = no_attrs };

struct record {
	char pmu[24];
	u64 config;
	u64 config1;
};

static char *descriptions[MAX_PMUS];
module_param_named(pmu0, descriptions[0], charp, 0);
module_param_named(pmu1, descriptions[1], charp, 0);
module_param_named(pmu2, descriptions[2], charp, 0);
module_param_named(pmu3, descriptions[3], charp, 0);

static unsigned int instances;
module_param(instances, uint, 0);
MODULE_PARM_DESC(instances, "Register so many of pmu0 alone, as NAME_0, NAME_1 and so on");

static unsigned long long refuse = ULLONG_MAX;
module_param(refuse, ullong, 0);
MODULE_PARM_DESC(refuse, "A config that is invalid");

static unsigned int delay;
module_param(delay, uint, 0);
MODULE_PARM_DESC(delay, "Milliseconds that it takes to show a file, and to add one to format/");

static unsigned int churn;
module_param(churn, uint, 0);
MODULE_PARM_DESC(churn, "Free the PMUs and register new ones, after up to this many milliseconds");

static unsigned int overlaps;
module_param(overlaps, uint, 0444);
MODULE_PARM_DESC(overlaps, "How often a PMU began to unregister while the kernel read its file");

static struct standin *standins[MAX_PMUS];
static unsigned int nr_standins;
static struct task_struct *churner;
static atomic_t nr_showing;

static struct record records[MAX_RECORDS];
static unsigned int nr_records;
static DEFINE_MUTEX(records_lock);

static int records_show(struct seq_file *file, void *unused)
{
	mutex_lock(&records_lock);
	for (unsigned int i = 0; i < nr_records; i++)
		seq_printf(file, "%s 0x%llx 0x%llx\n", records[i].pmu, records[i].config,
			   records[i].config1);
	mutex_unlock(&records_lock);
	return 0;
}

static int standin_event_init(struct perf_event *event)
{
	int err = -ENOSPC;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->attr.config == refuse)
		return -EINVAL;
	/* Tools ask for times, and pmutab.ko's trials do not. */
	if (!event->attr.read_format)
		return 0;

	mutex_lock(&records_lock);
	if (nr_records < MAX_RECORDS) {
		struct record *record = &records[nr_records++];

		strscpy(record->pmu, event->pmu->name, sizeof(record->pmu));
		record->config = event->attr.config;
		record->config1 = event->attr.config1;
		event->hw.config = nr_records;
		err = 0;
	}
	mutex_unlock(&records_lock);
	return err;
}

static void standin_read(struct perf_event *event)
{
	local64_set(&event->count, event->hw.config);
}

static void standin_update(struct perf_event *event, int flags)
{
	standin_read(event);
}

static int standin_add(struct perf_event *event, int flags)
{
	return 0;
}

static ssize_t text_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	if (delay) {
		atomic_inc(&nr_showing);
		msleep(delay);
		atomic_dec(&nr_showing);
	}
	return sysfs_emit(buf, "%s\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->event_str);
}

static umode_t appear_slowly(struct kobject *kobj, struct attribute *attr, int index)
{
	if (delay)
		msleep(delay);
	return attr->mode;
}

/* Takes "NAME=TEXT" or "DIRECTORY/NAME=TEXT". */
static int add_file(struct standin *standin, struct perf_pmu_events_attr *file, char *text)
{
	char *name = strsep(&text, "=");
	struct attribute **slot;
	int dir = 0;

	if (strchr(name, '/'))
		dir = 1 + match_string(directories + 1, NR_DIRECTORIES - 1, strsep(&name, "/"));
	if (!text || dir < 0)
		return -EINVAL;

	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = name;
	file->attr.attr.mode = 0444;
	file->attr.show = text_show;
	file->event_str = text;

	for (slot = standin->attrs[dir]; *slot; slot++)
		;
	*slot = &file->attr.attr;
	return 0;
}

static int add_standin(struct standin *standin)
{
	char *description = standin->description;
	const char *name = strsep(&description, ";");
	bool takes_raw = !strcmp(name, "cpu") || !strcmp(name, "cpu_core");

	for (unsigned int i = 0; description; i++) {
		if (i == MAX_FILES ||
		    add_file(standin, &standin->files[i], strsep(&description, ";")))
			return -EINVAL;
	}

	for (unsigned int dir = 0, used = 0; dir < NR_DIRECTORIES; dir++) {
		standin->groups[dir].name = directories[dir];
		standin->groups[dir].attrs = standin->attrs[dir];
		if (dir == FORMAT)
			standin->used_groups[used++] = &empty_format;
		else if (standin->attrs[dir][0])
			standin->used_groups[used++] = &standin->groups[dir];
	}
	standin->groups[FORMAT].is_visible = appear_slowly;
	standin->updates[0] = &standin->groups[FORMAT];

	standin->pmu.module = THIS_MODULE;
	standin->pmu.task_ctx_nr = perf_sw_context;
	standin->pmu.capabilities = PERF_PMU_CAP_NO_INTERRUPT;
	standin->pmu.attr_groups = standin->used_groups;
	standin->pmu.attr_update = standin->updates;
	standin->pmu.event_init = standin_event_init;
	standin->pmu.add = standin_add;
	standin->pmu.del = standin_update;
	standin->pmu.start = standin_update;
	standin->pmu.stop = standin_update;
	standin->pmu.read = standin_read;
	if (instances)
		snprintf(standin->name, sizeof(standin->name), "%s_%u", name, nr_standins);
	return perf_pmu_register(&standin->pmu, instances ? standin->name : name,
				 takes_raw ? PERF_TYPE_RAW : -1);
}

static void remove_standins(void)
{
	while (nr_standins) {
		struct standin *standin = standins[--nr_standins];

		overlaps += !!atomic_read(&nr_showing);
		perf_pmu_unregister(&standin->pmu);
		kfree(standin);
	}
}

static int add_standins(void)
{
	for (; nr_standins < MAX_PMUS; nr_standins++) {
		const char *description = descriptions[nr_standins < instances ? 0 : nr_standins];
		struct standin *standin;
		size_t size;
		int err;

		if (!description)
			break;
		size = strlen(description) + 1;
		standin = kzalloc(struct_size(standin, description, size), GFP_KERNEL);
		if (!standin)
			return -ENOMEM;
		memcpy(standin->description, description, size);
		err = add_standin(standin);
		if (err) {
			kfree(standin);
			return err;
		}
		standins[nr_standins] = standin;
	}
	return 0;
}

static int churn_standins(void *unused)
{
	for (unsigned int turn = 0; !kthread_should_stop(); turn++) {
		msleep(turn * 37 % churn);
		remove_standins();
		WARN_ON(add_standins());
	}
	return 0;
}

static void standin_exit(void)
{
	if (!IS_ERR_OR_NULL(churner))
		kthread_stop(churner);
	remove_proc_entry(KBUILD_MODNAME, NULL);
	remove_standins();
}
module_exit(standin_exit);

static int __init standin_init(void)
{
	int err;

	if (!proc_create_single(KBUILD_MODNAME, 0444, NULL, records_show))
		return -ENOMEM;

	err = add_standins();
	if (!err && churn) {
		churner = kthread_run(churn_standins, NULL, KBUILD_MODNAME);
		err = PTR_ERR_OR_ZERO(churner);
	}
	if (err)
		standin_exit();
	return err;
}
module_init(standin_init);

MODULE_DESCRIPTION("Stand-in PMUs for pmutab's tests");
MODULE_LICENSE("GPL");
