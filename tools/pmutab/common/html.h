/* SPDX-License-Identifier: GPL-2.0-only */
/* --html: a command prints its rows once more, as JSON, and pmutab-html makes a page of them. */
#ifndef PMUTAB_HTML_H
#define PMUTAB_HTML_H

#include <stdio.h>

#include <pmutab/plan.h>

#define CLI_HTML_HELP "      --html FILE          also write the results to FILE as a web page\n"

struct html_page {
	const char *path;
	FILE *rows; /* NULL if no page was asked for */
};

/* @path may be NULL. This fails early if the page could not be written, and leaves it alone. */
int html_open(struct html_page *page, const char *path);
/* Adds the shape of the topdown tree, which the rows of its metrics do not give. */
void html_add_tree(FILE *rows, const struct pmutab_plan_info *plan);
void html_add_note(FILE *rows, const char *note);
/* Writes the page unless @err is set, and gives @err or its own failure. */
int html_close(struct html_page *page, int err);

#endif
