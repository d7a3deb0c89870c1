/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds the file that lib/pmutab/catalog/imported_file.h describes. */
#ifndef IMPORT_STORE_H
#define IMPORT_STORE_H

#include <jansson.h>

#include "base/import_file.h"
#include "base/strbuf.h"

/* An event or a metric, which has more words. */
struct record {
	uint32_t words[PT_METRIC_WORDS];
	int order; /* of records with one name, PMU and compat, the first read is kept */
};

struct records {
	struct record *items;
	int nr;
};

/* What one folder holds. */
struct contents {
	struct records events, metrics;
};

/* Start it zeroed. Running out of memory is reported by store_save(). */
struct store {
	struct pt_strbuf sections[PT_NR_SECTIONS];
	json_t *offsets; /* of the strings in the pool */
	json_t *models; /* the position of each one's record */
};

uint32_t store_string(struct store *store, const char *text);
int records_add(struct records *records, const struct record *record);
void contents_free(struct contents *contents);

/* Sorts @contents. Gives -EEXIST if there is a model of that name. */
int store_add_model(struct store *store, const char *name, struct contents *contents);
/* Makes @alias another name for @model, unless it is taken or there is no such model. */
void store_add_alias(struct store *store, const char *alias, const char *model);

/* Replaces the file at @path in one step, or leaves it as it was. */
int store_save(struct store *store, const char *path);
void store_free(struct store *store);

#endif /* IMPORT_STORE_H */
