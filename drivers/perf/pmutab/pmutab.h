/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_H
#define PMUTAB_H

#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/list.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#include <pmutab/driver.h>
#include <pmutab/event_list.h>

#include "compat.h"

#define PMUTAB_MAX_TERMS 24
#define PMUTAB_NR_CONFIGS 3

/* The module's parameters. Each array of globs ends in NULL. */
struct pmutab_options {
	const char *model; /* or NULL */
	char **events;
	char **uncore;
};

extern struct pmutab_options pmutab_options;

/**
 * struct pmutab_list - the events of one kind of PMU
 * @name: the stem of its file in arch/ARCH/events/
 * @family: the uncore PMUs that it is for, or empty if it is for a core PMU
 * @identifiers: if not empty, globs for the PMU's identifier, which take the place of the model
 * @start: its first packed row
 * @end: the end of its last
 */
struct pmutab_list {
	const char *name, *family, *identifiers;
	const u8 *start, *end;
};

/* An event has up to three files. */
enum pmutab_part {
	PMUTAB_EVENT,
	PMUTAB_SCALE,
	PMUTAB_UNIT,
	PMUTAB_NR_PARTS
};

/* One row of a list. A part is text or NULL, but a core PMU's event is a packed code. */
struct pmutab_row {
	char name[PT_EVENT_NAME_SIZE];
	const char *parts[PMUTAB_NR_PARTS];
	const u8 *next;
};

#define pmutab_for_each_row(row, list) \
	for ((row)->next = (list)->start; pmutab_next_row(list, row);)

/* A core PMU's event, unpacked. */
struct pmutab_code {
	u64 config;
	const char *config1_term; /* may be empty */
	u64 config1;
};

/* A file of format/: some bits of config, config1 or config2. The mask is 0 if the PMU lacks it. */
struct pmutab_term {
	char name[PT_EVENT_TERM_SIZE];
	u64 mask;
	unsigned int word;
};

/* What becomes of a list's row. */
enum pmutab_fate {
	PMUTAB_PUBLISHED,
	PMUTAB_FILTERED,
	PMUTAB_NAME_TAKEN,
	PMUTAB_UNIMPLEMENTED,
	PMUTAB_TERM_MISSING,
	PMUTAB_REFUSED,
	PMUTAB_NR_FATES
};

/**
 * struct pmutab_cores - what is known of the CPUs behind a core PMU
 * @seen: those that have been online, and so have been asked
 * @cpu: the first of them, with the features that they all have
 * @model: the one that they all match, or NULL
 * @mixed: they match different models
 */
struct pmutab_cores {
	cpumask_var_t seen;
	struct pmutab_cpu cpu;
	const char *model;
	bool mixed;
};

/**
 * struct pmutab_pmu - a PMU, and what the module has added to it
 * @node: in the list of PMUs that the module follows
 * @dev: the PMU's device, which outlives this structure
 * @is_core: it counts on CPUs, and @cores describes them
 * @cores: see @is_core
 * @list: its events; the name is NULL if it has none
 * @terms: those of its format/ that @list needs
 * @files: the files that were added to its events/
 * @nr_files: their number
 * @rows: how many rows met each fate
 * @owns_directory: events/ did not exist before
 * @status: its directory under /sys/module
 * @model_attr: a file in there
 * @events_attr: the other
 *
 * Nothing that a sysfs file shows changes while the file exists, so readers take no lock.
 */
struct pmutab_pmu {
	struct list_head node;
	struct device *dev;
	bool is_core;
	struct pmutab_cores cores;
	struct pmutab_list list;
	struct pmutab_term terms[PMUTAB_MAX_TERMS];
	struct pmutab_file *files;
	unsigned int nr_files;
	unsigned int rows[PMUTAB_NR_FATES];
	bool owns_directory;
	struct kobject *status;
	struct kobj_attribute model_attr, events_attr;
};

/* A counter that the driver has accepted, against which its refusals are checked. */
struct pmutab_trial {
	struct perf_event_attr attr;
	struct perf_event *control;
	unsigned int cpu;
};

/* main.c */
bool pmutab_wants_event(const char *name);
bool pmutab_wants_uncore(const char *pmu, const char *event);

/* watch.c */
int pmutab_watch_start(void);
void pmutab_watch_stop(void);

/* events.c */
int pmutab_events_add(struct pmutab_pmu *pmu);
void pmutab_events_remove(struct pmutab_pmu *pmu);

/* format.c */
int pmutab_format_read(struct pmutab_pmu *pmu);
bool pmutab_format_encode(const struct pmutab_pmu *pmu, const char *event,
			  u64 config[PMUTAB_NR_CONFIGS]);
int pmutab_format_emit(const struct pmutab_pmu *pmu, const char *packed, char *buf);

/* identify.c */
bool pmutab_is_core_pmu(struct device *dev);
const char *pmutab_identify_this_cpu(struct pmutab_cpu *cpu);
int pmutab_survey_cores(struct pmutab_pmu *pmu);
const char *pmutab_choose_core_list(struct pmutab_pmu *pmu);
int pmutab_choose_uncore_list(struct device *dev, struct pmutab_list *list);

/* list_data.S */
extern const u8 pmutab_lists_start[], pmutab_lists_end[];

/* lists.c */
int pmutab_lists_init(void);
void pmutab_lists_exit(void);
const char *pmutab_match_model(const struct pt_cpu_id *id);
bool pmutab_find_core_list(const char *model, const char *pmu_name, struct pmutab_list *found);
bool pmutab_find_uncore_list(const char *model, const char *pmu_name, const char *identifier,
			     struct pmutab_list *list);
bool pmutab_next_row(const struct pmutab_list *list, struct pmutab_row *row);
const u8 *pmutab_unpack_code(const char *packed, struct pmutab_code *code);

/* node.c */
struct kernfs_node *pmutab_node_get(struct device *dev, const char *group, const char *name);
bool pmutab_node_exists(struct device *dev, const char *group, const char *name);
char *pmutab_node_read(struct device *dev, const char *group, const char *name);
int pmutab_node_read_cpus(struct device *dev, const char *name, struct cpumask *cpus);

/* status.c */
int pmutab_status_init(void);
void pmutab_status_exit(void);
int pmutab_status_add(struct pmutab_pmu *pmu);
void pmutab_status_remove(struct pmutab_pmu *pmu);

/* trial.c */
int pmutab_trial_start(struct pmutab_trial *trial, const struct pmutab_pmu *pmu);
bool pmutab_trial_refuses(const struct pmutab_trial *trial, const u64 *config);
void pmutab_trial_end(struct pmutab_trial *trial);

#endif /* PMUTAB_H */
