/* SPDX-License-Identifier: LGPL-2.1-only */
/* LIKWID's markers, as pmutab's regions. The macros do nothing unless LIKWID_PERFMON is defined. */
#ifndef PMUTAB_LIKWID_MARKER_H
#define PMUTAB_LIKWID_MARKER_H

#ifdef LIKWID_PERFMON
#include "likwid.h"
#define PMUTAB_LIKWID_CALL(call) call
#else
#define PMUTAB_LIKWID_CALL(call)
#endif

#define LIKWID_MARKER_INIT PMUTAB_LIKWID_CALL(likwid_markerInit())
#define LIKWID_MARKER_THREADINIT PMUTAB_LIKWID_CALL(likwid_markerThreadInit())
#define LIKWID_MARKER_REGISTER(tag) PMUTAB_LIKWID_CALL(likwid_markerRegisterRegion(tag))
#define LIKWID_MARKER_START(tag) PMUTAB_LIKWID_CALL(likwid_markerStartRegion(tag))
#define LIKWID_MARKER_STOP(tag) PMUTAB_LIKWID_CALL(likwid_markerStopRegion(tag))
#define LIKWID_MARKER_GET(tag, nr_events, events, seconds, calls) \
	PMUTAB_LIKWID_CALL(likwid_markerGetRegion(tag, nr_events, events, seconds, calls))
#define LIKWID_MARKER_RESET(tag) PMUTAB_LIKWID_CALL(likwid_markerResetRegion(tag))
#define LIKWID_MARKER_SWITCH PMUTAB_LIKWID_CALL(likwid_markerNextGroup())
#define LIKWID_MARKER_CLOSE PMUTAB_LIKWID_CALL(likwid_markerClose())

#endif /* PMUTAB_LIKWID_MARKER_H */
