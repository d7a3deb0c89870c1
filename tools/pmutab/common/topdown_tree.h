/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_TOPDOWN_TREE_H
#define PMUTAB_TOPDOWN_TREE_H

#include "base/result_rows.h"

/* Adds one scope's topdown metrics as a tree with bars, a line each. Adds nothing without any. */
void print_topdown_tree(struct pt_strbuf *buf, const struct pmutab_table *table, int scope,
			bool colour);

#endif /* PMUTAB_TOPDOWN_TREE_H */
