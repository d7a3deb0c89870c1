/* SPDX-License-Identifier: LGPL-2.1-only */
/* Reading numbers, names and text files without regard to the locale. */
#ifndef PT_TEXT_H
#define PT_TEXT_H

#include <locale.h>
#include <string.h>

#include "base/base.h"

locale_t pt_c_locale(void);

/* Decimal, or hexadecimal after 0x; the whole string. These leave no message. */
bool pt_parse_u64(const char *text, uint64_t *value);
bool pt_parse_double(const char *text, double *value);
double pt_strtod(const char *text, char **end);

/* ASCII only: in a Turkish locale, strcasecmp() tells "INST" from "inst". */
int pt_casecmp(const char *a, const char *b);
int pt_ncasecmp(const char *a, const char *b, size_t len);

static inline bool pt_starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static inline bool pt_starts_with_any_case(const char *text, const char *start)
{
	return !pt_ncasecmp(text, start, strlen(start));
}

static inline char pt_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Cuts white space from both ends, in place. */
char *pt_trim(char *text);

/* The columns that @len bytes of UTF-8 take, at one a character. */
int pt_text_width(const char *text, size_t len);

/*
 * Reads a file that a user saved, "-" being standard input, into a malloc()ed string without a
 * byte-order mark. Refuses one above @limit bytes, or with a NUL byte.
 */
int pt_read_text_file(const char *path, size_t limit, char **text);
/* Its two halves. Each frees @buf on failure, and the second makes *@text of its memory. */
struct pt_strbuf;
int pt_read_file(const char *path, size_t limit, struct pt_strbuf *buf);
int pt_take_text(struct pt_strbuf *buf, const char *path, char **text);

/* Cuts the next line off *@rest, at LF, CRLF or CR. Gives NULL at the end. */
char *pt_next_line(char **rest);

/* Whether @item is in @list, which may be NULL, in any letter case. */
bool pt_is_listed(const char *list, char separator, const char *item);

#endif /* PT_TEXT_H */
