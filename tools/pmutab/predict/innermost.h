/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_PREDICT_INNERMOST_H
#define PMUTAB_PREDICT_INNERMOST_H

#include "base/strbuf.h"
#include "function.h"

/* Writes assembly with a region for each innermost loop. */
int innermost_loops(const struct function *function, struct pt_strbuf *source);

#endif
