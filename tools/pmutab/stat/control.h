/* SPDX-License-Identifier: GPL-2.0-only */
/* --control: commands from another process, a line each. */
#ifndef PMUTAB_CONTROL_H
#define PMUTAB_CONTROL_H

#include "base/base.h"

enum control_command {
	CONTROL_NONE, /* no whole line is waiting */
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_OTHER, /* acknowledged, and otherwise ignored, as perf does */
};

struct control {
	int fd, ack_fd; /* -1 without */

	/* Private. */
	char pending[128];
	size_t len;
};

/* @spec is fd:CTL[,ACK], fifo:CTL[,ACK] or NULL. */
int control_open(struct control *control, const char *spec);

/* Call it when the descriptor is readable, then control_next() until that gives CONTROL_NONE. */
void control_receive(struct control *control);
enum control_command control_next(struct control *control);
void control_acknowledge(const struct control *control);

#endif /* PMUTAB_CONTROL_H */
