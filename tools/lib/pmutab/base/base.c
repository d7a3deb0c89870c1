// SPDX-License-Identifier: LGPL-2.1-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/base.h"

#define MESSAGE_MAX 1024

static __thread char message[MESSAGE_MAX];

const char *pmutab_error(void)
{
	return message;
}

/* Works on a copy, because the arguments may point into the current message. */
static __printf(1, 0) void set_message(const char *fmt, va_list args, const char *cause)
{
	char text[MESSAGE_MAX];
	int saved_errno = errno;
	int len = vsnprintf(text, sizeof(text), fmt, args);

	if (cause && len >= 0 && len < MESSAGE_MAX)
		snprintf(text + len, sizeof(text) - len, ": %.*s", MESSAGE_MAX - 3, cause);
	memcpy(message, text, strlen(text) + 1);
	errno = saved_errno;
}

void pt_set_error(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	set_message(fmt, args, NULL);
	va_end(args);
}

void pt_prefix_error(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	set_message(fmt, args, message);
	va_end(args);
}

void pt_set_errno_error(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	set_message(fmt, args, strerrordesc_np(errno));
	va_end(args);
}

int pt_copy_opts(void *ours, size_t our_size, const void *theirs)
{
	const char *bytes = theirs;
	size_t size;

	memset(ours, 0, our_size);
	if (!theirs)
		return 0;
	memcpy(&size, theirs, sizeof(size));
	if (size < sizeof(size))
		return pt_fail(-EINVAL, "the options' size field is not set");
	for (size_t i = our_size; i < size; i++)
		if (bytes[i])
			return pt_fail(-E2BIG, "an option is set that is newer than this library");
	memcpy(ours, theirs, size < our_size ? size : our_size);
	return 0;
}
