/* SPDX-License-Identifier: LGPL-2.1-only */
/* What every file needs: integer types, a few macros and error reporting. */
#ifndef PT_BASE_H
#define PT_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <pmutab/pmutab.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#ifndef __printf
#define __printf(string, first) __attribute__((__format__(printf, string, first)))
#endif

#define PT_MAX_EVENTS 16384

#define PT_NSEC_PER_MSEC UINT64_C(1000000)
#define PT_NSEC_PER_SEC UINT64_C(1000000000)

#define pt_unlikely(condition) __builtin_expect(!!(condition), 0)
#define pt_for_each(item, array, nr) for (item = (array); item && item < (array) + (nr); item++)

__printf(1, 2) void pt_set_error(const char *fmt, ...);
__printf(1, 2) void pt_prefix_error(const char *fmt, ...);
__printf(1, 2) void pt_set_errno_error(const char *fmt, ...);

static inline int pt_negative_errno(void)
{
	int err = -errno;

	return err < 0 ? err : -EIO;
}

/* Each leaves a message for pmutab_error() and gives a negative errno to return. */
#define pt_fail(err, ...) (pt_set_error(__VA_ARGS__), (err))
/* "MESSAGE: what errno says" */
#define pt_fail_errno(...) (pt_set_errno_error(__VA_ARGS__), pt_negative_errno())
/* "MESSAGE: the message so far" */
#define pt_fail_within(err, ...) (pt_prefix_error(__VA_ARGS__), (err))
#define pt_nomem() pt_fail(-ENOMEM, "out of memory")

/* Copies a caller's size-first struct, which may be NULL, older or newer than ours. */
int pt_copy_opts(void *ours, size_t our_size, const void *theirs);

#endif /* PT_BASE_H */
