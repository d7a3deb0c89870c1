// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>

#include "base/cpulist.h"
#include "base/sysroot.h"
#include "base/tasks.h"
#include "base/text.h"
#include "common/workload.h"
#include "stat/target.h"

static int add_listed(struct stat_target *target, const char *list, bool processes)
{
	char *rest = list ? pt_strdup(&target->arena, list) : NULL;

	if (list && !rest)
		return -ENOMEM;
	while (rest) {
		pid_t *id = pt_append(&target->awaited, &target->nr_awaited);
		int err = id ? cli_parse_int(processes ? "--pid" : "--tid",
					     pt_trim(strsep(&rest, ",")), 1, INT_MAX, id) :
			       -ENOMEM;

		if (err)
			return err;
		if (!pt_sys_exists(NULL, "/proc/%d/stat", *id))
			return pt_fail(-ESRCH, "there is no %s %d",
				       processes ? "process" : "thread", *id);
	}
	return 0;
}

static const char *make_title(struct stat_target *target, const struct stat_options *options)
{
	struct pt_strbuf words = { 0 };
	const char *title;

	if (options->pids || options->tids)
		return pt_sprintf(&target->arena, "%s id '%s'",
				  options->pids ? "process" : "thread",
				  options->pids ?: options->tids);
	if (options->cpus && !options->all_cpus)
		return pt_sprintf(&target->arena, "'CPU(s) %s'", options->cpus);
	if (!target->is_workload || !options->command)
		return "'system wide'";
	for (char **word = options->command; *word; word++) {
		pt_buf_putc(&words, word == options->command ? '\'' : ' ');
		pt_buf_puts(&words, *word);
	}
	pt_buf_putc(&words, '\'');
	title = pt_strdup(&target->arena, pt_buf_str(&words));
	pt_buf_free(&words);
	return title;
}

static int choose_threads(struct stat_target *target, const struct stat_options *options,
			  const struct pmutab_plan *plan, struct pmutab_session_opts *opts)
{
	static const pid_t not_yet_forked;
	pid_t *everyone;
	int err;

	if (options->pids || options->tids) {
		err = add_listed(target, options->pids, true);
		opts->nr_processes = target->nr_awaited;
		err = err ?: add_listed(target, options->tids, false);
		opts->nr_threads = target->nr_awaited - opts->nr_processes;
		opts->processes = target->awaited;
		opts->threads = err ? NULL : target->awaited + opts->nr_processes;
		return err;
	}
	if (!pmutab_plan_info(plan)->cpus) {
		target->is_workload = true;
		opts->threads = &not_yet_forked;
		opts->nr_threads = 1;
		if (!options->delay || !options->no_inherit)
			opts->flags |= PMUTAB_SESSION_ON_EXEC;
		return 0;
	}
	if (options->aggregation != PMUTAB_AGGR_THREAD)
		return 0;
	if (options->cpus)
		return pt_fail(-EINVAL, "--per-thread cannot be used with -C");
	target->all_threads = true;
	opts->nr_processes = pt_list_processes(&target->arena, &everyone);
	opts->processes = everyone;
	return opts->nr_processes < 0 ? opts->nr_processes : 0;
}

int stat_target_init(struct stat_target *target, const struct stat_options *options,
		     const struct pmutab_plan *plan)
{
	struct pmutab_session_opts opts = {
		.size = sizeof(opts),
		.reserve = workload_reserve_descriptors,
		.flags = PMUTAB_SESSION_UNGUARDED | PMUTAB_SESSION_USAGE |
			 (options->no_inherit ?
				  0 :
				  PMUTAB_SESSION_INHERIT | PMUTAB_SESSION_KEEP_RUNNING) |
			 (options->no_scale ? PMUTAB_SESSION_NO_SCALE : 0),
	};
	struct pt_cpulist cpus = { 0 };
	int err = choose_threads(target, options, plan, &opts);

	target->has_cpus = !(opts.nr_threads + opts.nr_processes) ||
			   (options->aggregation != PMUTAB_AGGR_GLOBAL &&
			    options->aggregation != PMUTAB_AGGR_THREAD);
	if (!err && target->has_cpus)
		err = pt_cpulist_choose(&target->arena, options->shared.catalog.sysroot,
					options->cpus, &cpus);
	opts.cpus = cpus.cpus;
	opts.nr_cpus = cpus.nr;
	err = err ?: pmutab_session_new(plan, &opts, &target->session);
	if (err)
		return err;
	target->title = make_title(target, options);
	return target->title ? 0 : -ENOMEM;
}

void stat_target_free(struct stat_target *target)
{
	pmutab_session_free(target->session);
	free(target->awaited);
	pt_arena_free(&target->arena);
}

/* A process whose main thread has ended shows as a zombie while its other threads run. */
static bool is_alive(pid_t id)
{
	char status[PT_ATTR_MAX];

	if (pt_sys_read(NULL, status, sizeof(status), "/proc/%d/status", id) < 0)
		return false;
	return !strstr(status, "\nState:\tZ") || !strstr(status, "\nThreads:\t1\n");
}

pid_t stat_target_survivor(struct stat_target *target)
{
	while (target->nr_awaited && !is_alive(target->awaited[target->nr_awaited - 1]))
		target->nr_awaited--;
	return target->nr_awaited ? target->awaited[target->nr_awaited - 1] : 0;
}
