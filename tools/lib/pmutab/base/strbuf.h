/* SPDX-License-Identifier: LGPL-2.1-only */
/* A growing text buffer. Numbers come out the same in every locale. */
#ifndef PT_STRBUF_H
#define PT_STRBUF_H

#include <stdio.h>
#include <string.h>

#include "base/base.h"

/* A zeroed buffer is empty. Running out of memory sets @failed, so callers check only once. */
struct pt_strbuf {
	char *data;
	size_t len, size;
	bool failed;
};

bool pt_buf_grow(struct pt_strbuf *buf, size_t more);

/* Makes room for @more bytes and a terminator. */
static inline bool pt_buf_reserve(struct pt_strbuf *buf, size_t more)
{
	return more < buf->size - buf->len || pt_buf_grow(buf, more);
}

static inline void pt_buf_add(struct pt_strbuf *buf, const char *bytes, size_t len)
{
	if (!pt_buf_reserve(buf, len))
		return;
	memcpy(buf->data + buf->len, bytes, len);
	buf->len += len;
}

static inline void pt_buf_puts(struct pt_strbuf *buf, const char *text)
{
	pt_buf_add(buf, text, strlen(text));
}

static inline void pt_buf_putc(struct pt_strbuf *buf, char c)
{
	if (pt_buf_reserve(buf, 1))
		buf->data[buf->len++] = c;
}

/* Copying this many bytes takes two instructions, where a short copy of any size takes a call. */
#define PT_SHORT_RUN 32

/* Adds @count spaces; none if it is negative. */
static inline void pt_buf_pad(struct pt_strbuf *buf, int count)
{
	char *spaces;

	if (count <= 0 || !pt_buf_reserve(buf, (size_t)count + PT_SHORT_RUN))
		return;
	spaces = buf->data + buf->len;
	buf->len += count;
	for (int done = 0; done < count; done += PT_SHORT_RUN)
		memset(spaces + done, ' ', PT_SHORT_RUN);
}

/* Pads what was added since @start to @width columns: on the left, or the right if negative. */
void pt_buf_align(struct pt_strbuf *buf, size_t start, int width);
__printf(2, 3) void pt_buf_printf(struct pt_strbuf *buf, const char *fmt, ...);
void pt_buf_u64(struct pt_strbuf *buf, uint64_t value);
/* Like "%.*f", for up to 9 decimals. */
void pt_buf_fixed(struct pt_strbuf *buf, double value, int decimals);
/* A finite number as JSON spells it, good to 9 significant digits and 9 decimals at least. */
void pt_buf_double(struct pt_strbuf *buf, double value);

/* The text so far, terminated. It is empty after a failure. */
const char *pt_buf_str(struct pt_strbuf *buf);
/* Writes the text, flushes the stream and empties the buffer. */
int pt_buf_write(struct pt_strbuf *buf, FILE *stream);
void pt_buf_free(struct pt_strbuf *buf);

#endif /* PT_STRBUF_H */
