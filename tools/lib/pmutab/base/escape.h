/* SPDX-License-Identifier: LGPL-2.1-only */
/* Keeping users' text as text, wherever it is written. */
#ifndef PT_ESCAPE_H
#define PT_ESCAPE_H

#include "base/strbuf.h"

/*
 * Control characters, direction overrides and bytes that are not UTF-8 become \xNN. Gives the
 * width of what it added.
 */
int pt_escape_terminal(struct pt_strbuf *buf, const char *text);

/* A quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void pt_escape_json(struct pt_strbuf *buf, const char *text);

/* An RFC 4180 field. Text that a spreadsheet would run as a formula gets an apostrophe. */
void pt_escape_csv(struct pt_strbuf *buf, const char *text);
/* Takes that apostrophe off a field again. */
const char *pt_unguard_csv(const char *field);

/* One word of a POSIX shell command. */
void pt_escape_shell(struct pt_strbuf *buf, const char *text);

#endif /* PT_ESCAPE_H */
