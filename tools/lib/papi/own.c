// SPDX-License-Identifier: LGPL-2.1-only
#include "eventset.h"
#include "own.h"

per_thread struct own_counters own;

static pthread_key_t thread_end;

static void on_thread_end(void *unused)
{
	stop_own_counters(NULL);
}

static void create_key(void)
{
	pthread_key_create(&thread_end, on_thread_end);
}

int start_own_counters(const void *user, const char *names, bool multiplex)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct target target = OWN_THREAD;
	int err = PAPI_library_init(PAPI_VER_CURRENT);

	if (err < 0)
		return err;
	if (thread_runs_eventset())
		return explain(PAPI_EISRUN, "the thread is counting with an event set");
	pthread_once(&once, create_key);
	pthread_setspecific(thread_end, &own);
	stop_own_counters(NULL);
	target.domain = library.domain;
	target.multiplex = multiplex;
	err = counters_plan(&own.counters, names, &target) ?: counters_start(&own.counters);
	if (err)
		counters_free(&own.counters);
	else
		own.user = user;
	return err;
}

int stop_own_counters(const void *user)
{
	if (!own.user || (user && own.user != user))
		return PAPI_ENOEVNT;
	counters_free(&own.counters);
	own.user = NULL;
	return PAPI_OK;
}
