// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>

#include "base/sysroot.h"
#include "base/tasks.h"
#include "base/text.h"
#include "stat/target.h"

#define COMM_MAX 64

static int push(pid_t **list, int *nr, pid_t id)
{
	pid_t *added = pt_append(list, nr);

	if (!added)
		return -ENOMEM;
	*added = id;
	return 0;
}

static int add_thread(struct stat_target *target, pid_t tid)
{
	return push(&target->tids, &target->counted.nr_tids, tid);
}

/* One that has just ended adds nothing. */
static int add_process(struct stat_target *target, pid_t pid)
{
	pid_t *tids;
	int nr = pt_list_threads(&target->arena, pid, &tids), err = 0;

	for (int i = 0; !err && i < nr; i++)
		err = add_thread(target, tids[i]);
	return nr == -ENOMEM ? nr : err;
}

static int add_all_processes(struct stat_target *target)
{
	pid_t *pids;
	int nr = pt_list_processes(&target->arena, &pids), err = 0;

	for (int i = 0; !err && i < nr; i++)
		err = add_process(target, pids[i]);
	return nr < 0 ? nr : err;
}

static int add_listed(struct stat_target *target, const char *list, bool processes)
{
	char *rest = list ? pt_strdup(&target->arena, list) : NULL;
	int err = list && !rest ? -ENOMEM : 0;

	while (!err && rest) {
		int id;

		err = cli_parse_int(processes ? "--pid" : "--tid", pt_trim(strsep(&rest, ",")), 1,
				    INT_MAX, &id);
		if (err)
			break;
		if (!pt_sys_exists(NULL, "/proc/%d/stat", id))
			return pt_fail(-ESRCH, "there is no %s %d",
				       processes ? "process" : "thread", id);
		err = processes ? add_process(target, id) : add_thread(target, id);
		err = err ?: push(&target->awaited, &target->nr_awaited, id);
	}
	return err;
}

static int compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static int finish_threads(struct stat_target *target)
{
	int nr = 0;

	if (!target->tids)
		return pt_fail(-ESRCH, "the threads to count have ended");
	qsort(target->tids, target->counted.nr_tids, sizeof(pid_t), compare_ids);
	for (int i = 0; i < target->counted.nr_tids; i++)
		if (!nr || target->tids[i] != target->tids[nr - 1])
			target->tids[nr++] = target->tids[i];
	target->counted.nr_tids = nr;
	target->counted.tids = target->tids;
	return 0;
}

static int choose_cpus(struct stat_target *target, const char *list)
{
	struct pt_cpulist online;
	int err = pt_cpulist_online(&target->arena, target->root, &online);

	if (err)
		return err;
	target->counted.cpus = &target->cpus;
	target->cpus = online;
	if (list && strcmp(list, "all") != 0)
		err = pt_cpulist_parse(&target->arena, list, &target->cpus);
	if (!err && !target->cpus.nr)
		return pt_fail(-EINVAL, "the list of CPUs is empty");
	for (int i = 0; !err && i < target->cpus.nr; i++)
		if (!pt_cpulist_has(&online, target->cpus.cpus[i]))
			return pt_fail(-ENODEV, "CPU %d is offline or does not exist",
				       target->cpus.cpus[i]);
	return err;
}

/* perf counts the whole machine if no event could follow the command. */
static bool needs_whole_machine(const struct pt_plan *plan)
{
	const struct pt_event *event;
	bool any = false;

	pt_for_each(event, plan->events.items, plan->events.nr) {
		if (pt_event_is(event, PT_TYPE_TOOL, PT_TOOL_DURATION_TIME))
			continue;
		if (!event->nr_encodings || !event->encodings->pmu ||
		    !event->encodings->pmu->system_wide)
			return false;
		any = true;
	}
	return any;
}

