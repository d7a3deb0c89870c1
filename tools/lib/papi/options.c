// SPDX-License-Identifier: LGPL-2.1-only
/* The options of the library and of an event set. */
#include <string.h>
#include <sys/time.h>

#include "events.h"
#include "eventset.h"

#define USER_AND_KERNEL (PAPI_DOM_USER | PAPI_DOM_KERNEL)

/* Gives the domain as it will be counted, or an error. */
static int check_domain(int domain)
{
	if (domain < PAPI_DOM_MIN || domain > PAPI_DOM_MAX)
		return PAPI_EINVAL;
	if (domain & ~USER_AND_KERNEL && (domain & USER_AND_KERNEL) != USER_AND_KERNEL)
		return explain(PAPI_EINVAL_DOM, "pmutab counts user space, the kernel, or all");
	lock();
	/* Else a plan for all levels would settle for user space. */
	if (domain & PAPI_DOM_KERNEL && can_count("page-faults:k"))
		return unlock(
			explain(PAPI_EPERM, "counting the kernel needs perf_event_paranoid=1"));
	return unlock(domain & USER_AND_KERNEL);
}

static int check_granularity(int granularity)
{
	if (granularity != PAPI_GRN_THR && granularity != PAPI_GRN_SYS)
		return explain(PAPI_EINVAL, "the granularities are PAPI_GRN_THR and PAPI_GRN_SYS");
	return granularity;
}

static int store(int *setting, int checked)
{
	if (checked < 0)
		return checked;
	*setting = checked;
	return PAPI_OK;
}

/* Whether the kernel lets us count this thread or CPU at all. */
static int check_target(const struct target *target)
{
	struct target in_user_space = *target;
	struct counters trial = { 0 };
	int err;

	in_user_space.domain = PAPI_DOM_USER;
	err = counters_plan(&trial, "page-faults", &in_user_space) ?: counters_start(&trial);
	if (!err && pmutab_session_read_counts(trial.session, NULL, 0) > PMUTAB_SUSPECT)
		err = PAPI_ENOEVNT;
	counters_free(&trial);
	if (err == PAPI_ENOEVNT)
		return explain(PAPI_EPERM, "the kernel refuses to count that thread or CPU");
	return err;
}

static int change_eventset(struct eventset *set, int option, const PAPI_option_t *value)
{
	switch (option) {
	case PAPI_DOMAIN:
		return store(&set->target.domain, check_domain(value->domain.domain));
	case PAPI_GRANUL:
		return store(&set->granularity, check_granularity(value->granularity.granularity));
	case PAPI_INHERIT:
		set->target.inherit = value->inherit.inherit;
		return PAPI_OK;
	case PAPI_MULTIPLEX:
		if (set->target.multiplex && set->nr_members)
			return explain(PAPI_EINVAL, "the event set is multiplexed already");
		set->target.multiplex = true;
		return PAPI_OK;
	case PAPI_DETACH:
		if (!set->target.tid)
			return explain(PAPI_EINVAL, "the event set is not attached");
		set->target.tid = 0;
		return PAPI_OK;
	default:
		if (set->target.tid || set->cpu_attached)
			return explain(PAPI_EINVAL, "the event set is attached already");
		set->cpu_attached = option == PAPI_CPU_ATTACH;
		if (set->cpu_attached ? value->cpu.cpu_num > INT_MAX : value->attach.tid > INT_MAX)
			return PAPI_EINVAL;
		set->target.cpu = set->cpu_attached ? (int)value->cpu.cpu_num : -1;
		set->target.tid = set->cpu_attached ? 0 : (pid_t)value->attach.tid;
		return check_target(&set->target);
	}
}

static int set_eventset_option(int handle, int option, const PAPI_option_t *value)
{
	struct eventset *set, before;
	int err = find_stopped(handle, &set);

	if (err)
		return err;
	if (!set->has_component)
		return explain(PAPI_ENOCMP, "add an event or assign a component first");
	before = *set;
	err = change_eventset(set, option, value) ?: plan_eventset(set);
	if (err) {
		set->target = before.target;
		set->granularity = before.granularity;
		set->cpu_attached = before.cpu_attached;
	}
	return err;
}

