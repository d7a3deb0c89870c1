// SPDX-License-Identifier: LGPL-2.1-only
/*
 * A user's own event list. It takes the rows of the built-in lists and of Linux's own
 * POWER lists: in any order and letter case, names quoted or not, with any spacing and comments.
 */
#include <pmutab/event_list.h>

#include <stdlib.h>

#include "base/arena.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "catalog/table_data.h"

#define FILE_LIMIT (16 << 20)
#define NO_BREAK_SPACE "\xc2\xa0"
#define WORD_ENDS " \t\r\n\f\v(),;\"'/#\xc2"

struct numbered_row {
	struct pt_table_row row;
	int line;
};

struct parser {
	const char *at;
	int line;
	struct pt_strbuf pool;
	struct numbered_row *rows;
	int nr_rows;
};

static bool looking_at(const struct parser *parser, const char *text)
{
	return pt_starts_with(parser->at, text);
}

static void advance_to(struct parser *parser, const char *end)
{
	for (; parser->at < end; parser->at++)
		parser->line +=
			*parser->at == '\n' || (*parser->at == '\r' && parser->at[1] != '\n');
}

/* Stops at a comment that has no end, for the caller to refuse. */
static void skip_space(struct parser *parser)
{
	for (;;) {
		const char *at = parser->at, *end = at + strspn(at, " \t\r\n\f\v");

		if (looking_at(parser, "#") || looking_at(parser, "//")) {
			end = at + strcspn(at, "\r\n");
		} else if (looking_at(parser, NO_BREAK_SPACE)) {
			end = at + strlen(NO_BREAK_SPACE);
		} else if (looking_at(parser, "/*")) {
			end = strstr(at + 2, "*/");
			end = end ? end + 2 : at;
		}
		if (end == at)
			return;
		advance_to(parser, end);
	}
}

static int fail_wanting(const struct parser *parser, const char *what)
{
	size_t len = strcspn(parser->at, "\r\n");

	if (looking_at(parser, "/*"))
		return pt_fail(-EINVAL, "this comment has no end");
	if (!len)
		return pt_fail(-EINVAL, "expected %s, found the end of the file", what);
	return pt_fail(-EINVAL, "expected %s, found '%.*s'", what, len < 40 ? (int)len : 40,
		       parser->at);
}

static bool take(struct parser *parser, const char *any_of)
{
	skip_space(parser);
	if (!*parser->at || !strchr(any_of, *parser->at))
		return false;
	parser->at++;
	return true;
}

/* A word, bare or in quotes, in lower case. */
static int take_word(struct parser *parser, const char *what, char word[PT_EVENT_NAME_SIZE])
{
	bool quoted = take(parser, "\"'");
	size_t len = strcspn(parser->at, quoted ? "\"'\r\n" : WORD_ENDS);

	if (!len)
		return fail_wanting(parser, what);
	if (len >= PT_EVENT_NAME_SIZE)
		return pt_fail(-EINVAL, "'%.40s...' is longer than %d characters", parser->at,
			       PT_EVENT_NAME_SIZE - 1);
	for (size_t i = 0; i < len; i++)
		word[i] = pt_lower(*parser->at++);
	word[len] = '\0';
	if (quoted && *parser->at != '"' && *parser->at != '\'')
		return pt_fail(-EINVAL, "the quotes around '%s' are not closed", word);
	parser->at += quoted;
	return 0;
}

static int take_name(struct parser *parser, const char *what, uint32_t *offset)
{
	char word[PT_EVENT_NAME_SIZE];
	int err = take_word(parser, what, word);

	if (err)
		return err;
	if (!pt_event_name_is_legal(word))
		return pt_fail(-EINVAL, "'%s' is not a legal name: %s, and does not end in %s",
			       word,
			       "it is a letter or '_', then letters, digits, '.', '_' and '-'",
			       ".scale, .unit, .per-pkg or .snapshot");
	*offset = parser->pool.len;
	pt_buf_add(&parser->pool, word, strlen(word) + 1);
	return 0;
}

static int take_comma(struct parser *parser)
{
	return take(parser, ",;") ? 0 : fail_wanting(parser, "a comma");
}

static int take_code(struct parser *parser, uint64_t *code)
{
	char word[PT_EVENT_NAME_SIZE];
	int err = take_word(parser, "a code", word);
	char *suffix;

	if (err)
		return err;
	suffix = word + strcspn(word, "ul");
	if (suffix > word && !suffix[strspn(suffix, "ul")])
		*suffix = '\0';
	if (!pt_parse_u64(word, code))
		return pt_fail(-EINVAL, "'%s' is not a code of up to 64 bits, such as 0x1c7", word);
	if (word[0] == '0' && word[1] && word[1] != 'x')
		return pt_fail(-EINVAL, "'%s' could be octal, decimal or hex: write 0x for hex",
			       word);
	return 0;
}

static int take_arguments(struct parser *parser, bool with_config1, struct pt_table_row *row)
{
	int err = take(parser, "(") ? 0 : fail_wanting(parser, "'('");

	err = err ?: take_name(parser, "an event's name", &row->name);
	err = err ?: take_comma(parser);
	err = err ?: take_code(parser, &row->config);
	if (with_config1) {
		err = err ?: take_comma(parser);
		err = err ?: take_name(parser, "a term's name", &row->config1_term);
		err = err ?: take_comma(parser);
		err = err ?: take_code(parser, &row->config1);
	}
	if (!err && !take(parser, ")"))
		return fail_wanting(parser, "')'");
	return err;
}

