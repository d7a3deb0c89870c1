/* SPDX-License-Identifier: GPL-2.0-only */
/* Pins each thread of a workload to a CPU, before the thread's first instruction. */
#ifndef PMUTAB_PIN_H
#define PMUTAB_PIN_H

#include <sys/types.h>

#include "base/base.h"

/* Takes a list such as 0,4,2-3, whose order counts. Until then, nothing is pinned. */
int pin_choose_cpus(const char *list);
bool pin_is_on(void);

/* Pins a child that has yet to exec, and follows all that it starts. */
int pin_follow(pid_t child);

/* Takes a status from wait(). Gives true if the thread had only stopped for us, and goes on. */
bool pin_take_status(pid_t thread, int status);

#endif /* PMUTAB_PIN_H */
