// SPDX-License-Identifier: GPL-2.0-only
/* The browser shows the text report's own tables, a page at a time. */
#include <curses.h>
#include <locale.h>
#include <stdlib.h>

#include "c2c/report/pager.h"
#include "c2c/report/report.h"

#define KEY_ESCAPE 27
#define KEY_DELETE 127
#define ESCAPE_DELAY_MS 25

static const char help[] =
	"Enter        show the selected line's verdict and accesses\n"
	"q, Esc       go back, or leave\n"
	"Up, Down     move (also k and j)\n"
	"PgUp, PgDn   move by a screen\n"
	"Home, End    go to the first or last (also g and G)\n"
	"Left, Right  scroll sideways\n"
	"s            sort by the next key\n"
	"r            reverse the order\n"
	"/            search; in the list, within every line's detail too\n"
	"n            find the next match\n"
	"i            show the summary by data source\n"
	"?, h         show this help\n"
	"\n"
	"False sharing: threads use different bytes of one line. Padding cures it.\n"
	"True sharing: they use the same bytes. Only a change of design cures it.\n"
	"HITM: a load that found the line modified in another core's cache.\n"
	"In a picture, W is a byte that the thread wrote, and r one that it read.\n";

enum sort_kind {
	SORT_RANK,
	SORT_COUNT,
	SORT_ADDRESS,
	SORT_SHARING,
};

static const struct sort_key {
	const char *name;
	enum sort_kind kind;
	uint32_t counts;
} sort_keys[] = {
	{ "rank", SORT_RANK },
	{ "address", SORT_ADDRESS },
	{ "sharing", SORT_SHARING },
	{ "local HITM", SORT_COUNT, COUNT(LOCAL_HITM) },
	{ "remote HITM", SORT_COUNT, COUNT(REMOTE_HITM) },
	{ "peer snoops", SORT_COUNT, PEERS },
	{ "loads", SORT_COUNT, COUNT(LOADS) },
	{ "stores", SORT_COUNT, COUNT(STORES) },
};

struct browser {
	struct report *report;
	struct page list, other;
	struct page *shown;
	const char *other_title;
	size_t *order;
	const struct sort_key *key;
	bool reversed;
	char search[SEARCH_MAX];
	size_t match; /* the last line found in a page that is not the list */
	const char *notice;
};

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct browser *b = context;
	const struct line *x = &b->report->analysis.lines[*(const size_t *)left];
	const struct line *y = &b->report->analysis.lines[*(const size_t *)right];
	int order = COMPARE(counts_sum(&y->counts, b->key->counts),
			    counts_sum(&x->counts, b->key->counts));

	if (b->key->kind == SORT_ADDRESS)
		order = COMPARE(x->first.addr, y->first.addr);
	else if (b->key->kind == SORT_SHARING)
		order = COMPARE(x->verdict.sharing, y->verdict.sharing);
	if (!order)
		order = COMPARE(x, y);
	return b->reversed ? -order : order;
}

static void sort_list(struct browser *b)
{
	FILE *text = page_begin(&b->list);

	qsort_r(b->order, b->report->analysis.nr_lines, sizeof(*b->order), compare_lines, b);
	print_line_table(b->report, b->order, text);
	page_end(&b->list, text);
	b->list.selected = 0;
}

/* Passes over counts that this recording lacks. */
static void next_sort_key(struct browser *b)
{
	const struct counts *counts = &b->report->analysis.on_shared_lines;

	do {
		b->key = &sort_keys[(b->key - sort_keys + 1) % ARRAY_SIZE(sort_keys)];
	} while (b->key->kind == SORT_COUNT && !counts_sum(counts, b->key->counts));
}

static FILE *open_page(struct browser *b, const char *title)
{
	page_free(&b->other);
	b->other = (struct page){};
	b->shown = &b->other;
	b->other_title = title;
	b->match = SIZE_MAX;
	return page_begin(&b->other);
}

static void show_selected(struct browser *b)
{
	FILE *text;

	if (b->shown != &b->list || !page_length(&b->list))
		return;
	text = open_page(b, "one line");
	print_line(b->report, b->order[b->list.selected], text);
	page_end(&b->other, text);
}

static void show_summary(struct browser *b)
{
	FILE *text = open_page(b, "summary");

	print_summary(b->report, text);
	page_end(&b->other, text);
}

static void show_help(struct browser *b)
{
	FILE *text = open_page(b, "help");

	fputs(help, text);
	page_end(&b->other, text);
}

