// SPDX-License-Identifier: GPL-2.0-only
/*
 * pmutab-html FILE: makes one page of the JSON rows on standard input. Commands run it for --html.
 * The page draws itself from the rows, so this program knows nothing about them. It only packs
 * them, since a thousand CPUs repeat the same field names and texts many times over:
 *
 *   {"rows": [[shape, value...]...], "shapes": [" kind $name..."...], "texts": [text...]}
 *
 * A field that starts with $ holds the index of a text.
 */
#include <jansson.h>
#include <stdlib.h>

#include "base/escape.h"
#include "common/cli.h"
#include "html/template.h"
#include "util/containers.h"

/* About 100 MB of page, which a browser still opens. */
#define MAX_ROWS 2000000

struct packer {
	json_t *shapes, *texts; /* objects from a shape or a text to its index, in that order */
	struct pt_strbuf shape, values;
	FILE *stream;
};

/* In a script element, "</script" and "<!--" would end the data. */
static void put_json(FILE *stream, const char *json)
{
	for (size_t run; *json; json += run + !!json[run]) {
		run = strcspn(json, "<");
		fwrite(json, 1, run, stream);
		if (json[run])
			fputs("\\u003c", stream);
	}
}

static size_t index_of(json_t *known, const char *key)
{
	json_t *index = json_object_get(known, key);

	if (index)
		return (size_t)json_integer_value(index);
	if (json_object_set_new(known, key, json_integer((json_int_t)json_object_size(known))))
		must(NULL);
	return json_object_size(known) - 1;
}

static void pack_value(struct packer *p, json_t *value)
{
	char *text;

	pt_buf_putc(&p->values, ',');
	if (json_is_string(value)) {
		pt_buf_u64(&p->values, index_of(p->texts, json_string_value(value)));
	} else if (json_is_number(value)) {
		pt_buf_double(&p->values, json_number_value(value));
	} else if (json_is_null(value)) {
		pt_buf_puts(&p->values, "null");
	} else {
		text = must(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT));
		pt_buf_puts(&p->values, text);
		free(text);
	}
}

/* These are half of a count's row, and the page does not show them. */
static bool is_unused(const char *field)
{
	return !strcmp(field, "raw") || !strcmp(field, "enabled") || !strcmp(field, "running") ||
	       !strcmp(field, "elapsed");
}

static void pack_row(struct packer *p, json_t *row, bool first)
{
	const char *field;
	json_t *value;

	p->shape.len = 0;
	p->values.len = 0;
	json_object_foreach(row, field, value) {
		if (is_unused(field))
			continue;
		pt_buf_puts(&p->shape, json_is_string(value) ? " $" : " ");
		pt_buf_puts(&p->shape, field);
		pack_value(p, value);
	}
	if (p->shape.failed || p->values.failed)
		must(NULL);
	fprintf(p->stream, "%s[%zu", first ? "" : ",\n",
		index_of(p->shapes, pt_buf_str(&p->shape)));
	put_json(p->stream, pt_buf_str(&p->values));
	fputc(']', p->stream);
}

static int pack_rows(struct packer *p)
{
	size_t capacity, count = 0;
	char *line = NULL;
	int err = 0;

	while (!err && getline(&line, &capacity, stdin) > 0) {
		json_error_t error;
		json_t *row = json_loads(line, JSON_DECODE_INT_AS_REAL, &error);

		if (!json_is_object(row)) {
			err = pt_fail(-EINVAL, "row %zu is not a JSON object: %s", count + 1,
				      error.text);
		} else if (count == MAX_ROWS) {
			cli_message("a page holds 2,000,000 rows, so the rest are left out");
			json_decref(row);
			row = must(json_pack(
				"{ssss}", "kind", "note", "reason",
				"A page holds 2,000,000 rows, so the end of this run is missing."));
		}
		if (!err)
			pack_row(p, row, !count);
		json_decref(row);
		if (count++ == MAX_ROWS)
			break;
	}
	free(line);
	return err;
}

static void put_keys(struct packer *p, const char *name, json_t *object)
{
	const char *key, *separator = "";
	json_t *index;

	fprintf(p->stream, ",\n\"%s\":[", name);
	json_object_foreach(object, key, index) {
		p->values.len = 0;
		pt_escape_json(&p->values, key);
		fputs(separator, p->stream);
		put_json(p->stream, must(p->values.failed ? NULL : (void *)pt_buf_str(&p->values)));
		separator = ",\n";
	}
	fputc(']', p->stream);
}

static int write_page(struct packer *p)
{
	int err;

	fprintf(p->stream, "%s{\"rows\":[", page_head);
	err = pack_rows(p);
	fputc(']', p->stream);
	put_keys(p, "shapes", p->shapes);
	put_keys(p, "texts", p->texts);
	fprintf(p->stream, "}%s", page_tail);
	return err ?: cli_close_output(p->stream);
}

int main(int argc, char **argv)
{
	struct packer p = { must(json_object()), must(json_object()) };
	int status = EXIT_SUCCESS;

	cli_init("--html");
	if (argc != 2) {
		cli_message("other commands run this program; give them --html FILE");
		status = EXIT_USAGE;
	} else if (cli_open_output(argv[1], false, stdout, &p.stream) || write_page(&p)) {
		status = cli_fail(EXIT_FAILURE);
	}
	json_decref(p.shapes);
	json_decref(p.texts);
	pt_buf_free(&p.shape);
	pt_buf_free(&p.values);
	return status;
}
