// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/base.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "source.h"

#define BLANKS " \t"

/* Whether @line is the directive @name, or starts with it if @name ends in '_'. */
static bool is_directive(const char *line, const char *name)
{
	size_t length = strlen(name);

	return !strncasecmp(line, name, length) &&
	       (name[length - 1] == '_' || !line[length] || isblank((unsigned char)line[length]));
}

/* Directives for debuggers and linkers. GNU as takes forms of them that LLVM does not. */
static bool is_annotation(const char *line)
{
	static const char *const names[] = {
		".loc",	    ".file",   ".cfi_",	  ".ident",	  ".size",	    ".uleb128",
		".sleb128", ".base64", ".aeabi_", ".variant_pcs", ".gnu_attribute",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_directive(line, names[i]))
			return true;
	return false;
}

/* '# 12 "loop.c"' would make llvm-mca give an error the C file's line, and not this file's. */
static bool is_line_marker(const char *line)
{
	size_t digits;

	if (*line++ != '#')
		return false;
	line += strspn(line, BLANKS);
	digits = strspn(line, "0123456789");
	return digits && line[digits + strspn(line + digits, BLANKS)] == '"';
}

/* Returns whether it begins a region. */
static bool respell_marker(char *line)
{
	static const char *const markers[] = { "LLVM-MCA-BEGIN", "LLVM-MCA-END" };
	size_t comment = strspn(line, "#/*" BLANKS);

	for (size_t i = 0; comment && i < ARRAY_SIZE(markers); i++) {
		if (!is_directive(line + comment, markers[i]))
			continue;
		memcpy(line + comment, markers[i], strlen(markers[i]));
		/* llvm-mca overlooks a marker after "//", which is how clang writes one for arm64. */
		if (!memchr(line, '*', comment)) {
			memset(line, ' ', comment);
			line[0] = '#';
		}
		return i == 0;
	}
	return false;
}

/* "movsx rdx, DWORD PTR [rdi]", "movsx rdx, eax" or "movsx rdx, r8d": gives the comma. */
static char *widening_move(char *line)
{
	char *comma = is_directive(line, "movsx") ? strstr(line, ", ") : NULL;
	const char *from = comma ? comma + 2 : "";

	if (!strncmp(from, "DWORD ", 6) || (from[0] == 'e' && strcspn(from, BLANKS) == 3) ||
	    (from[0] == 'r' && from[1 + strspn(from + 1, "0123456789")] == 'd'))
		return comma;
	return NULL;
}

/* Where the Intel syntax of gcc is not that of LLVM. The line keeps its length. */
static void respell_intel(char *line)
{
	char *comma = widening_move(line), *found, *end;

	if (comma) {
		line += strlen("movsx");
		memmove(line + 1, line, (size_t)(comma + 1 - line));
		*line = 'd';
	}
	while ((found = strstr(line, "OFFSET FLAT:")))
		line = memset(found + strlen("OFFSET "), ' ', strlen("FLAT:"));
	found = strstr(line, "\t[QWORD PTR ");
	end = found ? strstr(found, "]]") : NULL;
	if (end)
		found[1] = *end = ' ';
}

/* llvm-mca takes the label "1b" for a binary number. It follows no branch, so "_1" does as well. */
static void respell_backward_labels(char *line)
{
	while (*(line += strcspn(line, "," BLANKS))) {
		size_t digits = strspn(++line, "0123456789");

		if (digits && line[digits] == 'b' && strchr(";" BLANKS, line[digits + 1])) {
			memmove(line + 1, line, digits);
			line[0] = '_';
		}
	}
}

int source_clean(char *text)
{
	char *out = text;
	int regions = 0;

	while (*text) {
		size_t length = strcspn(text, "\r\n");
		char *line = text + strspn(text, BLANKS), *next = text + length;
		bool ended = *next;

		next += ended + (next[0] == '\r' && next[1] == '\n');
		/* A marker's name runs to the line's end, and has to match at both ends. */
		while (length && isblank((unsigned char)text[length - 1]))
			length--;
		text[length] = '\0';
		if (length && !is_annotation(line) && !is_line_marker(line)) {
			regions += respell_marker(line);
			if (line[0] != '#' && line[0] != '/') {
				respell_intel(line);
				respell_backward_labels(line);
			}
			out = (char *)memmove(out, text, length) + length;
		}
		if (ended)
			*out++ = '\n';
		text = next;
	}
	*out = '\0';
	return regions;
}

/* Clang 14 comments on a byte of debug information with the byte itself, even if it is zero. */
static void blank_commented_nuls(struct pt_strbuf *file)
{
	for (size_t i = 2; i < file->len; i++)
		if (!file->data[i] && file->data[i - 1] == ' ' &&
		    (file->data[i - 2] == '#' || file->data[i - 2] == '/'))
			file->data[i] = ' ';
}

int source_read(const char *path, char **text)
{
	struct pt_strbuf file = { 0 };
	int err = pt_read_file(path, SOURCE_MAX_BYTES, &file);

	if (err)
		return err;
	blank_commented_nuls(&file);
	return pt_take_text(&file, path, text) ?: source_clean(*text);
}
