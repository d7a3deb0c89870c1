// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf stat's default layout, as people paste it. The lines of one run or interval are held until
 * it ends: the elapsed time comes last, a count's share of time may be on a later line, and any
 * line may be the one that shows whether 1.234 has a decimal point.
 */
#include <stdlib.h>

#include "text_line.h"

#define TITLE "Performance counter stats"
#define FOOTER "seconds time elapsed"
#define MAX_FOOTNOTES 999
/* A share that starts further left than this has lost the count that it belongs to. */
#define LEAST_RATIO_COLUMN 10

/* Passes over the time that the logs of CI services put before each line. */
static const char *skip_timestamp(const char *line)
{
	const char *start = line + (*line == '['), *end = start + strspn(start, DIGITS "-:.TZ");

	if (count_digits(start) != 4 || end - start < (int)strlen("2000-01-01T00:00:00") ||
	    start[strlen("2000-01-01")] != 'T')
		return line;
	end += *end == ']';
	return end + (*end == ' ');
}

/* Takes out colours, and makes every kind of space and apostrophe a plain one. */
static char *clean_line(struct pt_strbuf *buf, const char *line)
{
	static const struct {
		char from[4], to[2];
	} changes[] = { { "\xc2\xa0", " " },
			{ "\xe2\x80\xaf", " " },
			{ "\xe2\x80\x89", " " },
			{ "\xe2\x80\x99", "'" },
			{ "\xef\xbb\xbf", "" } };

	buf->len = 0;
	while (*line) {
		size_t plain = strcspn(line, "\033\xc2\xe2\xef"), i = 0;

		pt_buf_add(buf, line, plain);
		line += plain;
		while (i < ARRAY_SIZE(changes) && !pt_starts_with(line, changes[i].from))
			i++;
		if (i < ARRAY_SIZE(changes)) {
			pt_buf_puts(buf, changes[i].to);
			line += strlen(changes[i].from);
		} else if (pt_starts_with(line, "\033[")) {
			line += 2 + strspn(line + 2, DIGITS ";");
			line += *line != '\0';
		} else if (*line) {
			pt_buf_putc(buf, *line++);
		}
	}
	pt_buf_putc(buf, '\0');
	return buf->failed ? NULL : buf->data;
}

/* Passes over what quotes a line in a mail or in source code. */
static char *skip_quoting(struct text_output *text, char *at)
{
	at += strspn(at, " \t>");
	if (*at == '#' && at[1] && strchr(" \t", at[1]) &&
	    (text->commented || strchr(at + 1, '#'))) {
		text->commented = true;
		at++;
	} else if (pt_starts_with(at, "// ") || pt_starts_with(at, "* ")) {
		at += 2;
	}
	return skip_blanks(at);
}

static int read_title(struct saved_file *file, char *line, const char *title)
{
	struct held_row *held;
	int nr = 0;

	/* The workload's own output comes before the title. */
	pt_for_each(held, file->held, file->nr_held) {
		if (held->weak && !file->text.ended)
			skip_line(file, held->line_number);
		else
			file->held[nr++] = *held;
	}
	file->nr_held = nr;
	if (nr)
		return LINE_AGAIN;
	file->text = (struct text_output){
		.titled = true,
		.commented = line[strspn(line, " \t>")] == '#',
		.whole_cpus = strstr(title, "for 'system wide'") || strstr(title, "for 'CPU(s) "),
		.repeated = strstr(title, " runs):") != NULL,
	};
	file->nr_columns = 0;
	file->torn = false;
	return LINE_TAKEN;
}

static int read_footer(struct saved_file *file, char *line)
{
	char *at = line + strspn(line, " \t>#/*");

	if (!file->text.ended && !take_figure(file, &at, &file->text.elapsed))
		return LINE_FOREIGN;
	file->text.ended = true;
	file->text.titled = false;
	file->nr_columns = 0;
	return LINE_TAKEN;
}

