// SPDX-License-Identifier: LGPL-2.1-only
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/strbuf.h"
#include "base/text.h"

#define MAX_DECIMALS 9
#define U64_DIGITS 20
/* Below this a double holds whole numbers exactly. */
#define EXACT_LIMIT 9e15

static const uint64_t powers[U64_DIGITS] = {
	1,
	10,
	100,
	1000,
	10000,
	100000,
	1000000,
	10000000,
	100000000,
	1000000000,
	10000000000ULL,
	100000000000ULL,
	1000000000000ULL,
	10000000000000ULL,
	100000000000000ULL,
	1000000000000000ULL,
	10000000000000000ULL,
	100000000000000000ULL,
	1000000000000000000ULL,
	10000000000000000000ULL,
};

bool pt_buf_grow(struct pt_strbuf *buf, size_t more)
{
	size_t size = 2 * (buf->len + more) + 256;
	char *data = more < SIZE_MAX / 4 - buf->len ? realloc(buf->data, size) : NULL;

	if (!data) {
		buf->failed = true;
		return false;
	}
	buf->data = data;
	buf->size = size;
	return true;
}

/* Gives whether the text is short and all ASCII, as numbers are, and so was aligned. */
static bool align_short_right(struct pt_strbuf *buf, size_t start, int width)
{
	size_t len = buf->len - start;
	char text[PT_SHORT_RUN], bits = 0, *field;

	if (width > PT_SHORT_RUN || (int)len > width || !pt_buf_reserve(buf, 2 * sizeof(text)))
		return false;
	field = buf->data + start;
	for (size_t i = 0; i < len; i++)
		bits |= field[i];
	if (bits & 0x80)
		return false;
	memcpy(text, field, sizeof(text));
	memset(field, ' ', sizeof(text));
	memcpy(field + width - len, text, sizeof(text));
	buf->len = start + width;
	return true;
}

void pt_buf_align(struct pt_strbuf *buf, size_t start, int width)
{
	size_t len = buf->len - start;
	int missing;

	if (align_short_right(buf, start, width))
		return;
	missing = abs(width) - (len ? pt_text_width(buf->data + start, len) : 0);
	pt_buf_pad(buf, missing);
	if (width <= 0 || missing <= 0 || buf->failed)
		return;
	memmove(buf->data + start + missing, buf->data + start, len);
	memset(buf->data + start, ' ', missing);
}

void pt_buf_printf(struct pt_strbuf *buf, const char *fmt, ...)
{
	locale_t callers = uselocale(pt_c_locale());
	va_list args;
	int len = 0;

	while (pt_buf_reserve(buf, len)) {
		size_t room = buf->size - buf->len;

		va_start(args, fmt);
		len = vsnprintf(buf->data + buf->len, room, fmt, args);
		va_end(args);
		if (len < 0) {
			buf->failed = true;
			break;
		}
		if ((size_t)len < room) {
			buf->len += len;
			break;
		}
	}
	uselocale(callers);
}

#define DECADE(tens)                                                                              \
	tens "0", tens "1", tens "2", tens "3", tens "4", tens "5", tens "6", tens "7", tens "8", \
		tens "9"

/* Two digits at a time, from the last, straight into place. */
static void add_digits(struct pt_strbuf *buf, uint64_t value, int at_least)
{
	static const char pairs[100][2] = {
		DECADE("0"), DECADE("1"), DECADE("2"), DECADE("3"), DECADE("4"),
		DECADE("5"), DECADE("6"), DECADE("7"), DECADE("8"), DECADE("9"),
	};
	/* 1233 / 4096 is log10(2), which leaves one comparison to settle the length. */
	int len = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
	char *digits;

	len += value >= powers[len];
	if (len < at_least)
		len = at_least;
	if (!pt_buf_reserve(buf, len))
		return;
	digits = buf->data + buf->len;
	buf->len += len;
	for (; len >= 2; len -= 2, value /= 100)
		memcpy(digits + len - 2, pairs[value % 100], 2);
	if (len)
		*digits = (char)('0' + value);
}

void pt_buf_u64(struct pt_strbuf *buf, uint64_t value)
{
	add_digits(buf, value, 1);
}

/* printf() would be most of the cost of an interval tick. */
void pt_buf_fixed(struct pt_strbuf *buf, double value, int decimals)
{
	double size = fabs(value), shifted;
	uint64_t whole, fraction;

	if (!(size < EXACT_LIMIT) || decimals > MAX_DECIMALS) {
		pt_buf_printf(buf, "%.*f", decimals, value);
		return;
	}
	whole = (uint64_t)(int64_t)size;
	shifted = (size - (double)whole) * (double)powers[decimals];
	fraction = (uint32_t)shifted;
	/* Only exact arithmetic can round what looks like a tie. */
	if (fabs(shifted - (double)fraction - 0.5) < 1e-6) {
		pt_buf_printf(buf, "%.*f", decimals, value);
		return;
	}
	fraction += shifted - (double)fraction > 0.5;
	if (fraction == powers[decimals]) {
		whole++;
		fraction = 0;
	}
	if (value < 0)
		pt_buf_putc(buf, '-');
	add_digits(buf, whole, 1);
	if (decimals) {
		pt_buf_putc(buf, '.');
		add_digits(buf, fraction, decimals);
	}
}

void pt_buf_double(struct pt_strbuf *buf, double value)
{
	double size = fabs(value);

	if (value >= 0 && value < EXACT_LIMIT && value == (double)(int64_t)value) {
		pt_buf_u64(buf, (int64_t)value);
		return;
	}
	if (size >= EXACT_LIMIT || (size && size < 0.1)) {
		pt_buf_printf(buf, "%.15g", value);
		return;
	}
	pt_buf_fixed(buf, value, MAX_DECIMALS);
	if (buf->failed)
		return;
	while (buf->data[buf->len - 1] == '0')
		buf->len--;
	if (buf->data[buf->len - 1] == '.')
		buf->len--;
}

const char *pt_buf_str(struct pt_strbuf *buf)
{
	if (buf->failed || !buf->data)
		return "";
	buf->data[buf->len] = '\0';
	return buf->data;
}

int pt_buf_write(struct pt_strbuf *buf, FILE *stream)
{
	size_t len = buf->len;

	buf->len = 0;
	if (buf->failed)
		return pt_nomem();
	if ((len && fwrite(buf->data, 1, len, stream) != len) || fflush(stream))
		return pt_fail_errno("cannot write the output");
	return 0;
}

void pt_buf_free(struct pt_strbuf *buf)
{
	free(buf->data);
	*buf = (struct pt_strbuf){ 0 };
}
