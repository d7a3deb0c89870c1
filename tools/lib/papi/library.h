/* SPDX-License-Identifier: LGPL-2.1-only */
/* What all files of the PAPI layer share. */
#ifndef PAPI_LIBRARY_H
#define PAPI_LIBRARY_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include <pmutab/pmutab.h>

#include "include/papi.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define copy_text(array, text) snprintf(array, sizeof(array), "%s", text)

/* A signal handler may use these, so their first use must not allocate. */
#define per_thread __thread __attribute__((__tls_model__("initial-exec")))

/* The one component, and its limit for an event set. */
#define COMPONENT_NAME "perf_event"
#define MAX_EVENTS 384

#define OVERFLOW_SIGNAL (SIGRTMIN + 2)

struct library {
	pthread_mutex_t lock; /* recursive; guards every table that threads share */
	int level; /* for PAPI_is_initialized() */
	bool disabled; /* by PAPI_disable_component() */
	int domain, granularity; /* of new event sets */
	PAPI_debug_option_t debug;
	PAPI_itimer_option_t timer; /* for overflows in software */
};

extern struct library library;

static inline void lock(void)
{
	pthread_mutex_lock(&library.lock);
}

/* Gives @result. */
static inline int unlock(int result)
{
	pthread_mutex_unlock(&library.lock);
	return result;
}

/* Each public function passes an error through these, for PAPI_perror() and the debug handler. */
__attribute__((__cold__)) void note_error(int code);

static inline int report(int result)
{
	if (unlikely(result < 0))
		note_error(result);
	return result;
}

/* What PAPI's code cannot say, to be printed with it. */
void keep_reason(int code, const char *reason);
const char *last_reason(void);

static inline int explain(int code, const char *reason)
{
	keep_reason(code, reason);
	return code;
}

/* A line on standard error, without control characters. A signal handler may call it. */
__attribute__((__format__(printf, 1, 2))) void complain(const char *format, ...);

/* The PAPI code for a failed call of libpmutab. */
int from_errno(int err);

/* Each file's part in PAPI_shutdown(), and in a forked child. */
void forget_events(void);
void forget_eventsets(void);
void forget_threads(void);
void forget_libraries(void);
void eventsets_after_fork(void);
void threads_after_fork(void);

/* Registers the calling thread, if it is new. */
int register_thread(void);

/* What PAPI_get_hardware_info() gives, even before PAPI_library_init(). */
const PAPI_hw_info_t *machine(void);

/* The value after "KEY:" in a file such as /proc/cpuinfo, or with no @key its first line. */
bool read_field(const char *path, const char *key, char *text, size_t size);
/* The same as a number, which may end in K or M; or 0. */
long long read_number(const char *path, const char *key);

#endif /* PAPI_LIBRARY_H */
