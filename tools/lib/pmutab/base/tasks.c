// SPDX-License-Identifier: LGPL-2.1-only
#include "base/sysroot.h"
#include "base/tasks.h"
#include "base/text.h"

static int keep_numbers(struct pt_arena *arena, const char **names, int nr_names, pid_t **ids)
{
	uint64_t id;
	int nr = 0;

	*ids = pt_alloc(arena, nr_names, sizeof(**ids));
	if (!*ids)
		return -ENOMEM;
	for (int i = 0; i < nr_names; i++)
		if (pt_parse_u64(names[i], &id))
			(*ids)[nr++] = (pid_t)id;
	return nr;
}

int pt_list_processes(struct pt_arena *arena, pid_t **pids)
{
	const char **names;
	int nr = pt_sys_list(NULL, arena, &names, "/proc");

	return nr < 0 ? nr : keep_numbers(arena, names, nr, pids);
}

int pt_list_threads(struct pt_arena *arena, pid_t pid, pid_t **tids)
{
	const char **names;
	int nr = pt_sys_list(NULL, arena, &names, "/proc/%d/task", pid);

	if (nr == -ENOENT || !nr)
		return pt_fail(-ESRCH, "there is no process %d", pid);
	return nr < 0 ? nr : keep_numbers(arena, names, nr, tids);
}
