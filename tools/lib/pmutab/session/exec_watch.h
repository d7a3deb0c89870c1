/* SPDX-License-Identifier: LGPL-2.1-only */
/* Notices when the kernel takes a thread's counters away at an exec. */
#ifndef PT_EXEC_WATCH_H
#define PT_EXEC_WATCH_H

#include "base/hash.h"
#include "session/counters.h"

struct pt_exec_watch;

/* NULL if these counters cannot meet such an exec, or the kernel allows no watch. */
struct pt_exec_watch *pt_exec_watch_open(struct pt_counters *counters);
/* Not in a forked child, which has none of the mappings. */
void pt_exec_watch_close(struct pt_exec_watch *watch);

/* A reason that names the program, kept in @reasons; or NULL if all is well so far. */
const char *pt_exec_watch_check(struct pt_exec_watch *watch, struct pt_pool *reasons);

#endif /* PT_EXEC_WATCH_H */
