/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * The file that 'pmutab import' writes. It is the magic number, then little-endian 32-bit words:
 * a header, arrays of models, events and metrics, and a pool of strings that ends in a NUL.
 * A string is an offset into the pool, and 0 is the empty string.
 *
 * The format grows within a version, and readers pass over what they do not know:
 *
 * - A record may gain words at its end, since the header gives each array's record size. A word
 *   that the file lacks reads as 0.
 * - A word of flags may gain bits.
 * - The header may gain extents, for new sections. It ends where the array of models starts.
 */
#ifndef PT_IMPORT_FILE_H
#define PT_IMPORT_FILE_H

#include <limits.h>

#include "base/base.h"

#define PT_IMPORT_MAGIC "pmutabI\n"
#define PT_IMPORT_MAGIC_SIZE 8
#define PT_IMPORT_VERSION 1

enum pt_import_section {
	PT_SECTION_MODELS,
	PT_SECTION_EVENTS,
	PT_SECTION_METRICS,
	PT_SECTION_POOL, /* records of one byte */
	PT_NR_SECTIONS,
};

struct pt_import_extent {
	uint32_t offset, nr, record_size;
};

struct pt_import_header {
	char magic[PT_IMPORT_MAGIC_SIZE];
	uint32_t version;
	struct pt_import_extent sections[PT_NR_SECTIONS];
};

enum pt_model_word {
	PT_MODEL_NAME,
	PT_MODEL_FIRST_EVENT,
	PT_MODEL_NR_EVENTS,
	PT_MODEL_FIRST_METRIC,
	PT_MODEL_NR_METRICS,
	PT_MODEL_WORDS,
};

/* Events and metrics are sorted within a model by their first three words, as strings. */
enum pt_event_word {
	PT_EVENT_NAME,
	PT_EVENT_PMU,
	PT_EVENT_COMPAT,
	PT_EVENT_TERMS,
	PT_EVENT_SCALE_UNIT,
	PT_EVENT_TOPIC,
	PT_EVENT_DESCRIPTION,
	PT_EVENT_DETAILS,
	PT_EVENT_FLAGS,
	PT_EVENT_LATENCY, /* in hundredths of a cycle */
	PT_EVENT_WORDS,
};

enum pt_event_flag {
	PT_FLAG_CORE = 1 << 0,
	PT_FLAG_PER_PKG = 1 << 1,
	PT_FLAG_DEPRECATED = 1 << 2,
};

enum pt_metric_word {
	PT_METRIC_NAME,
	PT_METRIC_PMU,
	PT_METRIC_COMPAT,
	PT_METRIC_FORMULA,
	PT_METRIC_THRESHOLD,
	PT_METRIC_DESCRIPTION,
	PT_METRIC_GROUPS,
	PT_METRIC_SCALE_UNIT,
	PT_METRIC_CONSTRAINT,
	PT_METRIC_NO_GROUP,
	PT_METRIC_AGGREGATION,
	PT_METRIC_WORDS,
};

/* ${XDG_DATA_HOME:-~/.local/share}/pmutab/imported.bin. Gives -ENOENT for a user with no home. */
int pt_imported_path(char path[PATH_MAX]);

/*
 * A program with file capabilities finds no import, since it may not believe its environment. One
 * that opens whatever files its user names anyway says so with this.
 */
void pt_imported_trust_environment(void);

#endif /* PT_IMPORT_FILE_H */
