// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only: stand-in core PMUs, since QEMU emulates none on x86.
 *
 * A parameter gives a PMU's name and its sysfs files:
 *
 *	pmu0='cpu_atom;cpus=1;format/event=config:0-7;events/instructions=event=0xc0'
 *
 * Nothing is counted. Each event that is opened gets a line, "PMU CONFIG
 * CONFIG1", in /proc/pmutab_standin, and its count is the number of that line.
 */

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/string.h>

#define MAX_PMUS 3
#define MAX_FILES 32
#define MAX_RECORDS 16384

static const char *const directories[] = { NULL, "format", "events" };

#define NR_DIRECTORIES ARRAY_SIZE(directories)

struct standin {
	struct pmu pmu;
	struct perf_pmu_events_attr files[MAX_FILES];
	struct attribute *attrs[NR_DIRECTORIES][MAX_FILES + 1];
	struct attribute_group groups[NR_DIRECTORIES];
	const struct attribute_group *used_groups[NR_DIRECTORIES + 1];
};

struct record {
	const char *pmu;
	u64 config;
	u64 config1;
};

static char *descriptions[MAX_PMUS];
module_param_named(pmu0, descriptions[0], charp, 0);
module_param_named(pmu1, descriptions[1], charp, 0);
module_param_named(pmu2, descriptions[2], charp, 0);

static struct standin standins[MAX_PMUS];
static unsigned int nr_standins;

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

	mutex_lock(&records_lock);
	if (nr_records < MAX_RECORDS) {
		struct record *record = &records[nr_records++];

		record->pmu = event->pmu->name;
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
	return sysfs_emit(buf, "%s\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->event_str);
}

/* Takes "NAME=TEXT" or "DIRECTORY/NAME=TEXT". */
static int __init add_file(struct standin *standin, struct perf_pmu_events_attr *file, char *text)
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

static int __init add_standin(struct standin *standin, char *description)
{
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
		if (standin->attrs[dir][0])
			standin->used_groups[used++] = &standin->groups[dir];
	}

	standin->pmu.module = THIS_MODULE;
	standin->pmu.task_ctx_nr = perf_sw_context;
	standin->pmu.capabilities = PERF_PMU_CAP_NO_INTERRUPT;
	standin->pmu.attr_groups = standin->used_groups;
	standin->pmu.event_init = standin_event_init;
	standin->pmu.add = standin_add;
	standin->pmu.del = standin_update;
	standin->pmu.start = standin_update;
	standin->pmu.stop = standin_update;
	standin->pmu.read = standin_read;
	return perf_pmu_register(&standin->pmu, name, takes_raw ? PERF_TYPE_RAW : -1);
}

static void standin_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	while (nr_standins)
		perf_pmu_unregister(&standins[--nr_standins].pmu);
}
module_exit(standin_exit);

static int __init standin_init(void)
{
	if (!proc_create_single(KBUILD_MODNAME, 0444, NULL, records_show))
		return -ENOMEM;

	for (; nr_standins < MAX_PMUS && descriptions[nr_standins]; nr_standins++) {
		int err = add_standin(&standins[nr_standins], descriptions[nr_standins]);

		if (err) {
			standin_exit();
			return err;
		}
	}
	return 0;
}
module_init(standin_init);

MODULE_DESCRIPTION("Stand-in core PMUs for pmutab's tests");
MODULE_LICENSE("GPL");
