// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cuts a flat JSON object into its members. A JSON library does not serve: perf -j escapes nothing,
 * and prints nan and the locale's decimal comma. Counts also need all their 64 bits.
 */
#include <stdlib.h>

#include "reader.h"

static char *skip_spaces(char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return at;
}

static bool take_hex(char **from, unsigned long *code)
{
	char digits[5] = "";

	if (strspn(*from, DIGITS "abcdefABCDEF") < 4)
		return false;
	memcpy(digits, *from, 4);
	*code = strtoul(digits, NULL, 16);
	*from += 4;
	return *code != 0;
}

/* What follows \u, as UTF-8, which is never longer than its escape. */
static bool take_code_point(char **from, char **to)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned long code, low;
	int more;

	if (!take_hex(from, &code))
		return false;
	if (code >> 10 == 0xd800 >> 10 && pt_starts_with(*from, "\\u")) {
		*from += 2;
		if (!take_hex(from, &low))
			return false;
		code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
	}
	more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*(*to)++ = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*(*to)++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return true;
}

/* Each ends the string that starts at @from, and gives what follows it or NULL. */
static char *end_string(char *from)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	char *to;

	while (*from != '"' && *from != '\\' && *from)
		from++;
	for (to = from; *from != '"';) {
		char c = *from++;

		if (!c || (c == '\\' && !*from))
			return NULL;
		if (c != '\\')
			*to++ = c;
		else if (strchr(letters, *from))
			*to++ = meanings[strchr(letters, *from++) - letters];
		else if (*from++ != 'u' || !take_code_point(&from, &to))
			return NULL;
	}
	*to = '\0';
	return from + 1;
}

static char *end_unescaped_string(char *from)
{
	for (from = strchr(from, '"'); from; from = strchr(from + 1, '"')) {
		if (pt_starts_with(from, "\", \"") || pt_starts_with(from, "\" : ") ||
		    !strcmp(from, "\"}")) {
			*from = '\0';
			return from + 1;
		}
	}
	return NULL;
}

/* Of a number, a word or a list. */
static char *find_end(char *at)
{
	if (*at == '[') {
		for (at++; at && *at && *at != ']';)
			at = *at == '"' ? end_string(at + 1) : at + 1;
		return at && *at ? at + 1 : NULL;
	}
	while (*at > ',' ? *at != '}' : *at == '+' || (*at == ',' && is_digit(at[1])))
		at++;
	return at;
}

static char *split_members(struct fields *fields, char *at, char *(*end)(char *from))
{
	for (fields->nr = 0; fields->nr < MAX_FIELDS; fields->nr++) {
		char *value, *value_end = NULL, next;

		at = skip_spaces(at);
		if (*at != '"')
			return *at == '}' ? at + 1 : NULL;
		fields->keys[fields->nr] = at + 1;
		at = end(at + 1);
		at = at ? skip_spaces(at) : NULL;
		if (!at || *at != ':')
			return NULL;
		value = skip_spaces(at + 1);
		at = *value == '"' ? end(++value) : (value_end = find_end(value));
		if (!at || value_end == value)
			return NULL;
		at = skip_spaces(at);
		next = *at++;
		if (value_end)
			*value_end = '\0';
		fields->texts[fields->nr] =
			value_end && *value == 'n' && !strcmp(value, "null") ? NULL : value;
		if (next != ',') {
			fields->nr++;
			return next == '}' ? at : NULL;
		}
	}
	return NULL;
}

int split_json(struct fields *fields, const char *line)
{
	size_t size = strlen(line) + 1;

	fields->is_json = true;
	for (int escaped = 1; escaped >= 0; escaped--) {
		const char *end;

		fields->copy.len = 0;
		pt_buf_add(&fields->copy, line, size);
		if (fields->copy.failed)
			return pt_nomem();
		end = escaped ? split_members(fields, fields->copy.data + 1, end_string) :
				split_members(fields, fields->copy.data + 1, end_unescaped_string);
		if (end)
			return (int)(end - fields->copy.data);
	}
	fields->nr = 0;
	return 0;
}

const char *json_member(const struct fields *fields, const char *key)
{
	for (int i = 0; i < fields->nr; i++)
		if (*fields->keys[i] == *key && !strcmp(fields->keys[i], key))
			return fields->texts[i];
	return NULL;
}
