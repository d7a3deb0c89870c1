/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * For a program that counts itself at a fine grain: plain integers with no rows, and a signal
 * every so many events. Events are numbered as in the request; hidden ones have no number.
 */
#ifndef PMUTAB_DIRECT_H
#define PMUTAB_DIRECT_H

#include <pmutab/session.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pmutab_counts_flags {
	PMUTAB_COUNTS_MARK = 1 << 0, /* start the next interval at this read */
};

/*
 * Reads each event's count since the mark, summed over the session, scaled for multiplexing, and
 * before its own scale. Gives the worst enum pmutab_state among them, with its reason in
 * pmutab_error(). A missing count is 0. @counts may be NULL. Opens pass 0 if none is open.
 *
 * After the first call, a signal handler may make it. It may get -EBUSY if it interrupts another.
 */
PMUTAB_API int pmutab_session_read_counts(struct pmutab_session *session, long long *counts,
					  unsigned int flags);

/*
 * Has @signal sent to the calling thread each time that @event has counted @period more; with a
 * @period of 0, no longer. It opens the counters afresh, stopped. A session has one such signal.
 */
PMUTAB_API int pmutab_session_interrupt(struct pmutab_session *session, int event, uint64_t period,
					int signal);

/* In the signal's handler: the event that siginfo_t's si_fd stands for, or -ENOENT. */
PMUTAB_API int pmutab_session_interrupter(const struct pmutab_session *session, int fd);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_DIRECT_H */
