// SPDX-License-Identifier: LGPL-2.1-only
/* Tracepoints by name, from tracefs. */
#include <fnmatch.h>
#include <limits.h>
#include <linux/mount.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "catalog/resolve.h"

struct search {
	const char *root;
	char tracefs[PATH_MAX];
	struct pt_arena arena;
	int (*add)(void *context, const char *system, const char *name, uint64_t id);
	void *context;
	int nr_found;
};

/* A mount that only its descriptor can reach, so the machine is left as it was. */
static int mount_privately(void)
{
	int fs = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), mount = -1;

	if (fs < 0)
		return -1;
	if (!syscall(SYS_fsconfig, fs, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		mount = (int)syscall(SYS_fsmount, fs, FSMOUNT_CLOEXEC, 0);
	close(fs);
	return mount;
}

static int find_tracefs(struct search *search, int *mount)
{
	static const char usual[][32] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	char *path = search->tracefs;

	if (!pt_sys_mount(search->root, "tracefs", NULL, path, PATH_MAX))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++) {
		snprintf(path, PATH_MAX, "%s", usual[i]);
		if (pt_sys_exists(search->root, "%s/events", path))
			return 0;
	}
	*mount = search->root ? -1 : mount_privately();
	if (*mount < 0)
		return pt_fail(-EACCES,
			       "tracepoints need tracefs; as root, run 'mount -t tracefs nodev %s'",
			       usual[0]);
	snprintf(path, PATH_MAX, "/proc/self/fd/%d", *mount);
	return 0;
}

/* A pattern with no wildcard stands for itself, which spares reading the folder. */
static int candidates(struct search *search, const char *system, const char **pattern,
		      const char ***names)
{
	if (!strpbrk(*pattern, "*?[")) {
		*names = pattern;
		return 1;
	}
	return pt_sys_list(search->root, &search->arena, names, "%s/events/%s", search->tracefs,
			   system);
}

static bool is_absent(int err)
{
	return err == -ENOENT || err == -ENOTDIR;
}

static int search_system(struct search *search, const char *system, const char *pattern)
{
	const char **names;
	int nr = candidates(search, system, &pattern, &names);

	for (int i = 0; i < nr; i++) {
		int64_t id;
		int err;

		if (fnmatch(pattern, names[i], 0))
			continue;
		err = pt_sys_read_int(search->root, &id, "%s/events/%s/%s/id", search->tracefs,
				      system, names[i]);
		if (is_absent(err))
			continue;
		err = err ?: search->add(search->context, system, names[i], id);
		if (err)
			return err;
		search->nr_found++;
	}
	return nr < 0 && !is_absent(nr) ? nr : 0;
}

int pt_tracepoints_find(const char *root, const char *system, const char *name,
			int (*add)(void *context, const char *system, const char *name,
				   uint64_t id),
			void *context)
{
	struct search search = { .root = root, .add = add, .context = context };
	const char **systems;
	int mount = -1;
	int nr = find_tracefs(&search, &mount) ?: candidates(&search, "", &system, &systems);
	int err = nr < 0 ? nr : 0;

	for (int i = 0; !err && i < nr; i++)
		if (!fnmatch(system, systems[i], 0))
			err = search_system(&search, systems[i], name);
	if (!err && !search.nr_found)
		err = pt_fail(-ENOENT, "no tracepoint matches '%s:%s'", system, name);
	if (mount >= 0)
		close(mount);
	pt_arena_free(&search.arena);
	return err;
}
