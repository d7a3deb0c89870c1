// SPDX-License-Identifier: LGPL-2.1-only
/* Starting and ending the library, and its errors. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "own.h"
#include "regions.h"

static int print_error(int code);

struct library library = {
	.debug = { PAPI_QUIET, print_error },
};

static __thread struct {
	int code, explained;
	char reason[256];
} last_error;

static __attribute__((__constructor__)) void make_lock(void)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&library.lock, &kind);
}

static void after_fork_in_parent(void)
{
	unlock(0);
}

static void after_fork_in_child(void)
{
	make_lock();
	eventsets_after_fork();
	threads_after_fork();
	stop_own_counters(NULL);
	regions_after_fork();
}

/* Nothing is read or opened before a call needs it. */
int PAPI_library_init(int version)
{
	static bool watching_forks;

	if (version != PAPI_VER_CURRENT)
		return report(
			explain(PAPI_EINVAL, "the program was built for another PAPI than 7.0"));
	lock();
	if (library.level)
		return unlock(PAPI_VER_CURRENT);
	if (!watching_forks && pthread_atfork(lock, after_fork_in_parent, after_fork_in_child))
		return report(unlock(PAPI_ENOMEM));
	watching_forks = true;
	library.domain = PAPI_DOM_USER;
	library.granularity = PAPI_GRN_THR;
	library.timer = (PAPI_itimer_option_t){ ITIMER_PROF, OVERFLOW_SIGNAL, 1000000 };
	if (getenv("PAPI_VERBOSE"))
		library.debug.level = PAPI_VERB_ECONT;
	library.level = PAPI_LOW_LEVEL_INITED;
	return report(unlock(register_thread() ?: (int)PAPI_VER_CURRENT));
}

int PAPI_is_initialized(void)
{
	return library.level;
}

void PAPI_shutdown(void)
{
	lock();
	stop_own_counters(NULL);
	forget_eventsets();
	forget_events();
	forget_threads();
	forget_libraries();
	library.level = PAPI_NOT_INITED;
	unlock(0);
}

/* The kernel multiplexes, and needs no preparation. */
int PAPI_multiplex_init(void)
{
	return PAPI_OK;
}

int PAPI_set_debug(int level)
{
	if (level < PAPI_QUIET || level > PAPI_VERB_ESTOP)
		return report(PAPI_EINVAL);
	library.debug.level = level;
	return PAPI_OK;
}

char *PAPI_strerror(int code)
{
	static const char *const messages[PAPI_NUM_ERRORS] = {
		[PAPI_OK] = "No error",
		[-PAPI_EINVAL] = "An argument is invalid",
		[-PAPI_ENOMEM] = "Out of memory",
		[-PAPI_ESYS] = "A system call failed",
		[-PAPI_ECMP] = "The component cannot do that",
		[-PAPI_ECLOST] = "The counters were lost or never ran",
		[-PAPI_EBUG] = "The library has a fault",
		[-PAPI_ENOEVNT] = "This machine has no such event",
		[-PAPI_ECNFLCT] = "The events do not fit on the counters together",
		[-PAPI_ENOTRUN] = "The event set is not running",
		[-PAPI_EISRUN] = "An event set is running",
		[-PAPI_ENOEVST] = "There is no such event set",
		[-PAPI_ENOTPRESET] = "The code is not that of a preset",
		[-PAPI_ENOCNTR] = "The machine has no performance counters",
		[-PAPI_EMISC] = "An earlier error prevents this",
		[-PAPI_EPERM] = "Permission denied",
		[-PAPI_ENOINIT] = "PAPI_library_init() has not been called",
		[-PAPI_ENOCMP] = "There is no such component, or the event set has none yet",
		[-PAPI_ENOSUPP] = "That is not supported",
		[-PAPI_ENOIMPL] = "That is not implemented",
		[-PAPI_EBUF] = "The buffer is too small",
		[-PAPI_EINVAL_DOM] = "That domain cannot be counted",
		[-PAPI_EATTR] = "The event has a wrong or missing attribute",
		[-PAPI_ECOUNT] = "There are too many events or attributes",
		[-PAPI_ECOMBO] = "Those features cannot be combined",
		[-PAPI_ECMP_DISABLED] = "The event's component is disabled",
		[-PAPI_EDELAY_INIT] = "The component starts when it is first used",
		[-PAPI_EMULPASS] = "The event needs several passes",
	};

	return code <= 0 && code > -PAPI_NUM_ERRORS ? (char *)messages[-code] : NULL;
}

void complain(const char *format, ...)
{
	char line[PAPI_HUGE_STR_LEN], *end;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	for (end = line; *end; end++)
		if ((unsigned char)*end < ' ' || *end == '\177')
			*end = '?';
	*end++ = '\n';
	while (write(STDERR_FILENO, line, end - line) < 0 && errno == EINTR)
		continue;
}

void PAPI_perror(const char *prefix)
{
	bool explained = last_error.code && *last_error.reason;

	complain("%s%s%s%s%s", prefix ?: "", prefix && *prefix ? ": " : "",
		 PAPI_strerror(last_error.code), explained ? ": " : "",
		 explained ? last_error.reason : "");
}

static int print_error(int code)
{
	if (library.debug.level != PAPI_QUIET)
		PAPI_perror("PAPI error");
	if (library.debug.level == PAPI_VERB_ESTOP)
		exit(-code);
	return code;
}

void note_error(int code)
{
	if (last_error.explained != code)
		*last_error.reason = '\0';
	last_error.code = code;
	last_error.explained = 0;
	if (library.debug.level != PAPI_QUIET && library.debug.handler)
		library.debug.handler(code);
}

void keep_reason(int code, const char *reason)
{
	last_error.explained = code;
	copy_text(last_error.reason, reason);
}

const char *last_reason(void)
{
	return last_error.reason;
}

int from_errno(int err)
{
	int code = PAPI_ESYS;

	if (err == -ENOMEM)
		code = PAPI_ENOMEM;
	else if (err == -EACCES || err == -EPERM)
		code = PAPI_EPERM;
	else if (err == -ENOENT || err == -EOPNOTSUPP)
		code = PAPI_ENOEVNT;
	else if (err == -EINVAL || err == -ERANGE || err == -ESRCH || err == -ENODEV)
		code = PAPI_EINVAL;
	explain(code, pmutab_error());
	errno = -err;
	return code;
}
