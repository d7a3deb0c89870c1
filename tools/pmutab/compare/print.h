/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_COMPARE_PRINT_H
#define PMUTAB_COMPARE_PRINT_H

#include "base/rows.h"
#include "judge.h"

int table_print(const struct results *results, const struct table *table, FILE *stream,
		enum pt_format format);
int table_print_markdown(const struct results *results, const struct table *table, FILE *stream);

#endif
