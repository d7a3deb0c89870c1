/* SPDX-License-Identifier: GPL-2.0-only */
/* The grammar of one line of perf's text layout. These functions cut up the line. */
#ifndef PMUTAB_SAVED_TEXT_LINE_H
#define PMUTAB_SAVED_TEXT_LINE_H

#include "reader.h"

static inline char *skip_blanks(char *at)
{
	return at + strspn(at, " \t");
}

/* Takes the time and the scope, if they are there. Gives what follows. */
char *take_line_start(struct saved_file *file, char *at, struct saved_row *row);
/* Takes the spread, the share of time and any footnote marks off the end. */
bool take_trailers(struct saved_file *file, char *at, struct held_row *line);
/* Takes a number that is not grouped, such as a ratio, and a % after it. */
bool take_figure(struct saved_file *file, char **at, struct number *number);
bool take_ratio(struct saved_file *file, char *at, struct saved_row *row);
/* Takes the value, unit, event and cgroup. Gives what follows, or NULL if they are not there. */
char *take_count(char *at, struct held_row *line);

bool looks_like_event(const char *name);
bool is_software_event(const char *name);

#endif /* PMUTAB_SAVED_TEXT_LINE_H */
