// SPDX-License-Identifier: GPL-2.0-only
/*
 *   [time] [scope [CPUs]] value [unit] event [cgroup] [# ratio label] [( +- spread% )] [(share%)]
 *
 * The columns have moved from version to version, and pasting squeezes them, so nothing here
 * depends on them.
 */
#include <stdlib.h>

#include "text_line.h"

/* A thread's name has 15 bytes, or some more for a kernel worker. */
#define THREAD_LABEL_MAX 80

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static bool is_letter(char c)
{
	return pt_lower(c) >= 'a' && pt_lower(c) <= 'z';
}

static char *word_end(char *at)
{
	return at + strcspn(at, " \t");
}

/* Ends the text before @end, and gives the next word. */
static char *cut(char *end)
{
	char *next = skip_blanks(end);

	*end = '\0';
	return next;
}

static bool is_group(const char *at)
{
	return *at == ' ' && count_digits(at + 1) == 3 && strchr(" \t.,", at[4]);
}

/* The end of the count or placeholder at @at, or NULL. */
static char *value_end(char *at)
{
	bool spaced = count_digits(at) <= 3;

	if (pt_starts_with_any_case(at, "<not"))
		return strchr(at, '>') ? strchr(at, '>') + 1 : NULL;
	if (!is_digit(*at))
		return NULL;
	for (at += count_digits(at); *at; at += 1 + count_digits(at + 1)) {
		if (strchr(".,'", *at) && is_digit(at[1]))
			spaced = false;
		else if (!spaced || !is_group(at))
			break;
	}
	return is_blank(*at) ? at : NULL;
}

/* COMM-TID, where COMM may hold spaces, hyphens and digits. */
static char *take_thread(char *at, struct saved_row *row)
{
	for (char *hyphen = strchr(at, '-'); hyphen && hyphen - at < THREAD_LABEL_MAX;
	     hyphen = strchr(hyphen + 1, '-')) {
		char *end = hyphen + 1 + count_digits(hyphen + 1);

		if (end > hyphen + 1 && is_blank(*end) &&
		    (value_end(skip_blanks(end)) || *skip_blanks(end) == '#')) {
			row->scope = at;
			return cut(end);
		}
	}
	return at;
}

char *take_line_start(struct saved_file *file, char *at, struct saved_row *row)
{
	char *end = at + count_digits(at), *next, blank;
	struct number number;

	if (end > at && (*end == '.' || *end == ',') && count_digits(end + 1) == TIME_DECIMALS &&
	    is_blank(end[1 + TIME_DECIMALS])) {
		next = cut(word_end(at));
		row->time = parse_number(at, &number) ? number.real : NAN;
		at = next;
	}
	if (value_end(at) || (*at == '#' && is_blank(at[1])))
		return at;
	end = word_end(at);
	blank = *end;
	next = cut(end);
	if (!set_scope(file, at, row)) {
		*end = blank;
		row->scope = "all";
		return take_thread(at, row);
	}
	end = next + count_digits(next);
	/* A group of CPUs has their number after it, but the cores of a percore event do not. */
	if (row->at.cpu >= 0 || end == next || end - next > 5 || !is_blank(*end) ||
	    (is_letter(*skip_blanks(end)) && !is_share_heading(skip_blanks(end))))
		return next;
	row->nr_cpus = (int)strtol(next, NULL, 10);
	return skip_blanks(end);
}

bool take_figure(struct saved_file *file, char **at, struct number *number)
{
	char *start = skip_blanks(*at), *end = start + (*start == '-'), text[32];
	char mark = 0;

	if (!is_digit(*end))
		return false;
	end += count_digits(end);
	if ((*end == '.' || *end == ',') && is_digit(end[1])) {
		mark = *end;
		end += 1 + count_digits(end + 1);
	}
	if (end - start >= (int)sizeof(text) || (*end && !strchr(" \t%", *end)))
		return false;
	*(char *)mempcpy(text, start, end - start) = '\0';
	if (!parse_number(text, number))
		return false;
	if (mark)
		file->decimal_mark = mark;
	*at = skip_blanks(end + (*end == '%'));
	return true;
}

