/* SPDX-License-Identifier: LGPL-2.1-only */
/* Cgroups by name. */
#ifndef PT_CGROUP_H
#define PT_CGROUP_H

#include "base/base.h"

/* Where the hierarchy that perf events use is mounted. */
int pt_cgroup_mount(char *path, size_t size);

/* Opens the folder of the cgroup @name, which is relative to that. */
int pt_cgroup_open(const char *mount, const char *name);

#endif /* PT_CGROUP_H */