static bool is_word(const struct parser *parser, const char *word)
{
	size_t len = strcspn(parser->at, WORD_ENDS);

	return len == strlen(word) && !pt_ncasecmp(parser->at, word, len);
}

/* On failure, the parser's line is where the row starts. */
static int take_row(struct parser *parser)
{
	bool with_config1 = is_word(parser, "EVENT_CONFIG1");
	struct numbered_row *row;
	int err;

	if (!with_config1 && !is_word(parser, "EVENT"))
		return fail_wanting(parser, "EVENT(name, code)");
	parser->at += strcspn(parser->at, WORD_ENDS);
	row = pt_append(&parser->rows, &parser->nr_rows);
	if (!row)
		return -ENOMEM;
	row->line = parser->line;
	err = take_arguments(parser, with_config1, &row->row);
	if (err)
		parser->line = row->line;
	return err;
}

/* A first line is a title only if it cannot be a row gone wrong. */
static void skip_title(struct parser *parser)
{
	size_t len = strcspn(parser->at, "\r\n");

	if (!memchr(parser->at, '(', len) && !memmem(parser->at, len, "0x", 2) &&
	    !memmem(parser->at, len, "0X", 2) && !memmem(parser->at, len, "/*", 2) &&
	    !(is_word(parser, "EVENT") && len == strlen("EVENT")))
		parser->at += len;
}

static int take_rows(struct parser *parser)
{
	int err = 0;

	skip_space(parser);
	skip_title(parser);
	while (!err) {
		if (take(parser, ",;"))
			continue;
		if (!*parser->at)
			return parser->pool.failed ? pt_nomem() : 0;
		err = take_row(parser);
	}
	return err;
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct numbered_row *first = a, *second = b;
	const char *pool = context;
	int order = strcmp(pool + first->row.name, pool + second->row.name);

	return order ?: first->line - second->line;
}

/* A repeated row does no harm; one name with two meanings does. */
static int sort_into(struct parser *parser, struct pt_table *table)
{
	const char *pool = parser->pool.data;

	qsort_r(parser->rows, parser->nr_rows, sizeof(*parser->rows), compare_rows,
		parser->pool.data);
	for (int i = 0; i < parser->nr_rows; i++) {
		const struct pt_table_row *row = &parser->rows[i].row;
		const struct pt_table_row *last = i ? &parser->rows[i - 1].row : NULL;

		if (!last || strcmp(pool + last->name, pool + row->name) != 0) {
			table->own_rows[table->nr_rows++] = *row;
		} else if (last->config != row->config || last->config1 != row->config1 ||
			   strcmp(pool + last->config1_term, pool + row->config1_term) != 0) {
			parser->line = parser->rows[i].line;
			return pt_fail(-EINVAL, "'%s' has another code on line %d",
				       pool + row->name, parser->rows[i - 1].line);
		}
	}
	return 0;
}

/* The model is named as a built-in one would be: after its file, without the folder and ".h". */
static struct pt_model *new_model(const char *path, int nr_rows)
{
	const char *file = basename(path), *dot = strrchr(file, '.');
	struct pt_model *model = calloc(1, sizeof(*model));

	if (!model)
		return NULL;
	model->nr_tables = 1;
	model->own_name = dot && dot > file ? strndup(file, dot - file) : strdup(file);
	model->own_table = calloc(1, sizeof(*model->own_table));
	if (model->own_table)
		model->own_table->own_rows = calloc(nr_rows, sizeof(struct pt_table_row));
	if (model->own_name && model->own_table && model->own_table->own_rows)
		return model;
	pt_model_free(model);
	return NULL;
}

static int make_model(struct parser *parser, const char *path, struct pt_model **result)
{
	struct pt_model *model = new_model(path, parser->nr_rows);
	int err = model ? sort_into(parser, model->own_table) : pt_nomem();

	if (err) {
		pt_model_free(model);
		return err;
	}
	model->own_table->own_pool = parser->pool.data;
	parser->pool = (struct pt_strbuf){ 0 };
	*result = model;
	return 0;
}

int pt_model_parse(const char *path, const char *text, struct pt_model **model)
{
	struct parser parser = { .at = text, .line = 1 };
	int err;

	pt_buf_putc(&parser.pool, '\0');
	err = take_rows(&parser);
	if (!err && !parser.nr_rows) {
		parser.line = 1;
		err = pt_fail(-EINVAL, "the file has no EVENT(name, code) rows");
	}
	err = err ?: make_model(&parser, path, model);
	pt_buf_free(&parser.pool);
	free(parser.rows);
	return err ? pt_fail_within(err, "%s:%d", path, parser.line) : 0;
}

int pt_model_load(const char *path, struct pt_model **model)
{
	char *text;
	int err = pt_read_text_file(path, FILE_LIMIT, &text);

	if (err)
		return err;
	err = pt_model_parse(path, text, model);
	free(text);
	return err;
}

void pt_model_free(struct pt_model *model)
{
	if (!model)
		return;
	if (model->own_table) {
		free(model->own_table->own_rows);
		free(model->own_table->own_pool);
	}
	free(model->own_table);
	free(model->own_name);
	free(model);
}
