/* SPDX-License-Identifier: LGPL-2.1-only */
/* The part of libpfm4's interface that fills in a struct perf_event_attr. */
#ifndef __PFMLIB_PERF_EVENTS_H__
#define __PFMLIB_PERF_EVENTS_H__

#include "perf_event.h"
#include "pfmlib.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The argument of pfm_get_os_event_encoding() for PFM_OS_PERF_EVENT and PFM_OS_PERF_EVENT_EXT. */
typedef struct {
	struct perf_event_attr *attr; /* only what the event's name decides is changed */
	char **fstr; /* NULL, or where to put the event's full name, which the caller frees */
	size_t size;
	int idx;
	int cpu; /* from the attribute cpu=N, or -1 */
	int flags, pad0;
} pfm_perf_encode_arg_t;

#if __WORDSIZE == 64
#define PFM_PERF_ENCODE_ABI0 40
#else
#define PFM_PERF_ENCODE_ABI0 28
#endif

pfm_err_t pfm_get_perf_event_encoding(const char *text, int levels, struct perf_event_attr *attr,
				      char **full_name, int *index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* __PFMLIB_PERF_EVENTS_H__ */