/* pmutab's own text has "# [1] suspect: why" for each mark. */
static int read_footnote(struct saved_file *file, char *at)
{
	long number = strtol(at, &at, 10);
	struct footnote_text note = { PMUTAB_EXACT };

	if (number < 1 || number > MAX_FOOTNOTES || !pt_starts_with(at, "] "))
		return LINE_FOREIGN;
	at += strlen("] ");
	for (int state = PMUTAB_SCALED; state <= PMUTAB_UNDEFINED; state++) {
		size_t len = strlen(pmutab_state_name(state));

		if (!note.state && pt_starts_with(at, pmutab_state_name(state)) &&
		    pt_starts_with(at + len, ": ")) {
			note.state = state;
			at += len + strlen(": ");
		}
	}
	while (file->nr_footnotes < number)
		if (!pt_append(&file->footnotes, &file->nr_footnotes))
			return -ENOMEM;
	note.text = pt_strdup(&file->arena, at);
	file->footnotes[number - 1] = note;
	return note.text ? LINE_TAKEN : -ENOMEM;
}

static bool same_time(double a, double b)
{
	return a == b || (isnan(a) && isnan(b));
}

static int hold_line(struct saved_file *file, const struct held_row *line)
{
	struct held_row copy = *line, *held;

	if (is_rest_of_torn_line(file, &line->row))
		return LINE_FOREIGN;
	if (file->nr_held && (file->text.ended || !same_time(file->held->row.time, line->row.time)))
		return LINE_AGAIN;
	if (file->text.ended)
		file->text = (struct text_output){ .commented = file->text.commented };
	held = hold_row(file, &line->row);
	if (!held)
		return -ENOMEM;
	copy.row = held->row;
	copy.line_number = held->line_number;
	*held = copy;
	held->value = pt_strdup(&file->held_arena, line->value ?: "");
	return held->value ? LINE_TAKEN : -ENOMEM;
}

/* A row of --metric-only. Only CSV can leave a share out, and perf does so only at the end. */
static int read_shares(struct saved_file *file, char *at, struct held_row *line)
{
	struct number shares[MAX_SHARES];
	int nr = 0, ret = LINE_TAKEN;

	while (nr < file->nr_columns && take_figure(file, &at, &shares[nr]))
		nr++;
	if (*at || nr < file->nr_columns - line->is_old_csv)
		return LINE_FOREIGN;
	for (int i = 0; i < nr && ret == LINE_TAKEN; i++) {
		line->row.ratio = (struct saved_ratio){ file->columns[i], shares[i].real,
							shares[i].decimals };
		ret = hold_line(file, line);
	}
	return ret;
}

static int read_ratios(struct saved_file *file, char *at, char *ratio, struct held_row *line)
{
	size_t column = ratio ? ratio - file->clean.data : LEAST_RATIO_COLUMN;
	int ret = LINE_TAKEN;

	if (ratio && !take_ratio(file, ratio, &line->row))
		return LINE_FOREIGN;
	if (*at) {
		struct held_row heading = { line->row, .percent = NAN };

		heading.row.ratio.label = pt_trim(at);
		ret = hold_line(file, &heading);
	} else if (file->text.ended || (!file->nr_held && !is_share(line->row.ratio.label ?: ""))) {
		return LINE_FOREIGN;
	}
	/* A line that a mail program has wrapped has lost its time. */
	if (!*at && file->nr_held && isnan(line->row.time) && !file->torn)
		line->row.time = file->held->row.time;
	line->continues = column >= LEAST_RATIO_COLUMN ||
			  file->text.ratio_column < LEAST_RATIO_COLUMN ||
			  !is_share(line->row.ratio.label ?: "");
	return ret == LINE_TAKEN ? hold_line(file, line) : ret;
}

/* A line that is no count may be the rest of one that was wrapped, which must not pass for exact. */
static int keep_stray_share(struct saved_file *file, double percent)
{
	struct held_row *last = file->nr_held ? &file->held[file->nr_held - 1] : NULL;

	if (last && !file->text.ended && isnan(last->percent) && isnan(last->row.time))
		last->percent = percent;
	return LINE_FOREIGN;
}

