/* SPDX-License-Identifier: GPL-2.0-only */
/* A progress bar on standard error, if that is a terminal. */
#ifndef PMUTAB_COMPARE_PROGRESS_H
#define PMUTAB_COMPARE_PROGRESS_H

#include "base/base.h"

struct progress {
	int done, total;
	bool visible;
	uint64_t start, drawn;
};

void progress_start(struct progress *progress, int total, bool wanted);
void progress_step(struct progress *progress);
/* Leaves the line empty for a message or the results. The next step may draw it again. */
void progress_erase(const struct progress *progress);

#endif
