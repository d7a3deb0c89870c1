/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_PREDICT_BOTTLENECK_H
#define PMUTAB_PREDICT_BOTTLENECK_H

#include "base/strbuf.h"
#include "report.h"

/* What dispatch waits for during a stall that llvm-mca calls @name. */
const char *stall_cause(const char *name);

/* Writes one sentence that says what limits the region. */
void bottleneck_describe(const struct region *region, struct pt_strbuf *out);

#endif
