/* SPDX-License-Identifier: GPL-2.0-only */
/* One recording, from opening the events to the finished file. */
#ifndef C2C_RECORD_RECORDER_H
#define C2C_RECORD_RECORDER_H

#include "c2c/record/record.h"

enum method {
	METHOD_BEST,
	METHOD_PRECISE,
	METHOD_TIMER,
};

struct request {
	struct record_options options;
	enum method method;
	bool no_allocations;
	const char *path;
	char **command; /* NULL if there is none */
};

/* Returns the exit status. */
int record(struct pmus *pmus, const struct request *request);

#endif
