// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "common/cli.h"
#include "stat/control.h"

static int open_end(const char *text, bool fifo, int *fd)
{
	int err = 0;

	/* Opened for both reading and writing, a FIFO neither blocks nor ends. */
	if (fifo)
		*fd = open(text, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	else
		err = cli_parse_int("--control fd:", text, 0, INT_MAX, fd);
	if (!err && (*fd < 0 || fcntl(*fd, F_GETFD) < 0))
		return pt_fail_errno("--control: %s%s", fifo ? "" : "descriptor ", text);
	return err;
}

int control_open(struct control *control, const char *spec)
{
	char *copy, *rest;
	const char *kind;
	bool fifo;
	int err;

	*control = (struct control){ .fd = -1, .ack_fd = -1 };
	if (!spec)
		return 0;
	copy = strdup(spec);
	if (!copy)
		return pt_nomem();
	rest = copy;
	kind = strsep(&rest, ":");
	fifo = !strcmp(kind, "fifo");
	if (!rest || (!fifo && strcmp(kind, "fd") != 0))
		err = pt_fail(-EINVAL, "--control takes fd:CTL[,ACK] or fifo:CTL[,ACK], not '%s'",
			      spec);
	else
		err = open_end(strsep(&rest, ","), fifo, &control->fd);
	if (!err && rest)
		err = open_end(rest, fifo, &control->ack_fd);
	free(copy);
	return err;
}

void control_receive(struct control *control)
{
	size_t room = sizeof(control->pending) - 1 - control->len;
	ssize_t got = read(control->fd, control->pending + control->len, room);

	if (got > 0)
		control->len += got;
	else if (!got || (errno != EAGAIN && errno != EINTR))
		control->fd = -1;
}

static enum control_command command_in(const char *word)
{
	if (!strcmp(word, "enable"))
		return CONTROL_ENABLE;
	if (!strcmp(word, "disable"))
		return CONTROL_DISABLE;
	return *word ? CONTROL_OTHER : CONTROL_NONE;
}

/* A command ends at a newline or a NUL. Like perf, this obeys one that it knows without either. */
enum control_command control_next(struct control *control)
{
	enum control_command command = CONTROL_NONE;
	char *text = control->pending;

	while (command == CONTROL_NONE && control->len) {
		size_t len;

		text[control->len] = '\0';
		len = strcspn(text, "\n");
		if (len == control->len && len < sizeof(control->pending) - 1 &&
		    command_in(text) == CONTROL_OTHER)
			break;
		text[len] = '\0';
		command = command_in(pt_trim(text));
		len += len < control->len;
		control->len -= len;
		memmove(text, text + len, control->len);
	}
	return command;
}

/* perf sends the terminator too, and its users' programs read exactly five bytes. */
void control_acknowledge(const struct control *control)
{
	static const char ack[] = "ack\n";

	if (control->ack_fd >= 0 && write(control->ack_fd, ack, sizeof(ack)) < 0)
		cli_message("--control: cannot acknowledge: %s", strerror(errno));
}