static bool uses_cgroups(const struct pt_plan *plan)
{
	const struct pt_event *event;

	pt_for_each(event, plan->events.items, plan->events.nr)
		if (event->cgroup)
			return true;
	return false;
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
			  const struct pt_plan *plan)
{
	int err;

	if (options->pids || options->tids) {
		err = add_listed(target, options->pids, true);
		err = err ?: add_listed(target, options->tids, false);
		return err ?: finish_threads(target);
	}
	if (!plan->system_wide && !options->cpus && !needs_whole_machine(plan)) {
		target->is_workload = true;
		target->counted.tids = &target->workload_pid;
		target->counted.nr_tids = 1;
		target->counted.on_exec = !options->delay || target->counted.inherit;
		return 0;
	}
	if (options->aggregation != PT_AGGR_THREAD)
		return 0;
	if (options->cpus)
		return pt_fail(-EINVAL, "--per-thread cannot be used with -C");
	target->all_threads = true;
	return add_all_processes(target) ?: finish_threads(target);
}

int stat_target_init(struct stat_target *target, const struct stat_options *options,
		     const struct pt_plan *plan)
{
	bool by_cpu =
		options->aggregation != PT_AGGR_GLOBAL && options->aggregation != PT_AGGR_THREAD;
	int err;

	*target = (struct stat_target){
		.counted = { .inherit = !options->no_inherit, .no_scale = options->no_scale },
		.root = plan->catalog->root,
	};
	err = choose_threads(target, options, plan);
	if (!err && target->counted.nr_tids && uses_cgroups(plan))
		return pt_fail(-EINVAL, "cgroups are counted on whole CPUs: add -a or -C");
	if (!err && (by_cpu || !target->counted.nr_tids))
		err = choose_cpus(target, options->cpus);
	if (err)
		return err;
	target->title = make_title(target, options);
	return target->title ? 0 : -ENOMEM;
}

void stat_target_free(struct stat_target *target)
{
	free(target->tids);
	free(target->awaited);
	pt_arena_free(&target->arena);
}

static const char *thread_label(struct stat_target *target, pid_t tid)
{
	char comm[COMM_MAX];

	if (pt_sys_read(NULL, comm, sizeof(comm), "/proc/%d/comm", tid) < 0)
		comm[0] = '\0';
	return pt_sprintf(&target->arena, "%s-%d", comm, tid);
}

void stat_target_set_workload(struct stat_target *target, pid_t pid, const char *name)
{
	target->workload_pid = pid;
	if (target->is_workload && target->thread_scopes)
		target->thread_scopes->label =
			pt_sprintf(&target->arena, "%.15s-%d", basename(name), pid) ?: name;
}

static int thread_scopes(struct stat_target *target, struct pt_scope **scopes, int *scope_of)
{
	int nr = target->counted.nr_tids;

	for (int i = 0; i < nr; i++)
		scope_of[i] = i;
	*scopes = target->thread_scopes;
	if (*scopes)
		return nr;
	*scopes = pt_alloc(&target->arena, nr, sizeof(**scopes));
	for (int i = 0; *scopes && i < nr; i++) {
		(*scopes)[i].at = PT_NOWHERE;
		(*scopes)[i].label = thread_label(target, target->counted.tids[i]);
		if (!(*scopes)[i].label)
			return -ENOMEM;
	}
	target->thread_scopes = *scopes;
	return *scopes ? nr : -ENOMEM;
}

int stat_target_scopes(struct stat_target *target, enum pt_aggregation mode,
		       struct pt_scope **scopes, int **scope_of)
{
	int nr_places = pt_target_places(&target->counted), nr_cpus = target->cpus.nr ?: 1;
	struct pt_location *places = pt_alloc(&target->arena, nr_cpus, sizeof(*places));
	int nr_scopes;

	*scope_of = pt_alloc(&target->arena, nr_places, sizeof(**scope_of));
	if (!places || !*scope_of)
		return -ENOMEM;
	if (mode == PT_AGGR_THREAD)
		return thread_scopes(target, scopes, *scope_of);
	for (int i = 0; mode != PT_AGGR_GLOBAL && i < target->cpus.nr; i++)
		pt_locate_cpu(target->root, target->cpus.cpus[i], &places[i]);
	nr_scopes = pt_scopes_build(&target->arena, mode, places, nr_cpus, scopes, *scope_of);
	for (int i = nr_cpus; i < nr_places; i++)
		(*scope_of)[i] = (*scope_of)[i % nr_cpus];
	return nr_scopes;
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
