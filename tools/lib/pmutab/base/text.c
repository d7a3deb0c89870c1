// SPDX-License-Identifier: LGPL-2.1-only
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/strbuf.h"
#include "base/text.h"

#define WHITE_SPACE " \t\r\n\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* glibc hands out its built-in C locale here, so there is nothing to free or to fail. */
locale_t pt_c_locale(void)
{
	return newlocale(LC_ALL_MASK, "C", NULL);
}

bool pt_parse_u64(const char *text, uint64_t *value)
{
	bool hex = text[0] == '0' && pt_lower(text[1]) == 'x';
	const char *digits = hex ? text + 2 : text;

	if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
		return false;
	errno = 0;
	*value = strtoull(digits, NULL, hex ? 16 : 10);
	return !errno;
}

double pt_strtod(const char *text, char **end)
{
	return strtod_l(text, end, pt_c_locale());
}

bool pt_parse_double(const char *text, double *value)
{
	char *end;

	*value = pt_strtod(text, &end);
	return end != text && !*end && isfinite(*value);
}

int pt_ncasecmp(const char *a, const char *b, size_t len)
{
	for (; len; len--, a++, b++) {
		int difference = (unsigned char)pt_lower(*a) - (unsigned char)pt_lower(*b);

		if (difference || !*a)
			return difference;
	}
	return 0;
}

int pt_casecmp(const char *a, const char *b)
{
	return pt_ncasecmp(a, b, SIZE_MAX);
}

char *pt_trim(char *text)
{
	size_t len;

	text += strspn(text, WHITE_SPACE);
	len = strlen(text);
	while (len && strchr(WHITE_SPACE, text[len - 1]))
		text[--len] = '\0';
	return text;
}

int pt_text_width(const char *text, size_t len)
{
	const uint64_t high_bits = UINT64_C(0x8080808080808080);
	int width = (int)len;
	uint64_t word;
	size_t i = 0;

	/* Skip ASCII eight bytes at a time, then discount the continuation bytes. */
	for (; i + sizeof(word) <= len; i += sizeof(word)) {
		memcpy(&word, text + i, sizeof(word));
		if (word & high_bits)
			break;
	}
	for (; i < len; i++)
		width -= (text[i] & 0xc0) == 0x80;
	return width;
}

static int read_stream(FILE *file, const char *path, size_t limit, struct pt_strbuf *buf)
{
	while (!feof(file)) {
		if (!pt_buf_reserve(buf, BUFSIZ))
			return pt_nomem();
		buf->len += fread(buf->data + buf->len, 1, BUFSIZ, file);
		if (ferror(file))
			return pt_fail_errno("%s", path);
		if (buf->len > limit)
			return pt_fail(-EFBIG, "%s: larger than the limit of %zu KiB", path,
				       limit / 1024);
	}
	return 0;
}

int pt_read_file(const char *path, size_t limit, struct pt_strbuf *buf)
{
	bool is_stdin = !strcmp(path, "-");
	FILE *file = is_stdin ? stdin : fopen(path, "re");
	int err;

	if (!file)
		return pt_fail_errno("%s", path);
	err = read_stream(file, path, limit, buf);
	if (!is_stdin)
		fclose(file);
	if (err)
		pt_buf_free(buf);
	return err;
}

int pt_take_text(struct pt_strbuf *buf, const char *path, char **text)
{
	size_t mark = strlen(BYTE_ORDER_MARK);

	if (strlen(pt_buf_str(buf)) != buf->len) {
		pt_buf_free(buf);
		return pt_fail(-EINVAL,
			       "%s: not a UTF-8 text file (it has NUL bytes, as UTF-16 does)",
			       path);
	}
	if (buf->len >= mark && !memcmp(buf->data, BYTE_ORDER_MARK, mark))
		memmove(buf->data, buf->data + mark, buf->len - mark + 1);
	*text = buf->data ?: strdup("");
	return *text ? 0 : pt_nomem();
}

int pt_read_text_file(const char *path, size_t limit, char **text)
{
	struct pt_strbuf buf = { 0 };

	return pt_read_file(path, limit, &buf) ?: pt_take_text(&buf, path, text);
}

char *pt_next_line(char **rest)
{
	char *line = *rest;
	char *end = line + strcspn(line, "\r\n");

	if (!*line)
		return NULL;
	*rest = end + (end[0] == '\r' && end[1] == '\n') + (*end != '\0');
	*end = '\0';
	return line;
}

bool pt_is_listed(const char *list, char separator, const char *item)
{
	size_t len = strlen(item);

	for (const char *at = list; len && at; at = strchr(at, separator)) {
		at += *at == separator;
		if (!pt_ncasecmp(at, item, len) && (!at[len] || at[len] == separator))
			return true;
	}
	return false;
}
