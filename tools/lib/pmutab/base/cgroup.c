// SPDX-License-Identifier: LGPL-2.1-only
#include "base/cgroup.h"
#include "base/sysroot.h"

/* A version 1 hierarchy with the controller takes it away from version 2. */
int pt_cgroup_mount(char *path, size_t size)
{
	if (!pt_sys_mount(NULL, "cgroup", "perf_event", path, size))
		return 0;
	return pt_sys_mount(NULL, "cgroup2", NULL, path, size);
}

int pt_cgroup_open(const char *mount, const char *name)
{
	int fd = pt_sys_open(NULL, "%s/%s/.", mount, name);

	if (fd == -ENOENT || fd == -ENOTDIR)
		return pt_fail(-ENOENT, "there is no cgroup '%s' under %s", name, mount);
	return fd;
}
