/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the text report share. */
#ifndef C2C_REPORT_PRINT_H
#define C2C_REPORT_PRINT_H

#include "c2c/report/report.h"

/* One line, safe for a terminal whatever names are in it. */
__printf(2, 3) void say(FILE *out, const char *fmt, ...);

/* The renderer leaves out a column of nulls, so a table has only what the hardware gave. */
static inline struct pt_cell count_if_any(uint64_t count)
{
	return count ? pt_uint(count) : pt_null();
}

#endif
