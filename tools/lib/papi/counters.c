// SPDX-License-Identifier: LGPL-2.1-only
#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

#include "counters.h"

/* Programs make and destroy sets in loops, and a new catalog would read sysfs again each time. */
static struct pmutab_catalog *spare;

static struct pmutab_catalog *swap_spare(struct pmutab_catalog *catalog)
{
	return __atomic_exchange_n(&spare, catalog, __ATOMIC_ACQ_REL);
}

void forget_spare_catalog(void)
{
	pmutab_catalog_close(swap_spare(NULL));
}

static int find_catalog(struct counters *counters)
{
	if (!counters->catalog)
		counters->catalog = swap_spare(NULL);
	return counters->catalog ? 0 : pmutab_catalog_open(NULL, &counters->catalog);
}

static uint64_t request_flags(const struct target *target)
{
	uint64_t flags = target->multiplex ? 0 : PMUTAB_REQUEST_ONE_GROUP;

	if (!(target->domain & PAPI_DOM_KERNEL))
		flags |= PMUTAB_REQUEST_USER;
	if (!(target->domain & PAPI_DOM_USER))
		flags |= PMUTAB_REQUEST_KERNEL;
	if (!target->tid && target->cpu < 0 && !target->inherit)
		flags |= PMUTAB_REQUEST_USER_READS;
	return flags;
}

/* The catalog reads a name such as L1D or RETIRED_OPS:e as perf does, and PAPI means another event. */
static const char *why_ambiguous(const struct pmutab_plan *plan, int index)
{
	const char *name = pmutab_plan_info(plan)->events[index]->name;
	struct perf_event_attr attr;

	if (*name <= '9' || strchr(name, '/') || strlen(strchrnul(name, ':')) > 3 ||
	    pmutab_plan_attr(plan, index, 0, &attr, sizeof(attr)) < 0)
		return NULL;
	if (attr.type == PERF_TYPE_HW_CACHE && !strpbrk(name, "-_"))
		return "the event needs a unit mask";
	return attr.exclusive || attr.exclude_idle ? "write the modifier as e=1 or i=1" : NULL;
}

/* pmutab gives a state to what it cannot count exactly, where PAPI refuses to count it. */
static int check_plan(const struct pmutab_plan *built, const struct target *target)
{
	const struct pmutab_plan_info *plan = pmutab_plan_info(built);

	for (int i = 0; i < plan->nr_events; i++) {
		const char *reason = plan->events[i]->unsupported ?: why_ambiguous(built, i);

		if (reason)
			return explain(PAPI_ENOEVNT, reason);
	}
	for (int i = 0; i < plan->nr_events; i++) {
		if (plan->events[i]->uncore && target->cpu < 0)
			return explain(PAPI_ECOMBO, "an uncore event needs PAPI_CPU_ATTACH");
		if (plan->events[i]->split && !target->multiplex)
			return explain(PAPI_ECNFLCT, "PAPI_set_multiplex() lets them take turns");
	}
	return PAPI_OK;
}

static int build_plan(struct pmutab_catalog *catalog, const char *names,
		      const struct target *target, struct pmutab_plan **plan)
{
	struct pmutab_request *request = NULL;
	char cpu[16];
	int err;

	*plan = NULL;
	if (library.disabled)
		return PAPI_ECMP_DISABLED;
	snprintf(cpu, sizeof(cpu), "%d", target->cpu);
	err = pmutab_request_new(&request);
	err = err ?: pmutab_request_add(request, PMUTAB_EVENTS, names);
	err = err ?: pmutab_request_set(request, request_flags(target));
	if (!err && target->cpu >= 0)
		err = pmutab_request_add(request, PMUTAB_CPUS, cpu);
	err = err ?: pmutab_plan_build(catalog, request, plan);
	pmutab_request_free(request);
	return err ? from_errno(err) : check_plan(*plan, target);
}

int counters_try(struct pmutab_catalog *catalog, const char *names, const struct target *target)
{
	struct pmutab_plan *plan;
	int err = build_plan(catalog, names, target, &plan);

	pmutab_plan_free(plan);
	return err;
}

int counters_plan(struct counters *counters, const char *names, const struct target *target)
{
	struct pmutab_session_opts opts = {
		.size = sizeof(opts),
		.threads = &target->tid,
		.nr_threads = target->cpu < 0,
		.flags = target->inherit && target->cpu < 0 ? PMUTAB_SESSION_INHERIT : 0,
	};
	struct pmutab_session *session;
	struct pmutab_plan *plan;
	int err = find_catalog(counters);

	if (err)
		return from_errno(err);
	err = build_plan(counters->catalog, names, target, &plan);
	if (!err) {
		err = pmutab_session_new(plan, &opts, &session);
		err = err ? from_errno(err) : PAPI_OK;
	}
	if (err) {
		pmutab_plan_free(plan);
		return err;
	}
	counters_clear(counters);
	counters->plan = plan;
	counters->session = session;
	counters->multiplex = target->multiplex;
	return PAPI_OK;
}

void counters_clear(struct counters *counters)
{
	pmutab_session_free(counters->session);
	pmutab_plan_free(counters->plan);
	*counters = (struct counters){ .catalog = counters->catalog };
}

void counters_free(struct counters *counters)
{
	counters_clear(counters);
	if (counters->catalog)
		pmutab_catalog_close(swap_spare(counters->catalog));
	counters->catalog = NULL;
}

int counters_start(struct counters *counters)
{
	int result = pmutab_session_read_counts(counters->session, NULL, PMUTAB_COUNTS_MARK);

	if (result >= 0)
		result = pmutab_session_start(counters->session);
	return result < 0 ? from_errno(result) : PAPI_OK;
}

/*
 * PAPI has no way to mark a value, and many programs ignore what a read returns. So a doubtful
 * count brings a warning, and a missing one a warning and an error.
 */
int counters_trouble(const struct counters *counters, int result)
{
	static const char *const kinds[] = { "an estimate", "suspect", "missing, and given as 0" };
	static bool warned[ARRAY_SIZE(kinds)];
	int kind = MIN(result, PMUTAB_NOT_COUNTED) - PMUTAB_SCALED;

	if (result < 0)
		return from_errno(result);
	if (counters->multiplex && result == PMUTAB_SCALED)
		return PAPI_OK;
	if (!__atomic_exchange_n(&warned[kind], true, __ATOMIC_RELAXED))
		complain("PAPI warning: a count is %s: %s", kinds[kind], pmutab_error());
	/* As in PAPI, a multiplexed event may be read before it has had its first turn. */
	if (result <= PMUTAB_SUSPECT || (counters->multiplex && result != PMUTAB_UNSUPPORTED))
		return PAPI_OK;
	return explain(PAPI_ECLOST, pmutab_error());
}
