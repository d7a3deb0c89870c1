/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_HOTSPOTS_PAGE_H
#define PMUTAB_HOTSPOTS_PAGE_H

#include <stdio.h>

#include "hotspots/profile.h"

/* The JSON rows from which a page draws an event's flame graph and its annotated source. */
int print_page_rows(struct profile *p, uint32_t event, FILE *stream);

#endif
