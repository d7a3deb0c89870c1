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
static bool split_plain(struct fields *fields, char separator)
{
	unsigned char highest = (unsigned char)separator > '"' ? separator : '"';
	char *at = fields->copy.data;
	int nr = 1;

	for (fields->texts[0] = at;; at++) {
		while ((unsigned char)*at > highest)
			at++;
		if (*at == separator && nr < MAX_FIELDS) {
			*at = '\0';
			fields->texts[nr++] = at + 1;
		} else if ((unsigned char)*at <= '"' &&
			   (*at != ' ' || at == fields->texts[nr - 1] || !at[1] ||
			    at[1] == separator)) {
			fields->nr = nr;
			return !*at;
		}
	}
}

int split_fields(struct fields *fields, const char *line, const char *separator)
{
	size_t len = strlen(line);
	char *rest;

	if (!pt_buf_reserve(&fields->copy, len + 1))
		return pt_nomem();
	fields->is_json = false;
	fields->unclosed = false;
	memcpy(fields->copy.data, line, len + 1);
	if (!separator[1] && split_plain(fields, *separator))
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
	if (plain[digits] == '.' && !strpbrk(plain, "eE"))
		decimals = count_digits(plain + digits + 1);
	/* perf -j gives every count six decimals. */
	if (digits && plain[digits] == '.' && !plain[digits + 1 + strspn(plain + digits + 1, "0")])
		plain[digits] = '\0';
	if (pt_parse_u64(plain, &whole))
		*number = (struct number){ (double)whole, whole };
	else if (pt_parse_double(plain, &real))
		set_number(number, real);
	else
		return false;
	number->decimals = (int)decimals;
	return true;
}

static const char *add_digits(const char *at, uint64_t *digits)
{
	uint64_t sum = *digits;

	for (unsigned int digit; (digit = (unsigned char)*at - '0') <= 9; at++)
		sum = 10 * sum + digit;
	*digits = sum;
	return at;
}

bool parse_number(const char *text, struct number *number)
{
	static const double powers[REAL_DIGITS] = { 1,	 1e1, 1e2,  1e3,  1e4,	1e5,  1e6, 1e7,
						    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14 };
	uint64_t digits = 0;
	const char *point = add_digits(text, &digits), *end;

	if (point == text)
		return (*text == '-' || *text == '+' || *text == '.') &&
		       parse_unusual_number(text, number);
	if (!*point && point - text <= WHOLE_DIGITS) {
		*number = (struct number){ (double)digits, digits };
		return true;
	}
	end = *point == '.' ? add_digits(point + 1, &digits) : NULL;
	if (!end || *end || end - text > REAL_DIGITS + 1)
		return parse_unusual_number(text, number);
	set_number(number, (double)digits / powers[end - point - 1]);
	number->decimals = (int)(end - point - 1);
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
	const char *at = *text, *end;
	uint64_t number = 0;

	for (; *prefix; prefix++, at++)
		if (pt_lower(*at) != *prefix)
			return false;
	end = add_digits(at, &number);
	if (end == at || end - at > 9)
		return false;
	*id = (int)number;
	*text = end;
	return true;
}

bool set_scope(struct saved_file *file, const char *label, struct saved_row *row)
{
	struct pmutab_location *at = &row->at;
	const char *rest = label;

	row->scope = label;
	if (take_id(&rest, "s", &at->socket)) {
		take_id(&rest, "-d", &at->die);
		/* Before Linux 5.3, perf knew no dies. Its newer caches and clusters are within one. */
		if (take_id(&rest, "-c", &at->core))
			at->die = at->die < 0 ? 0 : at->die;
		else if (!take_id(&rest, "-cls", &at->cluster) &&
			 take_id(&rest, "-l", &at->cache_level))
			take_id(&rest, "-id", &at->cache);
	} else if (!take_id(&rest, "cpu", &at->cpu) && !take_id(&rest, "n", &at->node)) {
		row->scope = pt_casecmp(label, "all") ? label : "all";
		return false;
	}
	if (*rest) {
		*at = PT_NOWHERE;
		return false;
	}
	if (at->cpu >= 0 && *label != 'c') {
		file->scope.len = 0;
		pt_buf_puts(&file->scope, "cpu");
		pt_buf_u64(&file->scope, at->cpu);
		row->scope = pt_buf_str(&file->scope);
	}
	return true;
}