static int read_count(struct saved_file *file, char *at, bool is_old_csv)
{
	struct held_row line = { empty_row, .percent = NAN, .is_old_csv = is_old_csv };
	bool titled = file->text.titled, has_trailer;
	struct number spread;
	char *ratio, *rest;

	at = take_line_start(file, at, &line.row);
	if (file->nr_columns && !at[strspn(at, DIGITS " \t.,%-")])
		return read_shares(file, at, &line);
	has_trailer = take_trailers(file, at, &line);
	ratio = strchr(at, '#');
	if (ratio)
		*ratio++ = '\0';
	if (is_share_heading(at) || (!*at && (ratio || has_trailer)))
		return read_ratios(file, at, ratio, &line);
	/* Some pages drop the #. */
	if (titled && !ratio && strchr(at, '%') && is_share(strchr(at, '%')))
		return read_ratios(file, (char *)"", at, &line);
	rest = take_count(at, &line);
	if (rest && is_old_csv && strchr(rest, '%') && take_figure(file, &rest, &spread))
		line.row.spread = spread.real;
	if (!rest || (*rest && (ratio || !titled || !(is_digit(*rest) || *rest == '-'))))
		return keep_stray_share(file, line.percent);
	if (ratio || *rest)
		has_trailer |= take_ratio(file, ratio ?: rest, &line.row);
	line.weak = !titled && !has_trailer && *line.value != '<' && isnan(line.row.time);
	if (line.weak && (!looks_like_event(line.row.name) || file->last_time > 0 ||
			  (file->nr_held && !isnan(file->held->row.time))))
		return LINE_FOREIGN;
	file->text.ratio_column = ratio ? ratio - file->clean.data : 0;
	return hold_line(file, &line);
}

int read_text(struct saved_file *file, const char *raw)
{
	char *line = clean_line(&file->clean, skip_timestamp(raw)), *at;

	if (!line)
		return pt_nomem();
	at = strcasestr(line, TITLE);
	if (at)
		return read_title(file, line, at);
	if (strcasestr(line, "seconds ")) {
		if (strcasestr(line, FOOTER))
			return read_footer(file, line);
		if (strcasestr(line, "seconds user") || strcasestr(line, "seconds sys"))
			return LINE_TAKEN;
	}
	if (pt_starts_with(line, "# ["))
		return read_footnote(file, line + strlen("# ["));
	/* The runs that --table lists. */
	if ((strstr(line, " (+0") || strstr(line, " (-0")) && strstr(line, ") #"))
		return LINE_TAKEN;
	at = skip_quoting(&file->text, line);
	if (!*at || read_share_columns(file, at))
		return LINE_TAKEN;
	/* Tabs alone are those of -x. */
	return read_count(file, at,
			  !file->text.titled && strchr(at, '\t') && !strpbrk(line, " #("));
}

/* Before Linux 4.1, -x printed the same fields as text does, and no ratio or share of time. */
int read_old_csv(struct saved_file *file, const char *line)
{
	const char *separator = strpbrk(line, ";|") ?: strchr(line, ',');
	char *copy = separator && *line != '#' ? clean_line(&file->clean, line) : NULL;
	const char *last_slash = copy ? strrchr(copy, '/') : NULL;
	bool in_terms = false, quoted = false;

	for (char *at = copy; at && *at; at++) {
		in_terms ^= *at == '/' && at > copy && at[-1] != '\t';
		quoted ^= *at == '"';
		if ((*at == *separator && !quoted && !(in_terms && at < last_slash)) || *at == '"')
			*at = '\t';
	}
	return copy ? read_count(file, skip_blanks(copy), true) : LINE_FOREIGN;
}

static void learn_decimal_mark(struct saved_file *file, const char *value)
{
	const char *point = strrchr(value, '.'), *comma = strrchr(value, ',');
	const char *last = !comma || (point && point > comma) ? point : comma;

	if (!last || is_ambiguous(value))
		return;
	if (strchr(value, *last) == last)
		file->decimal_mark = *last;
	else
		file->decimal_mark = *last == '.' ? ',' : '.';
}

/* Only a count with a unit has decimals, so in 1.234 cycles the point can only group the digits. */
static int parse_value(const struct saved_file *file, const struct held_row *held,
		       struct number *number)
{
	const struct saved_row *row = &held->row;
	bool is_whole =
		!strcmp(row->unit, "ns") || (!*row->unit && !strcasestr(row->name, "-clock"));
	char mark = held->value[count_digits(held->value)];

	if (!parse_number(held->value, number))
		return pt_fail(-EINVAL, "'%.64s' is not a count", held->value);
	if (!is_ambiguous(held->value) || (mark == file->decimal_mark && !is_whole))
		return 0;
	if (file->decimal_mark ? mark == file->decimal_mark : !is_whole)
		return pt_fail(
			-EINVAL, "the count '%s' is ambiguous: %s; write it without grouped digits",
			held->value,
			is_whole ? "other numbers here have that mark before their decimals" :
				   "no other number shows whether that mark groups digits");
	set_number(number, (double)nearest_whole(number->real * 1000));
	return 0;
}

