/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_H
#define PMUTAB_H

#include <linux/device.h>
#include <linux/list.h>
#include <linux/types.h>

#include <pmutab/driver.h>
#include <pmutab/event_list.h>

#include "compat.h"

#define PMUTAB_MAX_CONFIG1_TERMS 8

/* A file of arch/ARCH/events/, named by its stem. Lists are gone once the module has loaded. */
struct pmutab_list {
	char name[2 * PT_MODEL_NAME_SIZE];
	const u8 *start, *end;
};

/* One row of a list, unpacked. */
struct pmutab_row {
	char name[PT_EVENT_NAME_SIZE];
	const char *config1_term; /* may be empty */
	u64 config;
	u64 config1;
	const u8 *next;
};

#define pmutab_for_each_row(row, list) \
	for ((row)->next = (list)->start; pmutab_next_row(list, row);)

/* A file of format/. The mask is 0 if the PMU lacks the term. */
struct pmutab_term {
	char name[PT_EVENT_TERM_SIZE];
	u64 mask;
};

struct pmutab_format {
	struct pmutab_term config[PMUTAB_MAX_CONFIG_TERMS];
	struct pmutab_term config1[PMUTAB_MAX_CONFIG1_TERMS];
};

/* Packed, as there may be thousands. The term is an index into &pmutab_format.config1. */
struct pmutab_code {
	u64 config;
	u64 config1;
	s8 config1_term;
} __packed;

#define PMUTAB_NO_TERM (-1)

/* What becomes of a list's row. */
enum pmutab_fate {
	PMUTAB_PUBLISHED,
	PMUTAB_FILTERED,
	PMUTAB_NAME_TAKEN,
	PMUTAB_UNIMPLEMENTED,
	PMUTAB_TERM_MISSING,
	PMUTAB_NR_FATES
};

/**
 * struct pmutab_pmu - a core PMU, and what the module has added to it
 * @node: in the list of core PMUs
 * @dev: the PMU's device, which outlives this structure
 * @cpu: one of its CPUs, with the features that they all have
 * @model: empty if the PMU has no list
 * @problem: why it has none
 * @format: its terms
 * @files: the event files; one allocation with @codes and their names
 * @codes: what each of @files holds
 * @rows: how many rows met each fate
 * @owns_directory: events/ did not exist before
 * @status: the PMU's directory under /sys/module
 *
 * Nothing that a sysfs file shows changes while the file exists.
 */
struct pmutab_pmu {
	struct list_head node;
	struct device *dev;
	struct pmutab_cpu cpu;
	char model[2 * PT_MODEL_NAME_SIZE];
	const char *problem;
	struct pmutab_format format;
	struct device_attribute *files;
	struct pmutab_code *codes;
	unsigned int rows[PMUTAB_NR_FATES];
	bool owns_directory;
	struct kobject *status;
};

/* main.c */
struct pmutab_pmu *pmutab_find_pmu(const struct kobject *kobj);

/* events.c */
int pmutab_events_add(struct pmutab_pmu *pmu, const struct pmutab_list *list, char **globs);
void pmutab_events_remove(struct pmutab_pmu *pmu);

/* format.c */
int pmutab_format_read(struct pmutab_pmu *pmu, const struct pmutab_list *list);
bool pmutab_format_encode(const struct pmutab_format *format, const struct pmutab_row *row,
			  struct pmutab_code *code);
int pmutab_format_emit(const struct pmutab_format *format, const struct pmutab_code *code,
		       char *buf);

/* identify.c */
bool pmutab_is_core_pmu(struct device *dev);
void pmutab_identify_this_cpu(struct pmutab_cpu *cpu);
int pmutab_identify(struct pmutab_pmu *pmu, const char *forced_model,
		    const struct pmutab_list **list);

/* lists.c */
const char *pmutab_match_model(const struct pt_cpu_id *id);
bool pmutab_model_exists(const char *model);
const struct pmutab_list *pmutab_find_list(const char *model, const char *pmu_name);
bool pmutab_next_row(const struct pmutab_list *list, struct pmutab_row *row);

/* node.c */
struct kernfs_node *pmutab_node_get(struct device *dev, const char *group, const char *name);
bool pmutab_node_exists(struct device *dev, const char *group, const char *name);
char *pmutab_node_read(struct device *dev, const char *group, const char *name);

/* status.c */
int pmutab_status_init(void);
void pmutab_status_exit(void);
int pmutab_status_add(struct pmutab_pmu *pmu);
void pmutab_status_remove(struct pmutab_pmu *pmu);

#endif /* PMUTAB_H */
