/* SPDX-License-Identifier: GPL-2.0-only */
/* One object of Linux's JSON, which is an event, a metric, both or neither. */
#ifndef IMPORT_ENTRY_H
#define IMPORT_ENTRY_H

#include "store.h"

/* The entries that an architecture's models share, by name in lower case. */
int entry_add_standard(json_t *standard, json_t *entry);

/* Adds what @entry defines to @contents. */
int entry_convert(struct store *store, json_t *standard, json_t *entry, const char *topic,
		  struct contents *contents);

#endif /* IMPORT_ENTRY_H */
