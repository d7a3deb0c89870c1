// SPDX-License-Identifier: LGPL-2.1-only
/* A set is a plan, a session and rows with one scope, behind one handle. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/set.h"
#include "rows/rows.h"

#define KNOWN_FLAGS (PMUTAB_RATIOS | PMUTAB_INHERIT | PMUTAB_START_ON_EXEC | PMUTAB_NO_USER_READS)

static int check_cpu(int cpu, uint64_t flags)
{
	struct pt_arena arena = { 0 };
	struct pt_cpulist online;
	int err;

	if (flags & (PMUTAB_INHERIT | PMUTAB_START_ON_EXEC))
		return pt_fail(-EINVAL, "a CPU has no children to follow and no exec to wait for");
	err = pt_cpulist_online(&arena, NULL, &online);
	if (!err && !pt_cpulist_has(&online, cpu))
		err = pt_fail(-ENODEV, "CPU %d is not online", cpu);
	pt_arena_free(&arena);
	return err;
}

static int choose_target(const struct pmutab_set_opts *opts, struct pmutab_session_opts *target)
{
	*target = (struct pmutab_session_opts){
		.size = sizeof(*target),
		.cpus = &opts->id,
		.threads = &opts->id,
		.processes = &opts->id,
		.nr_cpus = opts->target == PMUTAB_CPU,
		.nr_threads = opts->target == PMUTAB_THREAD,
		.nr_processes = opts->target == PMUTAB_PROCESS,
	};
	if (opts->flags & PMUTAB_INHERIT || target->nr_processes)
		target->flags |= PMUTAB_SESSION_INHERIT;
	if (opts->flags & PMUTAB_START_ON_EXEC)
		target->flags |= PMUTAB_SESSION_ON_EXEC;
	if (opts->id < 0)
		return pt_fail(-EINVAL, "%d is no thread, process or CPU", opts->id);
	if (opts->target > PMUTAB_CPU)
		return pt_fail(-EINVAL, "%u is not a kind of target", opts->target);
	return target->nr_cpus ? check_cpu(opts->id, opts->flags) : 0;
}

static int build_plan(const struct pmutab_set_opts *opts, struct pmutab_plan **plan)
{
	uint64_t flags = PMUTAB_REQUEST_ONE_GROUP;
	struct pmutab_request *request;
	char cpu[sizeof("2147483647")];
	int err = pmutab_request_new(&request);

	if (opts->flags & PMUTAB_RATIOS)
		flags |= PMUTAB_REQUEST_RATIOS;
	if (opts->target == PMUTAB_THREAD && (!opts->id || opts->id == pt_own_tid()) &&
	    !(opts->flags & (PMUTAB_INHERIT | PMUTAB_NO_USER_READS)))
		flags |= PMUTAB_REQUEST_USER_READS;
	if (!err && opts->events)
		err = pmutab_request_add(request, PMUTAB_EVENTS, opts->events);
	if (!err && opts->metrics)
		err = pmutab_request_add(request, PMUTAB_METRICS, opts->metrics);
	if (!err && opts->target == PMUTAB_CPU) {
		snprintf(cpu, sizeof(cpu), "%d", opts->id);
		err = pmutab_request_add(request, PMUTAB_CPUS, cpu);
	}
	err = err ?: pmutab_request_set(request, flags);
	err = err ?: pmutab_plan_build(opts->catalog, request, plan);
	pmutab_request_free(request);
	return err;
}

/* What another kind of core would count keeps its index, so it needs a state. */
static void mark_absent(struct pmutab_value *value)
{
	value->state = value->is_metric ? PMUTAB_UNDEFINED : PMUTAB_UNSUPPORTED;
	value->reason = "its PMU does not count on this target";
	value->value = NAN;
	value->coverage = 0;
}

static void update_values(struct pmutab_set *set)
{
	const struct pmutab_table *table = &set->rows->table;
	const struct pmutab_plan *plan = set->plan;
	struct pmutab_value *value = set->values;

	pmutab_session_fill(set->session, set->rows, PMUTAB_FILL_INTERVAL);
	for (int i = 0; i < plan->nr_evsels; i++)
		if (!plan->evsels[i].hidden && !pt_value_take_count(value++, &table->counts[i]))
			mark_absent(value - 1);
	for (int i = 0; i < plan->nr_metrics; i++, value++)
		if (!pt_value_take_metric(value, &table->values[i]))
			mark_absent(value);
}

static int build(struct pmutab_set *set, const struct pmutab_set_opts *opts)
{
	struct pmutab_session_opts target;
	int err = choose_target(opts, &target) ?: build_plan(opts, &set->plan);

	err = err ?: pmutab_session_new(set->plan, &target, &set->session);
	err = err ?: pmutab_session_open(set->session, 0, 0);
	err = err ?: pmutab_rows_new(set->plan, NULL, 1, &set->rows);
	if (err)
		return err;
	set->values =
		calloc(set->plan->nr_evsels + set->plan->nr_metrics + 1, sizeof(*set->values));
	if (!set->values)
		return pt_nomem();
	for (int i = 0; i < set->plan->nr_evsels + set->plan->nr_metrics; i++)
		if (i >= set->plan->nr_evsels || !set->plan->evsels[i].hidden)
			pt_rows_value(set->rows, 0, i, &set->values[set->nr_values++]);
	update_values(set);
	/* This starts only what cannot wait for an exec. */
	return opts->flags & PMUTAB_START_ON_EXEC ? pmutab_session_start(set->session) : 0;
}

int pmutab_set_open(const struct pmutab_set_opts *user_opts, struct pmutab_set **set)
{
	struct pmutab_set_opts opts;
	struct pmutab_set *fresh;
	int err = pt_copy_opts(&opts, sizeof(opts), user_opts);

	*set = NULL;
	if (err)
		return err;
	if (!opts.events && !opts.metrics)
		return pt_fail(-EINVAL, "a set needs events or metrics");
	if (opts.flags & ~(uint64_t)KNOWN_FLAGS)
		return pt_fail(-EINVAL, "a flag is set that is newer than this library");
	fresh = calloc(1, sizeof(*fresh));
	if (!fresh)
		return pt_nomem();
	err = build(fresh, &opts);
	if (err)
		pmutab_set_close(fresh);
	else
		*set = fresh;
	return err;
}

void pmutab_set_close(struct pmutab_set *set)
{
	if (!set)
		return;
	pmutab_rows_free(set->rows);
	pmutab_session_free(set->session);
	pmutab_plan_free(set->plan);
	free(set->values);
	free(set);
}

int pmutab_set_start(struct pmutab_set *set)
{
	return pmutab_session_start(set->session);
}

int pmutab_set_stop(struct pmutab_set *set)
{
	return pmutab_session_stop(set->session);
}

/* The kernel's own reset leaves the times running on, and they are needed for scaling. */
int pmutab_set_reset(struct pmutab_set *set)
{
	int err = pt_session_check_owner(set->session) ?: pmutab_session_read(set->session);

	if (!err)
		pmutab_session_mark(set->session);
	return err;
}

int pmutab_set_read(struct pmutab_set *set)
{
	int err = pmutab_session_read(set->session);

	if (err)
		return err;
	update_values(set);
	return set->nr_values;
}

const struct pmutab_value *pmutab_set_value(const struct pmutab_set *set, int index)
{
	return index >= 0 && index < set->nr_values ? &set->values[index] : NULL;
}

int pmutab_set_was_read_in_user_space(const struct pmutab_set *set)
{
	return set->session->in_user_space;
}
