// SPDX-License-Identifier: GPL-2.0-only
/* Fields, numbers and scope labels, as tools and spreadsheets in any locale write them. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "reader.h"

#define DIGITS "0123456789"
#define NUMBER_MAX 64

/* Moves a quoted field's text to its start. Gives what follows it, or NULL if it never ends. */
static char *unquote(char *field)
{
	char *to = field;

	for (char *from = field + 1; *from; from++) {
		if (*from == '"' && *++from != '"') {
			*to = '\0';
			return from;
		}
		*to++ = *from;
	}
	*to = '\0';
	return NULL;
}

int split_fields(struct fields *fields, const char *line, const char *separator)
{
	char *rest;

	fields->copy.len = 0;
	pt_buf_puts(&fields->copy, line);
	pt_buf_putc(&fields->copy, '\0');
	if (fields->copy.failed)
		return pt_nomem();
	rest = fields->copy.data;
	fields->unclosed = false;
	for (fields->nr = 0; rest && fields->nr < MAX_FIELDS; fields->nr++) {
		char *field = *separator == ' ' ? rest : rest + strspn(rest, " ");
		bool quoted = *field == '"';

		rest = quoted ? unquote(field) : rest;
		fields->unclosed = !rest;
		if (rest)
			rest = strstr(rest, separator);
		if (rest) {
			field = field > rest ? rest : field;
			*rest = '\0';
			rest += strlen(separator);
		}
		fields->texts[fields->nr] = quoted ? field : pt_trim(field);
	}
	return 0;
}

struct number number_of(double real)
{
	struct number number = { .real = real };

	if (real >= 0) {
		number.whole = real + 0.5 < 0x1p64 ? (uint64_t)(real + 0.5) : UINT64_MAX;
		number.is_whole = (double)number.whole == real;
	}
	return number;
}

/* The length of a mark that can only be grouping digits: a space of any width, or an apostrophe. */
static size_t spacer_length(const char *at)
{
	static const char spacers[][4] = { " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99" };

	for (size_t i = 0; i < ARRAY_SIZE(spacers); i++)
		if (pt_starts_with(at, spacers[i]))
			return strlen(spacers[i]);
	return 0;
}

/* The last point or comma is the decimal mark, unless it comes twice. */
static const char *decimal_mark(const char *text)
{
	const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
	const char *last = !comma || (point && point > comma) ? point : comma;

	return last && strchr(text, *last) == last ? last : NULL;
}

static bool make_plain(const char *text, char *plain)
{
	const char *mark = decimal_mark(text);

	for (const char *at = text; *at;) {
		size_t spacer = *at == '.' || *at == ',' ? 1 : spacer_length(at);

		if (at != mark && spacer) {
			size_t group = strspn(at + spacer, DIGITS);

			/* India groups by two, but for the last three. */
			if (at == text || (group != 3 && (group != 2 || at[spacer + 2] != *at)))
				return false;
			at += spacer;
		} else if (at == mark || strchr(DIGITS "eE+-", *at)) {
			*plain++ = (char)(at == mark ? '.' : *at);
			at++;
		} else {
			return false;
		}
	}
	*plain = '\0';
	return true;
}

bool parse_number(const char *text, struct number *number)
{
	size_t digits = strspn(text, DIGITS);
	char plain[NUMBER_MAX];
	uint64_t whole;
	double real;

	if (text[digits]) {
		if ((!digits && !strchr("-+.", *text)) || strlen(text) >= sizeof(plain) ||
		    !make_plain(text, plain))
			return false;
		digits = strspn(plain, DIGITS);
		/* perf -j gives every count six decimals. */
		if (digits && plain[digits] == '.' &&
		    !plain[digits + 1 + strspn(plain + digits + 1, "0")])
			plain[digits] = '\0';
		text = plain;
	}
	if (pt_parse_u64(text, &whole)) {
		*number = (struct number){ (double)whole, whole, true };
		return true;
	}
	if (!pt_parse_double(text, &real))
		return false;
	*number = number_of(real);
	return true;
}

bool is_ambiguous(const char *text)
{
	size_t digits = strspn(text, DIGITS);

	return digits >= 1 && digits <= 3 && *text != '0' &&
	       (text[digits] == ',' || text[digits] == '.') &&
	       strspn(text + digits + 1, DIGITS) == 3 && !text[digits + 4];
}

/* Takes PREFIX and a number off the front of *@text. */
static bool take_id(const char **text, const char *prefix, int *id)
{
	size_t len = strlen(prefix);
	size_t digits = pt_ncasecmp(*text, prefix, len) ? 0 : strspn(*text + len, DIGITS);

	if (!digits || digits > 9)
		return false;
	*id = (int)strtol(*text + len, NULL, 10);
	*text += len + digits;
	return true;
}

void set_scope(struct saved_file *file, const char *label, struct saved_row *row)
{
	struct pt_location at = PT_NOWHERE;
	const char *rest = label;
	int other;

	row->scope = pt_casecmp(label, "all") ? label : "all";
	if (take_id(&rest, "S", &at.socket)) {
		take_id(&rest, "-D", &at.die);
		/* Before Linux 5.3, perf knew no dies. Its newer caches and clusters are within one. */
		if (take_id(&rest, "-C", &at.core))
			at.die = at.die < 0 ? 0 : at.die;
		else if (!take_id(&rest, "-CLS", &other) && take_id(&rest, "-L", &other))
			take_id(&rest, "-ID", &other);
	} else if (!take_id(&rest, "cpu", &at.cpu)) {
		take_id(&rest, "N", &at.node);
	}
	if (*rest)
		return;
	row->at = at;
	if (at.cpu < 0 || pt_starts_with(label, "cpu"))
		return;
	file->scope.len = 0;
	pt_buf_puts(&file->scope, "cpu");
	pt_buf_u64(&file->scope, at.cpu);
	row->scope = pt_buf_str(&file->scope);
}