static void apply_marks(const struct saved_file *file, struct held_row *held)
{
	struct pmutab_count *count = &held->row.count;

	for (int i = 0; i < MAX_MARKS && held->marks[i]; i++) {
		struct footnote_text note = { PMUTAB_SUSPECT,
					      "its footnote was not saved with it" };

		if (held->marks[i] <= file->nr_footnotes &&
		    file->footnotes[held->marks[i] - 1].text)
			note = file->footnotes[held->marks[i] - 1];
		else if (count->state)
			continue;
		if (!note.state)
			held->row.note = note.text;
		if (note.state && pt_has_value(note.state) == pt_has_value(count->state)) {
			count->state = note.state;
			count->reason = note.text;
		}
	}
}

static int finish_row(struct saved_file *file, struct held_row *held)
{
	const struct text_output *text = &file->text;
	struct saved_row *row = &held->row;
	bool is_placeholder = *held->value == '<';
	struct number value = { 0 };
	int err = row->name && !is_placeholder ? parse_value(file, held, &value) : 0;

	row->no_times = true;
	row->block = file->block;
	row->whole_cpus = text->whole_cpus;
	row->elapsed = isnan(row->time) ? nearest_whole(text->elapsed.real * 1e9) : 0;
	row->elapsed_decimals = text->elapsed.decimals < TIME_DECIMALS ? text->elapsed.decimals : 0;
	if (text->repeated && isnan(row->spread))
		row->spread = 0;
	set_perf_count(row, is_placeholder ? held->value : NULL, &value, 0,
		       isnan(held->percent) ? 100 : held->percent);
	if (held->is_cut && pt_has_value(row->count.state)) {
		row->count.state = PMUTAB_SUSPECT;
		row->count.reason = "the line is cut short where perf says how long the event ran";
	} else if (held->is_old_csv && row->name && !row->count.state &&
		   !is_software_event(row->name)) {
		row->count.state = PMUTAB_SCALED;
		row->count.reason = "this old perf did not save whether the event shared a counter";
	}
	apply_marks(file, held);
	file->row_line = held->line_number;
	return err;
}

/* perf prints the spread and the share of time after the last of a count's ratios. */
static void pass_trailers_up(struct held_row *lines, int nr)
{
	for (int i = nr - 1; i > 0; i--) {
		struct held_row *above = &lines[i - 1];

		if (!lines[i].continues || !isnan(above->percent))
			continue;
		above->percent = lines[i].percent;
		above->is_cut |= lines[i].is_cut;
		if (isnan(above->row.spread))
			above->row.spread = lines[i].row.spread;
	}
}

/* A run that follows intervals is their summary, unless it took another time. */
static bool is_new_output(const struct saved_file *file)
{
	double time = file->held->row.time, elapsed = file->text.elapsed.real;

	if (!isnan(time))
		return file->last_time == 0;
	return file->last_time == 0 ||
	       (elapsed > 0 && fabs(elapsed - file->last_time) > 0.1 * elapsed);
}

int finish_text(struct saved_file *file, bool drop_weak)
{
	struct held_row *held;
	bool all_weak = true;
	int nr = 0, err = 0;

	/* After a proper output, a stray "12 files.txt" is no second one. */
	pt_for_each(held, file->held, file->nr_held)
		all_weak &= held->weak;
	drop_weak |= all_weak && file->nr_rows;
	pt_for_each(held, file->held, file->nr_held) {
		if (held->weak && drop_weak && !file->text.ended) {
			skip_line(file, held->line_number);
			continue;
		}
		learn_decimal_mark(file, held->value);
		file->held[nr++] = *held;
	}
	file->nr_held = nr;
	file->releasing = true;
	if (!nr)
		return 0;
	file->block += is_new_output(file);
	file->last_time = isnan(file->held->row.time) ? 0 : file->held->row.time;
	pass_trailers_up(file->held, nr);
	for (int i = 0; i < nr && !err; i++)
		err = finish_row(file, &file->held[i]);
	return err;
}
