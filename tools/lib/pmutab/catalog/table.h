/* SPDX-License-Identifier: LGPL-2.1-only */
/* The built-in event tables of every architecture, and which CPU gets which. */
#ifndef PT_TABLE_H
#define PT_TABLE_H

#include "base/base.h"

#define PT_CPUID_MAX 64

struct pt_model;
/* A model has one table for each kind of core. */
struct pt_table;

/* Beside a model's own names, which are listed, there are some that are only understood. */
enum pt_table_kind {
	PT_TABLE_OWN,
	PT_TABLE_DROPPED,
	PT_TABLE_LIBPFM4,
	PT_NR_TABLE_KINDS,
};

#define PT_DROPPED_NOTE "Linux has dropped this name from its data; the code is that of Linux 6.1"

/* The model of an Arm core that has no list of its own. */
#define PT_ARM_COMMON "arm-common"

struct pt_table_event {
	const char *name; /* in lower case */
	uint64_t config, config1;
	const char *config1_term; /* the format term that carries config1, or NULL */
};

/* The identity of @cpu in perf's spelling, on the machine at @root or on this one. */
int pt_cpuid_read(const char *root, int cpu, char id[PT_CPUID_MAX]);

/* Gives -EINVAL if @id is not an identity at all, or too little of one to pick a model. */
int pt_cpuid_check(const char *id);
bool pt_cpuid_is_arm64(const char *id);

/* Each gives NULL if there is none. */
const struct pt_model *pt_model_at(int index);
const struct pt_model *pt_model_by_name(const char *name); /* or by a short one, such as zen4 */
const struct pt_model *pt_model_by_cpuid(const char *id);

/* Whether @name is one of the model's names. One that means a single kind of core sets *@pmu. */
bool pt_model_is_called(const struct pt_model *model, const char *name, const char **pmu);

/* A user's own list, as a model with one table and no architecture. */
int pt_model_load(const char *path, struct pt_model **model);
/* The same from the file's text. */
int pt_model_parse(const char *path, const char *text, struct pt_model **model);
void pt_model_free(struct pt_model *model);

const char *pt_model_name(const struct pt_model *model);
/* "x86", "arm64", "powerpc" or "riscv"; NULL for a user's list. */
const char *pt_model_arch(const struct pt_model *model);
/* NULL past the last. */
const struct pt_table *pt_model_table(const struct pt_model *model, int index);

/* "cpu_core" and the like on a hybrid model; otherwise NULL. */
const char *pt_table_pmu(const struct pt_table *table);
int pt_table_size(const struct pt_table *table);
void pt_table_get(const struct pt_table *table, int index, struct pt_table_event *event);
/* In any letter case. */
bool pt_table_find(const struct pt_table *table, const char *name, struct pt_table_event *event);

/* The names of one kind that go with a model's own @table, or NULL. @table may be NULL in both. */
const struct pt_table *pt_table_of_kind(const struct pt_table *table, enum pt_table_kind kind);
/* Gives the first kind that has @name, or -ENOENT. */
int pt_table_find_any(const struct pt_table *table, const char *name, struct pt_table_event *event);

#endif /* PT_TABLE_H */
