// SPDX-License-Identifier: GPL-2.0-only
/* getline() has no limit, and knows only one of the three line ends. */
#include <unistd.h>

#include "reader.h"

#define READ_SIZE (64 << 10)

int read_input(struct saved_file *file)
{
	struct pt_strbuf *input = &file->input;
	ssize_t got;

	if (file->consumed) {
		input->len -= file->consumed;
		memmove(input->data, input->data + file->consumed, input->len);
		file->consumed = 0;
	}
	if (!pt_buf_reserve(input, READ_SIZE))
		return pt_nomem();
	got = file->at_end ? 0 : read(file->fd, input->data + input->len, READ_SIZE);
	if (got < 0)
		return pt_fail_errno("cannot read");
	input->len += got;
	input->data[input->len] = '\0';
	file->at_end = !got;
	return got > 0;
}

static int next_stored_line(struct saved_file *file)
{
	const struct stored_line *stored = &file->stored[file->next_stored++];

	file->line = (char *)stored->text;
	file->line_number = stored->number;
	return 1;
}

int next_line(struct saved_file *file)
{
	struct pt_strbuf *input = &file->input;
	size_t len = 0;
	char *start;

	if (file->next_stored < file->nr_stored)
		return next_stored_line(file);
	for (int i = 0; i < file->nr_stored; i++)
		if (file->stored[i].number > file->line_number)
			file->line_number = file->stored[i].number;
	file->nr_stored = 0;
	file->next_stored = 0;
	for (;;) {
		int ret;

		if (file->after_return && file->consumed < input->len) {
			file->consumed += input->data[file->consumed] == '\n';
			file->after_return = false;
		}
		start = input->data + file->consumed;
		len += strcspn(start + len, "\n\r");
		if (file->consumed + len < input->len || len > SAVED_LINE_MAX || file->at_end)
			break;
		ret = read_input(file);
		if (ret < 0)
			return ret;
	}
	if (file->consumed == input->len)
		return 0;
	file->line_number++;
	file->unended = file->consumed + len == input->len;
	if (len > SAVED_LINE_MAX)
		return pt_fail(-E2BIG, "the line is longer than %d bytes", SAVED_LINE_MAX);
	if (!start[len] && !file->unended)
		return pt_fail(
			-EINVAL,
			"this is not UTF-8 text: it has NUL bytes, as UTF-16 and compressed files do");
	file->after_return = start[len] == '\r';
	file->consumed += len + !file->unended;
	start[len] = '\0';
	file->line = start;
	return 1;
}
