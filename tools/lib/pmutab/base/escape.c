// SPDX-License-Identifier: LGPL-2.1-only
#include "base/escape.h"

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:=@%"

static int decode_utf8(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned char first = *text;
	int len = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;

	*code = first;
	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first > 0xf4)
		return 0;
	*code &= 0x7f >> len;
	for (int i = 1; i < len; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* Nearly all text is plain ASCII, which is copied a run at a time. */
static inline const char *copy_plain(struct pt_strbuf *buf, const char *text)
{
	static const bool is_plain[256] = {
		[' '] = true,
		['!'] = true,
		['#' ... '['] = true,
		[']' ... '~'] = true,
	};
	const char *end = text;

	while (is_plain[(unsigned char)*end])
		end++;
	if (end != text)
		pt_buf_add(buf, text, end - text);
	return end;
}

int pt_escape_terminal(struct pt_strbuf *buf, const char *text)
{
	size_t start = buf->len, continuations = 0;

	for (text = copy_plain(buf, text); *text; text = copy_plain(buf, text)) {
		uint32_t code;
		int len = decode_utf8(text, &code);

		if (len && !is_control(code)) {
			pt_buf_add(buf, text, len);
			text += len;
			continuations += len - 1;
		} else {
			pt_buf_printf(buf, "\\x%02x", (unsigned char)*text++);
		}
	}
	return (int)(buf->len - start - continuations);
}

void pt_escape_json(struct pt_strbuf *buf, const char *text)
{
	pt_buf_putc(buf, '"');
	for (text = copy_plain(buf, text); *text; text = copy_plain(buf, text)) {
		uint32_t code;
		int len = decode_utf8(text, &code);

		if (!len)
			pt_buf_puts(buf, "\\ufffd");
		else if (code == '"' || code == '\\')
			pt_buf_printf(buf, "\\%c", *text);
		else if (is_control(code))
			pt_buf_printf(buf, "\\u%04x", code);
		else
			pt_buf_add(buf, text, len);
		text += len ?: 1;
	}
	pt_buf_putc(buf, '"');
}

/* Leading apostrophes are skipped, so that guarding can be undone without doubt. */
static bool looks_like_formula(const char *text)
{
	while (*text == '\'')
		text++;
	return *text && strchr("=+-@\t\r", *text);
}

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

void pt_escape_csv(struct pt_strbuf *buf, const char *text)
{
	bool guard = looks_like_formula(text);
	size_t plain = strcspn(text, ",\"\r\n");

	/* Readers, ours included, trim a field that has no quotes. */
	if (!guard && !text[plain] && !(plain && (is_space(*text) || is_space(text[plain - 1])))) {
		pt_buf_add(buf, text, plain);
		return;
	}
	pt_buf_puts(buf, guard ? "\"'" : "\"");
	for (; *text; text++) {
		if (*text == '"')
			pt_buf_putc(buf, '"');
		pt_buf_putc(buf, *text);
	}
	pt_buf_putc(buf, '"');
}

const char *pt_unguard_csv(const char *field)
{
	return field + (*field == '\'' && looks_like_formula(field));
}

void pt_escape_shell(struct pt_strbuf *buf, const char *text)
{
	if (*text && !text[strspn(text, SHELL_SAFE)]) {
		pt_buf_puts(buf, text);
		return;
	}
	pt_buf_putc(buf, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			pt_buf_puts(buf, "'\\'");
		pt_buf_putc(buf, *text);
	}
	pt_buf_putc(buf, '\'');
}
