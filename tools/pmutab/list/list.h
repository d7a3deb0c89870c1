/* SPDX-License-Identifier: GPL-2.0-only */
/* What the listings of 'pmutab list' share. Each is a function in the table of list.c. */
#ifndef PMUTAB_LIST_H
#define PMUTAB_LIST_H

#include <pmutab/names.h>

#include "base/arena.h"
#include "common/cli.h"

enum list_column {
	LIST_KIND,
	LIST_NAME,
	LIST_PMU,
	LIST_MODEL,
	LIST_CONFIG,
	LIST_CONFIG1,
	LIST_SOURCE,
	LIST_ARCH,
	LIST_EVENTS,
	LIST_AVAILABLE,
	LIST_APPROXIMATE,
	/* In text, these are not columns: the reason goes in a note, and the rest under the row. */
	LIST_GROUPS,
	LIST_FORMULA,
	LIST_REASON,
	LIST_TOPIC,
	LIST_DESCRIPTION,
	LIST_DETAILS,
	LIST_TERMS,
	LIST_UNLIKE_PAPI,
	LIST_NR_COLUMNS,
};

struct list {
	struct cli_options options;
	struct pmutab_catalog *catalog;
	struct pt_arena arena; /* lasts until the command ends */
	bool verbose, names_only, no_pager;
	bool uncore, tracepoints;
	const char *search, *pmu_pattern;
	char **patterns;
	int nr_patterns;

	/* Private. */
	bool within_names;
	int nr_rows;
	struct list_output *output;
};

/* Whether the user's patterns take in @name. Ask before doing costly work for a row. */
bool list_matches(const struct list *list, const char *name);

/* Adds a row of LIST_NR_COLUMNS cells, unless --search leaves it out. Its strings are copied. */
void list_add(struct list *list, const struct pt_cell *cells);
/* Whether --search keeps a row with this name, topic, description and details. */
bool list_finds(const struct list *list, const struct pt_cell *cells);

/* A line for standard error, after the rows. */
__printf(2, 3) void list_note(struct list *list, const char *fmt, ...);

int list_output_open(struct list *list);
/* Prints the rows, unless @discard, and then the notes. */
int list_output_close(struct list *list, bool discard);

/* The listings. Each runs a second time, matching within names, if no name matched whole. */
int list_events(struct list *list);
int list_models(struct list *list);
int list_presets(struct list *list);
int list_metrics(struct list *list);

#endif /* PMUTAB_LIST_H */
