/* SPDX-License-Identifier: GPL-2.0-only */
/* A page of text on an ncurses screen, between a title and a status line. */
#ifndef C2C_REPORT_PAGER_H
#define C2C_REPORT_PAGER_H

#include <stdbool.h>
#include <stdio.h>

#define SEARCH_MAX 128

struct page {
	char *text;
	size_t size;
	char **lines;
	size_t nr_lines;
	bool is_list; /* its first line is a heading, and one of the others is selected */
	size_t selected, top; /* counted from below the heading */
	int left;
};

/* Replaces the text with what is written to the stream before page_end(). */
FILE *page_begin(struct page *page);
void page_end(struct page *page, FILE *stream);
void page_free(struct page *page);

/* The number of lines below the heading, and one of them. */
size_t page_length(const struct page *page);
const char *page_line(const struct page *page, size_t index);

void page_draw(struct page *page, const char *title, const char *status, const char *highlight);
/* Waits for a key or KEY_RESIZE. Gives ERR if the terminal has gone. */
int next_key(void);
/* Moves as an arrow or paging key asks, and ignores other keys. */
void page_move(struct page *page, int key);

#endif
