/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Ties LLVM's CPUs and stalls to event tables. The data is in arch/ARCH/metrics/stalls.h:
 *
 *   PIPELINE("cpu", "model")             LLVM's name for a model's CPU; either may repeat, and
 *                                        the first row that matches is the default
 *   STALL("models", "stall", "event")    an event that rises with one of llvm-mca's stalls
 *
 * "models" holds glob patterns, parted by spaces. The stall "*" stands for those that the model
 * has no event of their own for.
 */
#ifndef PMUTAB_PREDICT_CONFIRM_H
#define PMUTAB_PREDICT_CONFIRM_H

#include "base/strbuf.h"

struct pipeline {
	const char *cpu;
	const char *model;
	const char *triple;
};

/* The first row with this CPU and model, of which either may be NULL for any; or NULL. */
const struct pipeline *pipeline_find(const char *cpu, const char *model);

/* Adds the model's events for exactly @stall, with @separator between. Gives their number. */
int confirm_events(const char *model, const char *stall, char separator, struct pt_strbuf *buf);

#endif
