/* SPDX-License-Identifier: GPL-2.0-only */
/* Ties LLVM's CPUs and stalls to event tables, by arch/ARCH/metrics/stalls.metrics. */
#ifndef PMUTAB_PREDICT_CONFIRM_H
#define PMUTAB_PREDICT_CONFIRM_H

#include "base/strbuf.h"

struct pipeline {
	char cpu[32]; /* LLVM's usual name for the model's CPU */
	const char *model;
	const char *triple;
};

/* Finds the first model that fits. @cpu and @model may be NULL for any, and so may @pipeline. */
bool pipeline_find(const char *cpu, const char *model, struct pipeline *pipeline);

/*
 * Adds the model's events for exactly @stall, with @separator between, and gives their number.
 * The stall "*" stands for those that have no events of their own.
 */
int confirm_events(const char *model, const char *stall, char separator, struct pt_strbuf *buf);

#endif