/* Gives whether the bracket at @open starts a trailer. */
static bool take_trailer(struct saved_file *file, char *open, struct held_row *line)
{
	char *at = skip_blanks(open + 1);
	bool is_spread = pt_starts_with(at, "+-");
	size_t digits = count_digits(at);
	struct number number;

	if (*open == '[' && digits && digits < 4 && at[digits] == ']') {
		memmove(line->marks + 1, line->marks, sizeof(line->marks) - sizeof(*line->marks));
		*line->marks = (int)strtol(at, NULL, 10);
		return true;
	}
	if (is_spread)
		at += strlen("+-");
	else if (pt_starts_with(at, "scaled from"))
		at += strlen("scaled from");
	if (!at[strspn(at, DIGITS " .,%")])
		return line->is_cut = true;
	if (!take_figure(file, &at, &number) || (*at != ')' && *at != ']'))
		return false;
	if (is_spread)
		line->row.spread = number.real;
	else
		line->percent = number.real;
	return true;
}

bool take_trailers(struct saved_file *file, char *at, struct held_row *line)
{
	/* What pmutab itself says about a ratio. */
	char *remark = strstr(at, " ratio [") ?: strstr(at, " ratio covers "), *first = NULL;

	if (remark)
		*remark = '\0';
	for (at = strpbrk(at, "(["); at; at = strpbrk(at + 1, "(["))
		if (take_trailer(file, at, line) && !first)
			first = at;
	if (first)
		*first = '\0';
	return first != NULL;
}

bool take_ratio(struct saved_file *file, char *at, struct saved_row *row)
{
	struct number number;

	if (!take_figure(file, &at, &number))
		return strstr(at, "nan") || strstr(at, "inf");
	row->ratio = (struct saved_ratio){ pt_trim(at), number.real, number.decimals };
	return true;
}

bool is_software_event(const char *name)
{
	static const char parts[][12] = { "-clock", "faults", "switches", "migrations", "_time" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strcasestr(name, parts[i]))
			return true;
	return strcspn(name, ":") == 2 && pt_starts_with_any_case(name, "cs");
}

bool looks_like_event(const char *name)
{
	static const char words[][16] = { "cycles", "instructions", "branches", "slots" };
	const char *mark = strpbrk(name, "-_./:");

	if (mark)
		return mark > name && mark[1];
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!pt_casecmp(name, words[i]))
			return true;
	return is_software_event(name) || pt_starts_with(name, "raw 0x") ||
	       (*name == 'r' && strpbrk(name, DIGITS) &&
		!name[1 + strspn(name + 1, DIGITS "abcdef")]);
}

/* Older versions print "task-clock (msec)", "task-clock-msecs" and "raw 0x1a8". */
static char *take_event(char *at, struct saved_row *row)
{
	char *end = word_end(at), *suffix;

	if (pt_starts_with(end, " [") || (end == at + 3 && pt_starts_with(at, "raw 0x")))
		end = word_end(end + 1);
	row->name = at;
	at = cut(end);
	suffix = strstr(row->name, "-msecs");
	if (suffix)
		*suffix = '\0';
	if (suffix || pt_starts_with(at, "(msec)"))
		row->unit = "msec";
	return pt_starts_with(at, "(msec)") ? skip_blanks(at + strlen("(msec)")) : at;
}

/* Before Linux 3.14 there were no units, and the event came straight after the value. */
static bool is_unit(char *at)
{
	char *end = word_end(at), *next = skip_blanks(end), blank = *end;
	bool is_event;

	*end = '\0';
	is_event = looks_like_event(at) || !strcmp(at, "raw");
	*end = blank;
	return !is_event && !is_digit(*at) && is_letter(*next);
}

char *take_count(char *at, struct held_row *line)
{
	char *end = value_end(at);

	if (!end || !*skip_blanks(end))
		return NULL;
	line->value = at;
	at = cut(end);
	if (at - end <= 1 && is_unit(at)) {
		line->row.unit = at;
		at = cut(word_end(at));
	}
	if (!is_letter(*at) && !(is_digit(*at) && is_letter(at[count_digits(at)])))
		return NULL;
	at = take_event(at, &line->row);
	if (*at && at + strspn(at, DIGITS ".,%-") != word_end(at)) {
		/* perf pads the event before a cgroup. Other words in a row are someone's sentence. */
		if (!at[-1] && !looks_like_event(line->row.name))
			return NULL;
		line->row.cgroup = at;
		at = cut(word_end(at));
	}
	return at;
}
