// SPDX-License-Identifier: GPL-2.0-only
/* Fields, numbers and scope labels, as tools and spreadsheets in any locale write them. */
#include <stdlib.h>

#include "reader.h"

#define NUMBER_MAX 64
/* So many digits always fit in 64 bits, and in a double. */
#define WHOLE_DIGITS 19
#define REAL_DIGITS 15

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

/* The usual line has one character for a separator, and no quotes or padding. */
static bool split_plain(struct fields *fields, const char *line, char separator)
{
	char *to = fields->copy.data;
	int nr = 1;

	fields->texts[0] = to;
	for (char c; (c = *line++); to++) {
		*to = c;
		if (c == separator && nr < MAX_FIELDS) {
			*to = '\0';
			fields->texts[nr++] = to + 1;
		} else if ((unsigned char)c <= '"' && (c == '"' || to == fields->texts[nr - 1] ||
						       !*line || *line == separator)) {
			return false;
		}
	}
	*to = '\0';
	fields->nr = nr;
	return true;
}

int split_fields(struct fields *fields, const char *line, const char *separator)
{
	size_t len = strlen(line);
	char *rest;

	if (!pt_buf_reserve(&fields->copy, len + 1))
		return pt_nomem();
	fields->is_json = false;
	fields->unclosed = false;
	if (!separator[1] && split_plain(fields, line, *separator))
		return 0;
	rest = memcpy(fields->copy.data, line, len + 1);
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

static bool parse_unusual_number(const char *text, struct number *number)
{
	char plain[NUMBER_MAX];
	size_t digits, decimals = 0;
	uint64_t whole;
	double real;

	if (strlen(text) >= sizeof(plain) || !make_plain(text, plain))
		return false;
	digits = count_digits(plain + (*plain == '-')) + (*plain == '-');
	if (plain[digits] == '.')
		decimals = count_digits(plain + digits + 1);
	/* perf -j gives every count six decimals. */
	if (digits && plain[digits] == '.' && !plain[digits + 1 + strspn(plain + digits + 1, "0")])
		plain[digits] = '\0';
	if (pt_parse_u64(plain, &whole))
		*number = (struct number){ (double)whole, whole, true };
	else if (pt_parse_double(plain, &real))
		*number = number_of(real);
	else
		return false;
	number->decimals = (int)decimals;
	return true;
}

bool parse_number(const char *text, struct number *number)
{
	uint64_t digits = 0, divisor = 1;
	const char *at = text, *point;

	if (!is_digit(*at))
		return (*at == '-' || *at == '+' || *at == '.') &&
		       parse_unusual_number(text, number);
	for (; is_digit(*at) && at - text < WHOLE_DIGITS; at++)
		digits = 10 * digits + (*at - '0');
	if (!*at) {
		*number = (struct number){ (double)digits, digits, true };
		return true;
	}
	if (*at != '.')
		return parse_unusual_number(text, number);
	for (point = at++; is_digit(*at) && at - text <= REAL_DIGITS; at++, divisor *= 10)
		digits = 10 * digits + (*at - '0');
	if (*at || at - text > REAL_DIGITS + 1)
		return parse_unusual_number(text, number);
	*number = number_of((double)digits / (double)divisor);
	number->decimals = (int)(at - point - 1);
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
	const char *at = *text;
	int number = 0;

	for (; *prefix; prefix++, at++)
		if (pt_lower(*at) != *prefix)
			return false;
	if (!is_digit(*at) || count_digits(at) > 9)
		return false;
	for (; is_digit(*at); at++)
		number = 10 * number + (*at - '0');
	*id = number;
	*text = at;
	return true;
}

bool set_scope(struct saved_file *file, const char *label, struct saved_row *row)
{
	struct pmutab_location at = PT_NOWHERE;
	const char *rest = label;

	row->scope = label;
	if (take_id(&rest, "s", &at.socket)) {
		take_id(&rest, "-d", &at.die);
		/* Before Linux 5.3, perf knew no dies. Its newer caches and clusters are within one. */
		if (take_id(&rest, "-c", &at.core))
			at.die = at.die < 0 ? 0 : at.die;
		else if (!take_id(&rest, "-cls", &at.cluster) &&
			 take_id(&rest, "-l", &at.cache_level))
			take_id(&rest, "-id", &at.cache);
	} else if (!take_id(&rest, "cpu", &at.cpu) && !take_id(&rest, "n", &at.node)) {
		row->scope = pt_casecmp(label, "all") ? label : "all";
		return false;
	}
	if (*rest)
		return false;
	row->at = at;
	if (at.cpu >= 0 && *label != 'c') {
		file->scope.len = 0;
		pt_buf_puts(&file->scope, "cpu");
		pt_buf_u64(&file->scope, at.cpu);
		row->scope = pt_buf_str(&file->scope);
	}
	return true;
}