static int set_timer(PAPI_itimer_option_t timer)
{
	if (timer.ns < 0 || timer.itimer_num < ITIMER_REAL || timer.itimer_num > ITIMER_PROF)
		return PAPI_EINVAL;
	library.timer.itimer_num = timer.itimer_num;
	library.timer.ns = timer.ns ?: library.timer.ns;
	return PAPI_OK;
}

static int set_option(int option, const PAPI_option_t *value)
{
	switch (option) {
	case PAPI_DEBUG:
		library.debug.handler = value->debug.handler;
		return PAPI_set_debug(value->debug.level);
	case PAPI_DEFDOM:
		if (value->defdomain.def_cidx)
			return PAPI_ENOCMP;
		return store(&library.domain, check_domain(value->defdomain.domain));
	case PAPI_DEFGRN:
		if (value->defgranularity.def_cidx)
			return PAPI_ENOCMP;
		return store(&library.granularity,
			     check_granularity(value->defgranularity.granularity));
	case PAPI_DEF_ITIMER:
		return set_timer(value->itimer);
	case PAPI_DEF_ITIMER_NS:
		return set_timer(
			(PAPI_itimer_option_t){ library.timer.itimer_num, 0, value->itimer.ns });
	case PAPI_DEF_MPX_NS:
		return set_timer(
			(PAPI_itimer_option_t){ library.timer.itimer_num, 0, value->multiplex.ns });
	case PAPI_DOMAIN:
	case PAPI_GRANUL:
		return set_eventset_option(value->domain.eventset, option, value);
	case PAPI_ATTACH:
	case PAPI_DETACH:
	case PAPI_CPU_ATTACH:
	case PAPI_INHERIT:
	case PAPI_MULTIPLEX:
		/* Each of their structs starts with the event set. */
		return set_eventset_option(value->attach.eventset, option, value);
	case PAPI_DATA_ADDRESS:
	case PAPI_INSTR_ADDRESS:
	case PAPI_USER_EVENTS_FILE:
		return PAPI_ENOSUPP;
	default:
		return PAPI_EINVAL;
	}
}

int PAPI_set_opt(int option, PAPI_option_t *value)
{
	if (option != PAPI_DEBUG && !library.level)
		return report(PAPI_ENOINIT);
	return report(value ? set_option(option, value) : PAPI_EINVAL);
}

static int get_eventset_option(int option, PAPI_option_t *value)
{
	bool second = option == PAPI_DOMAIN || option == PAPI_GRANUL;
	const struct eventset *set =
		find_eventset(second ? value->domain.eventset : value->attach.eventset);

	if (!set)
		return PAPI_ENOEVST;
	switch (option) {
	case PAPI_DOMAIN:
		value->domain.domain = set->target.domain;
		return PAPI_OK;
	case PAPI_GRANUL:
		value->granularity.granularity = set->granularity;
		return PAPI_OK;
	case PAPI_INHERIT:
		value->inherit.inherit = set->target.inherit;
		return PAPI_OK;
	case PAPI_MULTIPLEX:
		value->multiplex.ns = library.timer.ns;
		value->multiplex.flags = PAPI_MULTIPLEX_DEFAULT;
		return set->target.multiplex;
	case PAPI_CPU_ATTACH:
		value->cpu.cpu_num = set->cpu_attached ? set->target.cpu : 0;
		return set->cpu_attached;
	default:
		value->attach.tid = set->target.tid;
		return (option == PAPI_ATTACH) == !!set->target.tid;
	}
}

