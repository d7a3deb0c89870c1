/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * How tables are stored. The built-in ones hold offsets and no addresses, so they need no
 * relocation, and a process reads only the pages of the table that it uses.
 */
#ifndef PT_TABLE_DATA_H
#define PT_TABLE_DATA_H

#include <pmutab/cpu_id.h>

#include "catalog/table.h"

/* Strings are offsets into a pool that starts with the empty string. */
struct pt_table_row {
	uint32_t name, config1_term;
	uint64_t config, config1;
};

struct pt_table {
	uint32_t pmu;
	int first_row, nr_rows;
	/* Set only in a user's list. */
	struct pt_table_row *own_rows;
	char *own_pool;
};

struct pt_model {
	char name[PT_MODEL_NAME_SIZE];
	char arch[8];
	int first_table, nr_tables;
	/* Set only in a user's list. */
	struct pt_table *own_table;
	char *own_name;
};

struct pt_uncore_row {
	uint32_t name, terms, scale_unit;
};

/* The events of one family of uncore PMUs. An SoC's list has identifiers in place of a model. */
struct pt_uncore_list {
	int model; /* an index, or -1 */
	uint32_t family, identifiers;
	int first_row, nr_rows;
	bool dropped;
};

extern const char pt_uncore_pool[];
extern const struct pt_uncore_row pt_uncore_rows[];
extern const struct pt_uncore_list pt_uncore_lists[];
extern const int pt_nr_uncore_lists;

extern const char pt_builtin_pool[];
extern const struct pt_table_row pt_builtin_rows[];
extern const struct pt_table pt_builtin_tables[];
/* Beside each of those, one of every other kind. It may be empty. */
extern const struct pt_table pt_other_tables[][PT_NR_TABLE_KINDS - 1];
extern const struct pt_model pt_builtin_models[];
extern const int pt_nr_builtin_models;

#endif /* PT_TABLE_DATA_H */