static void draw(struct browser *b, const char *status)
{
	size_t count = b->report->analysis.nr_lines;
	char title[128];

	if (b->shown == &b->list)
		snprintf(title, sizeof(title), "pmutab c2c: %zu shared line%s, by %s%s", count,
			 count == 1 ? "" : "s", b->key->name, b->reversed ? ", reversed" : "");
	else
		snprintf(title, sizeof(title), "pmutab c2c: %s", b->other_title);
	page_draw(b->shown, title, status, b->search);
}

static bool detail_matches(struct browser *b, size_t index)
{
	struct page detail = {};
	FILE *text = page_begin(&detail);
	bool found = false;

	print_line(b->report, index, text);
	page_end(&detail, text);
	for (size_t i = 0; i < detail.nr_lines && !found; i++)
		found = strcasestr(detail.lines[i], b->search);
	page_free(&detail);
	return found;
}

static void find(struct browser *b, size_t from)
{
	struct page *page = b->shown;
	size_t length = page_length(page);

	for (size_t step = 0; step < length && *b->search; step++) {
		size_t at = (from + step) % length;

		if (!strcasestr(page_line(page, at), b->search) &&
		    !(page->is_list && detail_matches(b, b->order[at])))
			continue;
		if (page->is_list) {
			page->selected = at;
		} else {
			page->top = at;
			b->match = at;
		}
		return;
	}
	b->notice = "Not found";
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

/* Returns false if the user gave up. */
static bool read_search(struct browser *b)
{
	size_t length = 0;

	for (;;) {
		char prompt[SEARCH_MAX + 1];
		int key;

		b->search[length] = '\0';
		snprintf(prompt, sizeof(prompt), "/%s", b->search);
		draw(b, prompt);
		key = next_key();
		if (is_enter(key))
			return length;
		if (key == KEY_ESCAPE || key == ERR) {
			*b->search = '\0';
			return false;
		}
		if (key == KEY_BACKSPACE || key == KEY_DELETE || key == '\b') {
			/* All the bytes of a UTF-8 character go together. */
			while (length && (b->search[--length] & 0xc0) == 0x80)
				;
		} else if (key >= ' ' && key <= UINT8_MAX && length < SEARCH_MAX - 1) {
			b->search[length++] = (char)key;
		}
	}
}

/* Returns false to leave. */
static bool handle(struct browser *b, int key)
{
	bool in_list = b->shown == &b->list;

	b->notice = NULL;
	if (key == ERR || key == 'q' || key == KEY_ESCAPE) {
		b->shown = &b->list;
		return key != ERR && !in_list;
	}
	if (is_enter(key)) {
		show_selected(b);
	} else if (key == 'i') {
		show_summary(b);
	} else if (key == '?' || key == 'h' || key == KEY_F(1)) {
		show_help(b);
	} else if (key == '/') {
		if (read_search(b))
			find(b, in_list ? b->list.selected : b->other.top);
	} else if (key == 'n') {
		find(b, (in_list ? b->list.selected : b->match) + 1);
	} else if (key == 's' && in_list) {
		next_sort_key(b);
		sort_list(b);
	} else if (key == 'r' && in_list) {
		b->reversed = !b->reversed;
		sort_list(b);
	} else {
		page_move(b->shown, key);
	}
	return true;
}

static SCREEN *start_screen(void)
{
	SCREEN *screen;

	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return NULL;
	if (!tigetstr("cup")) {
		endwin();
		delscreen(screen);
		return NULL;
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	return screen;
}

int browse(struct report *r)
{
	static const char list_keys[] = "Enter detail  s sort  / search  i summary  ? help  q quit";
	static const char other_keys[] = "Arrows scroll  / search  ? help  q back";
	struct browser b = { .report = r, .list.is_list = true, .key = sort_keys };
	SCREEN *screen = start_screen();

	if (!screen)
		return -ENOTTY;
	b.shown = &b.list;
	b.order = zalloc(r->analysis.nr_lines, sizeof(*b.order));
	for (size_t i = 0; i < r->analysis.nr_lines; i++)
		b.order[i] = i;
	sort_list(&b);
	do {
		draw(&b, b.notice ?: b.shown == &b.list ? list_keys : other_keys);
	} while (handle(&b, next_key()));
	endwin();
	delscreen(screen);
	page_free(&b.list);
	page_free(&b.other);
	free(b.order);
	return 0;
}
