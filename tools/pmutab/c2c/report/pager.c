// SPDX-License-Identifier: GPL-2.0-only
#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "c2c/report/pager.h"
#include "util/containers.h"

#define SIDEWAYS_STEP 16

FILE *page_begin(struct page *page)
{
	page_free(page);
	return must(open_memstream(&page->text, &page->size));
}

void page_end(struct page *page, FILE *stream)
{
	char *rest;

	fclose(stream);
	for (rest = must(page->text); rest && *rest;)
		*APPEND(page->lines, page->nr_lines) = strsep(&rest, "\n");
}

void page_free(struct page *page)
{
	free(page->text);
	free(page->lines);
	page->text = NULL;
	page->lines = NULL;
	page->nr_lines = 0;
}

size_t page_length(const struct page *page)
{
	return page->nr_lines ? page->nr_lines - page->is_list : 0;
}

const char *page_line(const struct page *page, size_t index)
{
	return page->lines[index + page->is_list];
}

static size_t visible_lines(const struct page *page)
{
	return MAX(LINES - 2 - page->is_list, 1);
}

static void draw_line(int y, const char *text, int left, attr_t attributes, const char *highlight)
{
	const char *match = highlight && *highlight ? strcasestr(text, highlight) : NULL;
	const char *end = text + strlen(text);
	mbstate_t state = {};

	mvhline(y, 0, ' ' | attributes, COLS);
	for (int x = -left; text < end;) {
		bool matches = match && text >= match && text < match + strlen(highlight);
		wchar_t wide;
		size_t size = mbrtowc(&wide, text, end - text, &state);
		bool printable = size <= MB_CUR_MAX && wcwidth(wide) >= 0;
		int width = printable ? wcwidth(wide) : 1;

		if (x + width > COLS)
			break;
		attrset(matches ? attributes ^ A_REVERSE : attributes);
		if (x >= 0)
			mvaddnstr(y, x, printable ? text : "?", printable ? (int)size : 1);
		if (!printable)
			state = (mbstate_t){};
		text += printable ? size : 1;
		x += width;
	}
	attrset(A_NORMAL);
}

/* Done before each drawing, so that a new size of window needs nothing more. */
static void keep_in_view(struct page *page)
{
	size_t length = page_length(page), visible = visible_lines(page);

	page->selected = MIN(page->selected, length ? length - 1 : 0);
	if (page->is_list && page->selected >= page->top + visible)
		page->top = page->selected + 1 - visible;
	if (page->is_list)
		page->top = MIN(page->top, page->selected);
	page->top = MIN(page->top, length > visible ? length - visible : 0);
}

void page_draw(struct page *page, const char *title, const char *status, const char *highlight)
{
	int y = 1;

	keep_in_view(page);
	erase();
	draw_line(0, title, 0, A_REVERSE, NULL);
	if (page->is_list && page->nr_lines)
		draw_line(y++, page->lines[0], page->left, A_BOLD, NULL);
	for (size_t i = page->top; i < page_length(page) && y < LINES - 1; i++) {
		bool selected = page->is_list && i == page->selected;

		draw_line(y++, page_line(page, i), page->left, selected ? A_REVERSE : A_NORMAL,
			  highlight);
	}
	draw_line(LINES - 1, status, 0, A_REVERSE, NULL);
	refresh();
}

/* A blocking getch() would sleep through a change of size that came just before it. */
int next_key(void)
{
	struct pollfd terminal = { .fd = STDIN_FILENO, .events = POLLIN };
	sigset_t resize, usual;
	bool readable = false;
	int key;

	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	sigprocmask(SIG_BLOCK, &resize, &usual);
	nodelay(stdscr, TRUE);
	while ((key = getch()) == ERR && !readable)
		readable = ppoll(&terminal, 1, NULL, &usual) >= 0 || errno != EINTR;
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return key;
}

static int widest_line(const struct page *page)
{
	size_t widest = 0;

	for (size_t i = 0; i < page->nr_lines; i++)
		widest = MAX(widest, strlen(page->lines[i]));
	return (int)widest;
}

void page_move(struct page *page, int key)
{
	size_t *position = page->is_list ? &page->selected : &page->top;

	switch (key) {
	case KEY_UP:
	case 'k':
		*position -= MIN(*position, 1);
		break;
	case KEY_DOWN:
	case 'j':
		*position += 1;
		break;
	case KEY_PPAGE:
		*position -= MIN(*position, visible_lines(page));
		break;
	case KEY_NPAGE:
	case ' ':
		*position += visible_lines(page);
		break;
	case KEY_HOME:
	case 'g':
		*position = 0;
		break;
	case KEY_END:
	case 'G':
		*position = page_length(page);
		break;
	case KEY_LEFT:
		page->left = MAX(page->left - SIDEWAYS_STEP, 0);
		break;
	case KEY_RIGHT:
		if (page->left + COLS < widest_line(page))
			page->left += SIDEWAYS_STEP;
		break;
	default:
		break;
	}
}