/* The options that fill in @value. */
static int get_struct(int option, PAPI_option_t *value)
{
	switch (option) {
	case PAPI_DEBUG:
		value->debug = library.debug;
		return PAPI_OK;
	case PAPI_DEF_ITIMER:
	case PAPI_DEF_ITIMER_NS:
		value->itimer = library.timer;
		return PAPI_OK;
	case PAPI_DEF_MPX_NS:
		value->multiplex.ns = library.timer.ns;
		return PAPI_OK;
	case PAPI_PRELOAD:
		value->preload = (PAPI_preload_info_t){ "LD_PRELOAD", ' ', "LD_LIBRARY_PATH", ':' };
		return PAPI_OK;
	case PAPI_HWINFO:
		value->hw_info = (PAPI_hw_info_t *)machine();
		return PAPI_OK;
	case PAPI_EXEINFO:
		value->exe_info = (PAPI_exe_info_t *)PAPI_get_executable_info();
		return PAPI_OK;
	case PAPI_SHLIBINFO:
		value->shlib_info = (PAPI_shlib_info_t *)PAPI_get_shared_lib_info();
		return value->shlib_info ? PAPI_OK : PAPI_ENOMEM;
	case PAPI_COMPONENTINFO:
		value->cmp_info = (PAPI_component_info_t *)PAPI_get_component_info(0);
		return PAPI_OK;
	case PAPI_DOMAIN:
	case PAPI_GRANUL:
	case PAPI_ATTACH:
	case PAPI_DETACH:
	case PAPI_CPU_ATTACH:
	case PAPI_INHERIT:
	case PAPI_MULTIPLEX:
		return get_eventset_option(option, value);
	default:
		return PAPI_EINVAL;
	}
}

int PAPI_get_opt(int option, PAPI_option_t *value)
{
	if (option == PAPI_LIB_VERSION)
		return PAPI_VERSION;
	if (option != PAPI_DEBUG && !library.level)
		return report(PAPI_ENOINIT);
	switch (option) {
	case PAPI_CLOCKRATE:
		return machine()->cpu_max_mhz;
	case PAPI_MAX_CPUS:
		return machine()->ncpu;
	case PAPI_MAX_HWCTRS:
		return PAPI_get_component_info(0)->num_cntrs;
	case PAPI_MAX_MPX_CTRS:
		return MAX_EVENTS;
	case PAPI_DEFDOM:
		return library.domain;
	case PAPI_DEFGRN:
		return library.granularity;
	default:
		return report(value ? get_struct(option, value) : PAPI_EINVAL);
	}
}

int PAPI_get_cmp_opt(int option, PAPI_option_t *value, int component)
{
	return component ? report(PAPI_ECMP) : PAPI_get_opt(option, value);
}

int PAPI_attach(int handle, unsigned long tid)
{
	return PAPI_set_opt(PAPI_ATTACH, &(PAPI_option_t){ .attach = { handle, tid } });
}

int PAPI_detach(int handle)
{
	return PAPI_set_opt(PAPI_DETACH, &(PAPI_option_t){ .attach = { handle } });
}

int PAPI_set_multiplex(int handle)
{
	return PAPI_set_opt(PAPI_MULTIPLEX, &(PAPI_option_t){ .multiplex = { handle } });
}

int PAPI_get_multiplex(int handle)
{
	return PAPI_get_opt(PAPI_MULTIPLEX, &(PAPI_option_t){ .multiplex = { handle } }) > 0;
}

int PAPI_set_cmp_domain(int domain, int component)
{
	return PAPI_set_opt(PAPI_DEFDOM, &(PAPI_option_t){ .defdomain = { component, 0, domain } });
}

int PAPI_set_domain(int domain)
{
	return PAPI_set_cmp_domain(domain, 0);
}

int PAPI_set_cmp_granularity(int granularity, int component)
{
	PAPI_option_t value = { .defgranularity = { component, 0, granularity } };

	return PAPI_set_opt(PAPI_DEFGRN, &value);
}

int PAPI_set_granularity(int granularity)
{
	return PAPI_set_cmp_granularity(granularity, 0);
}
