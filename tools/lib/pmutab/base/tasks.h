/* SPDX-License-Identifier: LGPL-2.1-only */
/* The running machine's processes and threads. */
#ifndef PT_TASKS_H
#define PT_TASKS_H

#include <sys/types.h>

#include "base/arena.h"

/* Both keep the ids in @arena, and give their number. */
int pt_list_processes(struct pt_arena *arena, pid_t **pids);
/* Fails with -ESRCH if there is no such process. */
int pt_list_threads(struct pt_arena *arena, pid_t pid, pid_t **tids);

#endif /* PT_TASKS_H */
